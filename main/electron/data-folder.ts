import { chmodSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { app } from 'electron';

/** The folder that GATEHOUSE_HOME names, or null when the platform's own is used. */
export function chosenDataFolder(): string | null {
  const chosen = process.env.GATEHOUSE_HOME;
  return chosen ? resolve(chosen) : null;
}

/** Must run before the instance lock is taken, because the lock lives in this folder. */
export function openDataFolder(): string {
  const folder = chosenDataFolder() ?? join(app.getPath('appData'), 'Gatehouse');
  const browserFolder = join(folder, 'browser');
  mkdirSync(browserFolder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  app.setPath('userData', folder);
  app.setPath('sessionData', browserFolder);
  return folder;
}
