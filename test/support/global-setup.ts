import { chmodSync, mkdirSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    /** The plain Node that ran npm, as opposed to Electron's. */
    nodePath: string;
  }
}

/** Variables that lead to the developer's own files, keychain, agent or screen. */
const PERSONAL =
  /^(XDG_|(LOCAL)?APPDATA$|GATEHOUSE_HOME$|SSH_AUTH_SOCK$|DBUS_|GNOME_KEYRING_|DISPLAY$|WAYLAND_DISPLAY$)/;

/** Gives the run one folder for its home and its temporary files, so that even a killed worker leaves none. */
export default function setup(project: TestProject) {
  project.provide('nodePath', process.env.npm_node_execpath ?? 'node');

  const folder = mkdtempSync(join(process.platform === 'win32' ? tmpdir() : '/tmp', 'gh-'));
  // The accounts of test servers have their homes below it.
  chmodSync(folder, 0o755);
  const home = join(folder, 'home');
  mkdirSync(home);

  for (const name of Object.keys(process.env))
    if (PERSONAL.test(name)) Reflect.deleteProperty(process.env, name);
  Object.assign(process.env, { HOME: home, USERPROFILE: home, TMPDIR: folder, TEMP: folder, TMP: folder });
  // Or it would be looked for on the PATH of the login shell, which a worker asks only once.
  process.env.GATEHOUSE_SSH ??= 'ssh';
  // Every worker loads the same libraries.
  process.env.NODE_COMPILE_CACHE = join(folder, 'compiled');

  return () => {
    // Electron would take an installed app's archive for a folder, and never be done with it.
    process.noAsar = true;
    // An exiting worker may still write to that cache, and only the asynchronous `rm` then starts over.
    return rm(folder, { recursive: true, force: true, maxRetries: 5 });
  };
}
