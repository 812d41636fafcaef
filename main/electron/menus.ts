import { Menu, Tray, type MenuItemConstructorOptions } from 'electron';
import { appIcon } from './icon.ts';

const quit: MenuItemConstructorOptions = {
  role: 'quit',
  label: 'Quit Gatehouse',
  accelerator: 'CmdOrCtrl+Q',
};

export function installMenu(): void {
  const mac = process.platform === 'darwin';
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      mac
        ? { role: 'appMenu' }
        : { label: '&Gatehouse', submenu: [{ role: 'close', label: 'Close window' }, quit] },
      ...(mac ? [{ role: 'fileMenu' } as const] : []),
      { role: 'editMenu' },
      { label: '&View', submenu: [{ role: 'zoomIn' }, { role: 'zoomOut' }, { role: 'resetZoom' }] },
    ]),
  );
}

/** The way back to a closed window. macOS has the dock for that. */
export function installTray(showWindow: () => void): Tray | null {
  if (process.platform === 'darwin') return null;
  const tray = new Tray(appIcon().resize({ width: 32, height: 32 }));
  tray.setToolTip('Gatehouse');
  tray.setContextMenu(
    Menu.buildFromTemplate([{ label: 'Open Gatehouse', click: showWindow }, { type: 'separator' }, quit]),
  );
  tray.on('click', showWindow);
  return tray;
}
