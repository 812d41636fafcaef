// Which folders of tests can run on this computer, and why the others cannot.
import { spawnSync } from 'node:child_process';
import { IS_ROOT } from './run.mjs';
import { commandToInstall, PACKAGES } from './setup/system-packages.mjs';

/** These start throw-away SSH servers, whose namespaces need root, and use the built product. */
export const SERVER_FOLDERS = ['features', 'e2e', 'slow'];
export const TEST_FOLDERS = ['core', 'unit', 'programs', ...SERVER_FOLDERS];

/** @param {string[]} packages Root's set-up installs them. */
function lackOf(packages) {
  const command = IS_ROOT ? undefined : commandToInstall(packages);
  return command && `They need system packages. To install them, run:\n  ${command}`;
}

/**
 * The folders that cannot run here, with the reason, or nothing if all can.
 * @returns {{ folders: string[], reason: string } | undefined}
 */
export function foldersLeftOut() {
  const linuxOnly = ['programs', ...SERVER_FOLDERS];
  if (process.platform !== 'linux') return { folders: linuxOnly, reason: 'They need Linux.' };

  const lack = lackOf(PACKAGES.tests);
  if (lack && lackOf(PACKAGES.runtime)) return { folders: ['unit', ...linuxOnly], reason: lack };
  if (lack) return { folders: linuxOnly, reason: lack };

  if (IS_ROOT || spawnSync('sudo', ['-n', 'true']).status === 0) return undefined;
  return {
    folders: SERVER_FOLDERS,
    reason: 'Their SSH servers need root. To run them with sudo, run:\n  sudo -v && npm test',
  };
}

/**
 * The folders that Vitest's arguments can select tests from.
 * @param {string[]} args
 */
export function foldersNamedBy(args) {
  const named = args
    .filter((arg, index) => !arg.startsWith('-') && !/^-[^=]*$/.test(args[index - 1] ?? ''))
    .map((filter) => /(?:^|[\\/])test[\\/](\w+)/.exec(filter)?.[1] ?? '');
  const namesOnlyFolders = named.length > 0 && named.every((name) => TEST_FOLDERS.includes(name));
  return TEST_FOLDERS.filter((folder) => !namesOnlyFolders || named.includes(folder));
}
