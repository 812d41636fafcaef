/** A Wine prefix that lasts for one run. */
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    winePrefix: string;
  }
}

export const WINE = '/usr/lib/wine/wine64';
const WINE_SERVER = '/usr/lib/wine/wineserver';

export const wineEnvironment = (prefix: string) => ({
  WINEPREFIX: prefix,
  HOME: prefix,
  TMPDIR: prefix,
  LANG: 'C.UTF-8',
  WINEDEBUG: '-all',
  // Otherwise Wine offers to download .NET and a browser engine, and adds itself to the desktop's menus.
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
});

/** As deep in the project as its source, since it finds the bridge and node_modules from there. */
export const WINDOWS_MAIN = join(import.meta.dirname, '../../.cache/windows/main.mjs');

/** Wine takes long over each file that it opens, and the engine has many hundreds. */
const bundleWindowsMain = async () =>
  (await import('vite')).build({
    configFile: false,
    logLevel: 'warn',
    resolve: { alias: { 'node-pty': join(import.meta.dirname, 'piped-pty.ts') } },
    ssr: { noExternal: ['zod', 'yaml', 'diff', '@modelcontextprotocol/sdk'] },
    build: {
      ssr: join(import.meta.dirname, 'windows-main.ts'),
      outDir: dirname(WINDOWS_MAIN),
      emptyOutDir: false,
      rolldownOptions: { output: { entryFileNames: basename(WINDOWS_MAIN), codeSplitting: false } },
    },
  });

export default async function setup(project: TestProject) {
  await bundleWindowsMain();
  const prefix = mkdtempSync(join(tmpdir(), 'wine-'));
  const options = { env: wineEnvironment(prefix), stdio: 'ignore' } as const;
  function remove() {
    // Each prefix has a server of its own, which ends that prefix's processes.
    for (const step of ['--kill', '--wait']) spawnSync(WINE_SERVER, [step], options);
    rmSync(prefix, { recursive: true, force: true });
  }
  try {
    execFileSync(WINE, ['winecfg', '-v', 'win10'], options);
    for (const letter of ['d', 'w']) {
      mkdirSync(join(prefix, `drive_${letter}`));
      symlinkSync(`../drive_${letter}`, join(prefix, 'dosdevices', `${letter}:`));
    }
  } catch (error) {
    remove();
    throw error;
  }
  project.provide('winePrefix', prefix);
  return remove;
}
