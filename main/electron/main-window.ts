import { join } from 'node:path';
import { app, BrowserWindow, Menu, nativeTheme, type Session, type WebContents } from 'electron';
import { messageOf } from '../contract/refusal.ts';
import { appIcon } from './icon.ts';
import type { Log } from './log.ts';
import { PAGE_URL } from './page-session.ts';
import { MIN_SIZE } from './window-bounds.ts';
import { savedWindowBounds } from './saved-window-bounds.ts';

const CRASH_LOOP_MS = 10_000;

interface Options {
  session: Session;
  dataFolder: string;
  log: Log;
  /** Hears of each page that has loaded, and gets null when it is gone. */
  onPage: (page: WebContents | null) => void;
  /** False keeps the window open. */
  mayClose: () => boolean;
}

/** The app's one window, which may be closed and opened again. */
export class MainWindow {
  readonly #options: Options;
  #window: BrowserWindow | null = null;

  constructor(options: Options) {
    this.#options = options;
  }

  get current(): BrowserWindow | null {
    return this.#window;
  }

  show(): void {
    const window = (this.#window ??= this.#create());
    if (window.isMinimized()) window.restore();
    window.show();
  }

  /** Shows the window at one of the page's routes. */
  navigate(route: object): void {
    this.show();
    const page = this.#window?.webContents;
    const send = () => page?.send('go', route);
    if (page?.isLoading()) page.once('did-finish-load', send);
    else send();
  }

  #create(): BrowserWindow {
    const { session, dataFolder, log, onPage, mayClose } = this.#options;
    const saved = savedWindowBounds(dataFolder);
    const window = new BrowserWindow({
      title: 'Gatehouse',
      icon: appIcon(),
      ...saved.bounds,
      minWidth: MIN_SIZE.width,
      minHeight: MIN_SIZE.height,
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#17181c' : '#ffffff',
      webPreferences: {
        session,
        preload: join(import.meta.dirname, '../preload/index.cjs'),
        sandbox: true,
        contextIsolation: true,
        nodeIntegration: false,
        spellcheck: false,
        devTools: !app.isPackaged,
      },
    });
    saved.track(window);
    const page = window.webContents;
    page.setWindowOpenHandler(() => ({ action: 'deny' }));
    page.on('will-frame-navigate', (event) => {
      event.preventDefault();
    });
    page.on('context-menu', (_event, { isEditable, selectionText }) => {
      // A terminal gets this menu too: xterm.js moves a text field that holds its selection under the pointer.
      if (!isEditable && !selectionText) return;
      const roles = isEditable ? (['cut', 'copy', 'paste'] as const) : (['copy'] as const);
      Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup({ window });
    });
    page.on('dom-ready', () => {
      onPage(page);
    });

    const load = () =>
      void page.loadURL(PAGE_URL).catch((error: unknown) => {
        console.error(`The window did not load: ${messageOf(error)}`);
      });
    let crashedAt = 0;
    page.on('render-process-gone', (_event, { reason }) => {
      log('page gone', { reason });
      // Nobody can see or stop the assistant now, so this counts as a closed window.
      onPage(null);
      const again = Date.now() - crashedAt < CRASH_LOOP_MS;
      crashedAt = Date.now();
      // Electron is not ready for a new page while it still reports the end of the old one.
      setImmediate(() => {
        if (window.isDestroyed()) return;
        if (again) window.destroy();
        else load();
      });
    });
    window.on('focus', () => {
      window.flashFrame(false);
    });
    window.on('close', (event) => {
      if (!mayClose()) event.preventDefault();
    });
    window.on('closed', () => {
      log('window closed');
      this.#window = null;
      onPage(null);
    });
    load();
    return window;
  }
}
