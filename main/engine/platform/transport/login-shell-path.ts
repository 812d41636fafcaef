import { delimiter } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { shellEnv } from 'shell-env';

/** A start-up file may wait for input for ever. */
const SHELL_MS = 5000;

let shellEnvironment: ReturnType<typeof shellEnv> | undefined;

/**
 * The app's PATH, followed by that of the owner's login shell. An app that is started from the desktop lacks
 * the folders where Homebrew, tsh and aws are installed. The shell is started once.
 */
export async function loginShellPath(): Promise<string> {
  shellEnvironment ??= shellEnv();
  const env = await Promise.race([shellEnvironment, setTimeout(SHELL_MS, undefined, { ref: false })]);
  return [...new Set([process.env.PATH, env?.PATH])].filter(Boolean).join(delimiter);
}
