import { constants } from 'node:fs';
import { chmod, copyFile, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import Store from 'electron-store';
import iconv from 'iconv-lite';
import type { Settings } from '../contract/settings.ts';
import { codeOf } from '../contract/refusal.ts';

/** What is not JSON is given as the text that it is, for the engine to judge. */
function parse(bytes: Buffer): unknown {
  const text = iconv.decode(bytes, /^(fffe|feff)/.test(bytes.toString('hex', 0, 2)) ? 'utf-16' : 'utf-8');
  try {
    return JSON.parse(text) ?? text;
  } catch {
    return text;
  }
}

export function settingsFile(dataFolder: string) {
  const path = join(dataFolder, 'settings.json');

  async function loadSettings(): Promise<unknown> {
    try {
      return parse(await readFile(path));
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
    // The store only writes here. Its own reading would take any file for UTF-8.
    const store = new Store({
      cwd: dataFolder,
      name: 'settings',
      configFileMode: 0o600,
      deserialize: () => ({}),
    });
    store.store = settings;
  }

  async function keepSettingsAs(name: string, how: 'copy' | 'move'): Promise<void> {
    const kept = join(dataFolder, name);
    await copyFile(path, kept, constants.COPYFILE_EXCL);
    await chmod(kept, 0o600);
    if (how === 'move') await rm(path);
  }

  return { loadSettings, saveSettings, keepSettingsAs };
}
