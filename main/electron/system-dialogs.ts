/** What the engine shows outside the page: file dialogs and notifications. */
import { basename, join } from 'node:path';
import { app, dialog, Notification, shell } from 'electron';
import type { Desktop } from '../contract/desktop.ts';
import { appIcon } from './icon.ts';
import type { MainWindow } from './main-window.ts';

/** Linux notification services read markup, and this text may come from an assistant. */
const withoutMarkup = (text: string) => text.replaceAll('<', '‹').replaceAll('>', '›');

export function systemDialogs(window: MainWindow): Pick<Desktop, 'pickPath' | 'pickPaths' | 'notify'> {
  let shown: Notification | undefined;
  return {
    async pickPath({ kind, suggestedName }) {
      const parent = window.current;
      if (!parent) return null;
      if (kind === 'save') {
        // The name comes from a server, so it does not get to choose the folder.
        const defaultPath = join(app.getPath('downloads'), basename(suggestedName ?? ''));
        const { canceled, filePath } = await dialog.showSaveDialog(parent, {
          defaultPath,
          properties: ['showOverwriteConfirmation', 'createDirectory'],
        });
        return canceled ? null : filePath;
      }
      const { filePaths } = await dialog.showOpenDialog(parent, {
        properties: [kind === 'file' ? 'openFile' : 'openDirectory', 'showHiddenFiles'],
      });
      return filePaths[0] ?? null;
    },

    async pickPaths({ kind }) {
      if (!window.current) return [];
      const { filePaths } = await dialog.showOpenDialog(window.current, {
        properties: [kind === 'file' ? 'openFile' : 'openDirectory', 'multiSelections', 'showHiddenFiles'],
      });
      return filePaths;
    },

    notify(title, body, job) {
      if (window.current?.isFocused() === false) window.current.flashFrame(true);
      if (Notification.isSupported()) {
        // One at a time: the window lists the rest.
        shown?.close();
        shown = new Notification({ title: withoutMarkup(title), body: withoutMarkup(body), icon: appIcon() });
        shown.on('click', () => {
          if (job) window.navigate({ request: job });
          else window.show();
        });
        // macOS delivers none from an app that is not signed.
        shown.on('failed', () => {
          shell.beep();
          app.dock?.bounce('critical');
        });
        shown.show();
      }
      return Promise.resolve();
    },
  };
}
