import { join } from 'node:path';
import { app, BrowserWindow, Menu, nativeTheme, type Session, type WebContents } from 'electron';
import { messageOf } from '../contract/refusal.ts';
import { appIcon } from './icon.ts';
import { PAGE_URL } from './page-session.ts';

const CRASH_LOOP_MS = 10_000;

/** The app's one window, which may be closed and opened again. */
export class OwnerWindow {
  readonly #session: Session;
  readonly #onPage: (page: WebContents | null) => void;
  #window: BrowserWindow | null = null;

  /** `onPage` hears of each page that has loaded, and gets null when it is gone. */
  constructor(session: Session, onPage: (page: WebContents | null) => void) {
    this.#session = session;
    this.#onPage = onPage;
  }

  get current(): BrowserWindow | null {
    return this.#window;
  }

  show(): void {
    const window = (this.#window ??= this.#create());
    if (window.isMinimized()) window.restore();
    window.show();
  }

  #create(): BrowserWindow {
    const window = new BrowserWindow({
      title: 'Gatehouse',
      icon: appIcon(),
      width: 1240,
      height: 820,
      minWidth: 900,
      minHeight: 600,
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#17181c' : '#ffffff',
      webPreferences: {
        session: this.#session,
        preload: join(import.meta.dirname, '../preload/index.cjs'),
        sandbox: true,
        contextIsolation: true,
        nodeIntegration: false,
        spellcheck: false,
        devTools: !app.isPackaged,
      },
    });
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
      this.#onPage(page);
    });

    const load = () =>
      void page.loadURL(PAGE_URL).catch((error: unknown) => {
        console.error(`The window did not load: ${messageOf(error)}`);
      });
    let crashedAt = 0;
    page.on('render-process-gone', () => {
      // Nobody can see or stop the assistant now, so this counts as a closed window.
      this.#onPage(null);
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
    window.on('closed', () => {
      this.#window = null;
      this.#onPage(null);
    });
    load();
    return window;
  }
}
