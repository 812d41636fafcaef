/** The few things that the page asks of main and not of the engine. */
import { ipcMain, shell } from 'electron';
import Store from 'electron-store';
import { z } from 'zod';
import { logFolder } from './log.ts';
import { webLink } from './web-link.ts';

const preferences = z.record(z.string().max(40), z.union([z.string().max(40), z.number(), z.boolean()]));

export async function openLogFolder(dataFolder: string): Promise<void> {
  const folder = logFolder(dataFolder);
  const problem = await shell.openPath(folder);
  if (problem) throw new Error(`${folder} could not be opened: ${problem}`);
}

export function servePageRequests(dataFolder: string): void {
  // Unlike the settings, these are not worth an alarm: a damaged file is replaced by the defaults.
  const open = () =>
    new Store({ cwd: dataFolder, name: 'window', clearInvalidConfig: true, configFileMode: 0o600 });

  ipcMain.handle('loadPreferences', () => ({ ...open().store }));
  ipcMain.handle('savePreferences', (_event, chosen: unknown) => {
    open().store = preferences.parse(chosen);
  });
  ipcMain.handle('openLogFolder', () => openLogFolder(dataFolder));
  ipcMain.handle('openLink', async (_event, link: unknown) => {
    const address = webLink(link);
    if (address !== null) await shell.openExternal(address);
    return address !== null;
  });
}
