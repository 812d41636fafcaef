import { constants, existsSync, readFileSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { chmod, copyFile, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import Store from 'electron-store';
import type { Settings } from '../contract/settings.ts';
import { codeOf } from '../contract/refusal.ts';
import { parseSavedJson } from '../engine/platform/store/saved-json.ts';
import { decodeSavedText } from '../engine/platform/store/saved-text.ts';

/** What is not JSON is given as the text that it is, for the engine to judge. */
function parse(bytes: Buffer): unknown {
  const text = decodeSavedText(bytes);
  try {
    return parseSavedJson('it', text) ?? text;
  } catch {
    return text;
  }
}

const SPARE = 'settings.spare';
const serialize = (value: unknown) => JSON.stringify(value, undefined, '\t');

export function settingsFile(dataFolder: string) {
  const path = join(dataFolder, 'settings.json');
  const sparePath = join(dataFolder, `${SPARE}.json`);

  async function loadSettings(copy?: 'spare'): Promise<unknown> {
    try {
      return parse(await readFile(copy ? sparePath : path));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return null;
      throw error;
    }
  }

  async function saveSettings(settings: Settings): Promise<void> {
    if (typeof (await loadSettings()) === 'string')
      throw new Error(
        `${path} was damaged while Gatehouse ran, and is left as it is. Start Gatehouse again.`,
      );
    write('settings', settings);
    try {
      write(SPARE, settings);
    } catch {
      // The settings are saved, and an outdated spare could bring back what the owner has just changed.
      await rm(sparePath, { force: true });
    }
  }

  function write(name: string, settings: Settings): void {
    const file = join(dataFolder, `${name}.json`);
    const target = existsSync(file) ? realpathSync(file) : file;
    // The store only writes here. Its own reading would take any file for UTF-8.
    const options = { configFileMode: 0o600, deserialize: () => ({}), serialize };
    const staged = new Store({ cwd: dirname(target), name: `${name}.new`, ...options });
    try {
      staged.store = settings;
      // On a nearly full disk the store writes what fits, and reports success.
      if (readFileSync(staged.path, 'utf8') !== serialize(settings))
        throw new Error(`ENOSPC: the disk took only a part of ${file}`);
      renameSync(staged.path, target);
    } finally {
      rmSync(staged.path, { force: true });
    }
  }

  async function keepSettingsAs(name: string, how: 'copy' | 'move'): Promise<void> {
    const kept = join(dataFolder, name);
    // A move needs no free space on the disk.
    await (how === 'move' ? rename(path, kept) : copyFile(path, kept, constants.COPYFILE_EXCL));
    await chmod(kept, 0o600);
  }

  return { loadSettings, saveSettings, keepSettingsAs };
}
