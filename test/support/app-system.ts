/** Stands in for what Playwright cannot reach: the tray, the system's questions, its idle clock and file manager. */
import type { Menu, MenuItem } from 'electron';
import type { App } from './app.ts';

interface Seen {
  trayMenu?: Menu;
  trayIcon?: string;
  opened?: string;
  questions: { text: string; answer(button: string): void }[];
  idle: { state: 'active' | 'locked'; seconds: number; asked: number };
}

declare global {
  var seen: Seen;
}

export async function watchSystem({ electron }: App) {
  await electron.evaluate(({ Tray, dialog, powerMonitor, shell }) => {
    globalThis.seen = { questions: [], idle: { state: 'active', seconds: 0, asked: 0 } };
    Tray.prototype.setContextMenu = (menu) => void (seen.trayMenu = menu ?? undefined);
    Tray.prototype.setImage = (image) =>
      void (seen.trayIcon = typeof image === 'string' ? image : image.toDataURL());
    shell.openPath = async (path) => ((seen.opened = path), '');
    powerMonitor.getSystemIdleState = () => seen.idle.state;
    powerMonitor.getSystemIdleTime = () => ((seen.idle.asked += 1), seen.idle.seconds);
    Object.assign(dialog, {
      showMessageBox(...args: Electron.MessageBoxOptions[]) {
        const { message, detail, buttons = [] } = args.at(-1)!;
        return new Promise((resolve) =>
          seen.questions.push({
            text: `${message} ${detail}`,
            answer: (button) => resolve({ response: buttons.indexOf(button) }),
          }),
        );
      },
    });
  });

  return {
    trayLines: () => electron.evaluate(() => seen.trayMenu?.items.map(({ label }) => label)),
    trayIcon: () => electron.evaluate(() => seen.trayIcon),
    opened: () => electron.evaluate(() => seen.opened),
    question: () => electron.evaluate(() => seen.questions[0]?.text),
    answer: (button: string) =>
      electron.evaluate((_, button) => seen.questions.shift()!.answer(button), button),
    setIdle: (state: Seen['idle']['state'], seconds: number) =>
      electron.evaluate((_, idle) => void (seen.idle = idle), { state, seconds, asked: 0 }),
    timesAskedForIdle: () => electron.evaluate(() => seen.idle.asked),
    choose: (where: 'tray' | 'menu', label: string) =>
      electron.evaluate(
        ({ Menu }, { where, label }) => {
          const all = (menu?: Menu | null): MenuItem[] =>
            menu?.items.flatMap((item) => [item, ...all(item.submenu)]) ?? [];
          const items = all(where === 'tray' ? seen.trayMenu : Menu.getApplicationMenu());
          items.find((item) => item.label === label)!.click();
        },
        { where, label },
      ),
  };
}
