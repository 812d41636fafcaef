import { existsSync, realpathSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { Failure, IS_ROOT, ROOT, run } from './run.mjs';

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY) || Boolean(process.env.WAYLAND_DISPLAY);
}

export function requireDisplay() {
  if (!hasDisplay()) throw new Failure('There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.');
}

/**
 * The path by which clients should start this Node. A link on the PATH outlives an upgrade, while Homebrew's
 * real path does not. fnm's links last only as long as a shell.
 */
function lastingNodePath() {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes('fnm_multishells'))
    .map((folder) => join(folder, basename(process.execPath)));
  return (
    onPath.find((path) => existsSync(path) && realpathSync(path) === process.execPath) ?? process.execPath
  );
}

/**
 * Opens the built app and waits for it to quit.
 * @param {string} runtime
 * @param {string[]} args
 */
export async function launch(runtime, args) {
  // Chromium refuses to start as root with its sandbox on.
  const flags = IS_ROOT ? ['--no-sandbox'] : [];
  // Editors built on Electron leave ELECTRON_RUN_AS_NODE set in their terminals.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, GATEHOUSE_NODE: lastingNodePath() };
  await run(runtime, [ROOT, ...flags, ...args], { name: 'The app', cwd: process.cwd(), env });
}
