import { app, Menu, type MenuItemConstructorOptions as Item } from 'electron';

/** What the menus and the tray can start. */
export interface Commands {
  show: () => void;
  navigate: (route: object) => void;
  switchOff: () => void;
  stopEverything: () => void;
  openLogFolder: () => void;
  quit: () => void;
}

export const SEPARATOR: Item = { type: 'separator' };

export function installMenu({ navigate, switchOff, stopEverything, openLogFolder, quit }: Commands): void {
  const mac = process.platform === 'darwin';
  const to = (label: string, route: object, accelerator?: string): Item => ({
    label,
    accelerator,
    click: () => {
      navigate(route);
    },
  });
  const about: Item = { role: 'about', label: 'About Gatehouse' };
  const settings = to('Settings', { page: 'settings' }, 'CmdOrCtrl+,');
  const quitting: Item = { label: 'Quit Gatehouse', accelerator: 'CmdOrCtrl+Q', click: quit };
  const hiding: Item[] = [{ role: 'hide' }, { role: 'hideOthers' }, { role: 'unhide' }];

  const macOnly = (...items: Item[]) => (mac ? items : []);
  const elsewhere = (...items: Item[]) => (mac ? [] : items);
  const template: Item[] = [
    ...macOnly({ label: 'Gatehouse', submenu: [about, settings, SEPARATOR, ...hiding, SEPARATOR, quitting] }),
    {
      label: '&File',
      submenu: [
        to('Add server', { page: 'form', serverId: null }, 'CmdOrCtrl+N'),
        to('Import from SSH config', { page: 'import' }),
        to('Connect an assistant', { page: 'guide' }),
        ...elsewhere(settings),
        SEPARATOR,
        { role: 'close', label: 'Close window' },
        ...elsewhere(quitting),
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        to('Tasks', { page: 'tasks' }, 'CmdOrCtrl+1'),
        to('Recipes', { page: 'recipes' }, 'CmdOrCtrl+2'),
        SEPARATOR,
        { role: 'zoomIn' },
        // Plus needs Shift on most keyboards.
        { role: 'zoomIn', accelerator: 'CmdOrCtrl+=', visible: false },
        { role: 'zoomOut' },
        { role: 'resetZoom' },
        { role: 'togglefullscreen' },
      ],
    },
    {
      label: '&Access',
      submenu: [
        { label: 'Turn every switch off', accelerator: 'CmdOrCtrl+Shift+O', click: switchOff },
        { label: 'Stop everything', accelerator: 'CmdOrCtrl+Shift+.', click: stopEverything },
      ],
    },
    ...macOnly({ role: 'windowMenu' }),
    { role: 'help', submenu: [{ label: 'Open the log folder', click: openLogFolder }, ...elsewhere(about)] },
  ];
  app.setAboutPanelOptions({ applicationName: 'Gatehouse', applicationVersion: app.getVersion() });
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
