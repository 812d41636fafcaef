import { screen, type BrowserWindow } from 'electron';
import Store from 'electron-store';
import { z } from 'zod';
import { fitOnScreen, type Area } from './window-bounds.ts';

const boundsSchema = z.object({
  x: z.int(),
  y: z.int(),
  width: z.int(),
  height: z.int(),
  maximized: z.boolean(),
});

/** Where the window was when it last closed. A file that cannot be read or written costs only that. */
export function savedWindowBounds(dataFolder: string): { bounds: Area; track(window: BrowserWindow): void } {
  const open = () =>
    new Store({ cwd: dataFolder, name: 'window-bounds', clearInvalidConfig: true, configFileMode: 0o600 });
  function load() {
    try {
      return boundsSchema.parse({ ...open().store });
    } catch {
      return null;
    }
  }
  const saved = load();
  const screens = screen.getAllDisplays().map(({ workArea }) => workArea);
  return {
    bounds: fitOnScreen(saved, screen.getPrimaryDisplay().workArea, screens),
    track(window) {
      if (saved?.maximized) window.maximize();
      window.on('close', () => {
        try {
          open().store = { ...window.getNormalBounds(), maximized: window.isMaximized() };
        } catch {
          // The window must close all the same.
        }
      });
    },
  };
}
