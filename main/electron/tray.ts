import { app, Menu, nativeImage, Tray, type NativeImage } from 'electron';
import { appIcon } from './icon.ts';
import { SEPARATOR, type Commands } from './menus.ts';
import { accessInWords, jobsInWords, waitingInWords, type Summary } from './summary.ts';

const SIZE = 64;
const BADGE = { centre: 45, radius: 15, rim: 4 };

/** In the bitmap's order: blue, green, red, alpha. */
const WHITE = [255, 255, 255, 255];
const GREEN = [84, 168, 29, 255];
const AMBER = [10, 160, 240, 255];
const INK = [34, 28, 27, 255];

type TrayState = 'closed' | 'open' | 'waiting';

/** The exclamation mark tells the two badges apart without their colour. */
function badgeColour(state: TrayState, x: number, y: number): number[] | null {
  const distance = Math.hypot(x, y);
  if (state === 'closed' || distance > BADGE.radius + BADGE.rim) return null;
  if (distance > BADGE.radius) return WHITE;
  if (state === 'open') return GREEN;
  return Math.abs(x) < 3 && Math.abs(y) < 11 && (y < 3 || y > 6) ? INK : AMBER;
}

function trayIcon(state: TrayState): NativeImage {
  const square = { width: SIZE, height: SIZE };
  const pixels = appIcon().resize(square).toBitmap();
  for (let at = 0; at < SIZE * SIZE; at += 1) {
    const colour = badgeColour(
      state,
      (at % SIZE) + 0.5 - BADGE.centre,
      Math.floor(at / SIZE) + 0.5 - BADGE.centre,
    );
    if (colour) pixels.set(colour, at * 4);
  }
  const icon = nativeImage.createFromBitmap(pixels, square);
  // The menu bar of macOS does not scale an icon to fit.
  if (process.platform !== 'darwin') return icon.resize({ width: 32, height: 32 });
  return nativeImage.createFromBuffer(icon.resize({ width: 36, height: 36 }).toPNG(), { scaleFactor: 2 });
}

/** Shows whether anyone is let in or waits, and reopens a closed window. */
export function installTray(commands: Commands): { show(summary: Summary): void; destroy(): void } {
  const tray = new Tray(trayIcon('closed'));
  if (process.platform !== 'darwin') tray.on('click', commands.show);
  return {
    show(summary) {
      if (tray.isDestroyed()) return;
      const isOpen = summary.letIn.length > 0;
      const lines = [...waitingInWords(summary), accessInWords(summary), ...jobsInWords(summary)];
      tray.setImage(trayIcon(summary.waiting > 0 ? 'waiting' : isOpen ? 'open' : 'closed'));
      tray.setToolTip(['Gatehouse', ...lines].join('\n'));
      tray.setContextMenu(
        Menu.buildFromTemplate([
          // A single & in a server's name would mark a shortcut key.
          ...lines.map((line) => ({ label: line.replaceAll('&', '&&'), enabled: false })),
          SEPARATOR,
          { label: 'Open Gatehouse', click: commands.show },
          { label: 'Turn every switch off', enabled: isOpen, click: commands.switchOff },
          { label: 'Stop everything', click: commands.stopEverything },
          SEPARATOR,
          { label: 'Quit Gatehouse', click: commands.quit },
        ]),
      );
      app.setBadgeCount(summary.waiting);
    },
    destroy() {
      tray.destroy();
    },
  };
}
