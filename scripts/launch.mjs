import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, IS_ROOT, ROOT, run } from './run.mjs';
import { findRuntime } from './setup/runtime.mjs';

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY) || Boolean(process.env.WAYLAND_DISPLAY);
}

/**
 * Opens the built app and waits for it to quit.
 * @param {string[]} args
 */
export async function launch(args) {
  const runtime = findRuntime();
  if (!runtime || !existsSync(join(ROOT, 'out/main/index.js'))) {
    throw new Failure(`The app is not built yet. Run "npm start" in ${ROOT}.`);
  }
  if (!hasDisplay()) throw new Failure('There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.');
  // Chromium refuses to start as root with its sandbox on.
  const flags = IS_ROOT ? ['--no-sandbox'] : [];
  // Editors built on Electron leave this variable set in their terminals.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  await run(runtime, [ROOT, ...flags, ...args], { name: 'The app', cwd: process.cwd(), env });
}
