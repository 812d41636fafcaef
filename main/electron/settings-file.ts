import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Store from 'electron-store';
import type { Desktop } from '../contract/desktop.ts';
import { messageOf } from '../contract/refusal.ts';

function parse(text: string): Record<string, unknown> {
  const value: unknown = JSON.parse(text.replace(/^\uFEFF/, ''));
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new Error('It does not hold a JSON object.');
  }
  return { ...value };
}

export function settingsFile(dataFolder: string): Pick<Desktop, 'loadSettings' | 'saveSettings'> {
  const path = join(dataFolder, 'settings.json');

  /** Opening reads the file, so a damaged one stops a save as well as a load, and stays as it is. */
  function open(): Store {
    try {
      return new Store({
        cwd: dataFolder,
        name: 'settings',
        clearInvalidConfig: false,
        configFileMode: 0o600,
        deserialize: parse,
      });
    } catch (error) {
      throw new Error(`${path}: ${messageOf(error)}`, { cause: error });
    }
  }

  return {
    loadSettings: () => Promise.resolve().then(() => (existsSync(path) ? { ...open().store } : null)),
    saveSettings: (settings) =>
      Promise.resolve().then(() => {
        open().store = settings;
      }),
  };
}
