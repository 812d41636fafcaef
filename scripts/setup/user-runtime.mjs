// npm installs Gatehouse without Electron, and often in a folder that its user cannot write to. So the
// first start puts the runtime in the user's cache.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ROOT, say } from '../run.mjs';
import { npm } from './dependencies.mjs';

/** @type {(text: string) => { devDependencies: { electron: string } }} */
const parseManifest = JSON.parse;

function cacheFolder() {
  if (process.platform === 'darwin') return join(homedir(), 'Library/Caches');
  if (process.platform === 'win32') return process.env.LOCALAPPDATA || join(homedir(), 'AppData/Local');
  return process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
}

/** Gives the folder of this user's `electron` package, at the declared version. */
export async function userElectronPackage() {
  const { electron } = parseManifest(readFileSync(join(ROOT, 'package.json'), 'utf8')).devDependencies;
  const folder = join(cacheFolder(), 'gatehouse-runtime', electron);
  // npm writes this record last, so an install that was cut short has none.
  const ready = existsSync(join(folder, 'node_modules/.package-lock.json'));
  if (!ready && !process.env.ELECTRON_OVERRIDE_DIST_PATH) {
    say(`This first start puts Electron in ${folder}.`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, 'package.json'),
      JSON.stringify({ private: true, dependencies: { electron } }),
    );
    await npm(folder, ['install', '--ignore-scripts']);
  }
  return join(folder, 'node_modules/electron');
}
