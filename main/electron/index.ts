import { homedir } from 'node:os';
import { app, dialog } from 'electron';
import { messageOf } from '../contract/refusal.ts';
import { bridgeCommand, connectCommand } from './connect-command.ts';
import { chosenDataFolder, openDataFolder } from './data-folder.ts';
import { keychain } from './keychain.ts';
import { installMenu, installTray } from './menus.ts';
import { OwnerWindow } from './owner-window.ts';
import { servePageRequests } from './page-requests.ts';
import { declarePageScheme, openPageSession } from './page-session.ts';
import { refuseRemoteDebugging } from './remote-debugging.ts';
import { settingsFile } from './settings-file.ts';
import { Supervisor } from './supervisor.ts';
import { systemDialogs } from './system-dialogs.ts';

async function run(): Promise<void> {
  refuseRemoteDebugging();
  const dataFolder = openDataFolder();
  if (!app.requestSingleInstanceLock()) {
    console.log('Gatehouse is already running with this data folder. Its window is now in front.');
    app.quit();
    return;
  }
  // Windows shows notifications only from an app whose id is that of its shortcut.
  if (process.platform === 'win32') app.setAppUserModelId('app.gatehouse.desktop');
  declarePageScheme();
  await app.whenReady();

  servePageRequests(dataFolder);
  const window: OwnerWindow = new OwnerWindow(openPageSession(), (page) => {
    supervisor.setPage(page);
  });
  const supervisor = new Supervisor(
    {
      dataFolder,
      homeFolder: homedir(),
      connectCommand: connectCommand(bridgeCommand(), chosenDataFolder(), process.platform),
    },
    { ...settingsFile(dataFolder), ...keychain, ...systemDialogs(window) },
  );

  let quitting = false;
  const show = () => {
    if (!quitting) window.show();
  };
  installMenu();
  const tray = installTray(show);
  app.on('second-instance', show);
  app.on('activate', show);
  app.on('window-all-closed', () => {
    // Listening keeps the app running: jobs go on, and a bridge can say that the window is closed.
  });
  app.on('will-quit', (event) => {
    event.preventDefault();
    if (quitting) return;
    quitting = true;
    tray?.destroy();
    void supervisor.close().finally(() => {
      app.exit();
    });
  });
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      app.quit();
    });
  }
  show();
}

// Not awaited: Electron becomes ready only after this module has been evaluated.
run().catch((error: unknown) => {
  dialog.showErrorBox('Gatehouse cannot start', messageOf(error));
  app.exit(1);
});
