import { homedir } from 'node:os';
import { app, dialog } from 'electron';
import { FOLDER_VARIABLES } from '../contract/desktop.ts';
import { messageOf } from '../contract/refusal.ts';
import { installAutoLock } from './auto-lock.ts';
import { bridgeCommand, connectCommand } from './connect-command.ts';
import { chosenDataFolder, openDataFolder } from './data-folder.ts';
import { keychain } from './keychain.ts';
import { ExitGuard } from './exit-guard.ts';
import { ensureLastingPlace } from './lasting-place.ts';
import { logCrashes, openLog } from './log.ts';
import { installMenu, type Commands } from './menus.ts';
import { MainWindow } from './main-window.ts';
import { openLogFolder, servePageRequests } from './page-requests.ts';
import { declarePageScheme, openPageSession } from './page-session.ts';
import { refuseRemoteDebugging } from './remote-debugging.ts';
import { settingsFile } from './settings-file.ts';
import { Supervisor } from './supervisor.ts';
import { systemDialogs } from './system-dialogs.ts';
import { installTray } from './tray.ts';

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
  if (!ensureLastingPlace()) return;

  const log = openLog(dataFolder);
  logCrashes(log, 'main');
  log('started', {
    version: app.getVersion(),
    electron: process.versions.electron,
    platform: process.platform,
  });

  servePageRequests(dataFolder);
  const window: MainWindow = new MainWindow({
    session: openPageSession(),
    dataFolder,
    log,
    onPage: (page) => {
      supervisor.setPage(page);
    },
    mayClose: () => exitGuard.mayClose(),
  });
  const bridge = bridgeCommand();
  const supervisor = new Supervisor(
    {
      dataFolder,
      homeFolder: homedir(),
      bridge,
      folderVariables: Object.fromEntries(FOLDER_VARIABLES.map((name) => [name, process.env[name]])),
      connectCommand: connectCommand(bridge, chosenDataFolder(), process.platform),
    },
    { ...settingsFile(dataFolder), ...keychain, ...systemDialogs(window) },
    log,
  );
  const exitGuard = new ExitGuard(window, supervisor);

  let quitting = false;
  const show = () => {
    if (!quitting) window.show();
  };
  const commands: Commands = {
    show,
    navigate: (route) => {
      if (!quitting) window.navigate(route);
    },
    switchOff: () => void supervisor.switchOff(null),
    stopEverything: () => void exitGuard.stopEverything(),
    openLogFolder: () =>
      void openLogFolder(dataFolder).catch((error: unknown) =>
        dialog.showMessageBox({ type: 'error', title: 'Gatehouse', message: messageOf(error) }),
      ),
    quit: () => {
      exitGuard.quit();
    },
  };
  installMenu(commands);
  const tray = installTray(commands);
  supervisor.watch((summary) => {
    tray.show(summary);
  });
  installAutoLock(supervisor);
  app.on('second-instance', show);
  app.on('activate', show);
  app.on('window-all-closed', () => {
    // Listening keeps the app running: jobs go on, and a bridge can say that the window is closed.
  });
  app.on('will-quit', (event) => {
    event.preventDefault();
    if (quitting) return;
    quitting = true;
    log('quitting');
    tray.destroy();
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
