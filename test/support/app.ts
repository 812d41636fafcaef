/** The built app, started on a throw-away desktop and driven through Playwright. */
import { join } from 'node:path';
import { _electron } from 'playwright-core';
import type { Desktop } from './desktop.ts';

export const ROOT = join(import.meta.dirname, '../..');
export const BRIDGE = join(ROOT, 'out/bridge/gatehouse-mcp.mjs');

/** Tests run on Electron's Node, so the running program is also the runtime of the app. */
export const ELECTRON = process.execPath;
export const ARGUMENTS = [ROOT, '--disable-gpu', '--no-sandbox'];

export type App = Awaited<ReturnType<typeof launchApp>>;

/** Without a data folder, the app takes the platform's own, below the desktop's home. */
export async function launchApp(desktop: Pick<Desktop, 'env'>, dataFolder?: string) {
  const { NODE_COMPILE_CACHE } = process.env;
  const env = {
    ...desktop.env,
    ...(dataFolder && { GATEHOUSE_HOME: dataFolder }),
    ...(NODE_COMPILE_CACHE && { NODE_COMPILE_CACHE }),
  };
  const electron = await _electron.launch({ executablePath: ELECTRON, args: ARGUMENTS, env });
  const child = electron.process();
  const exited = new Promise((resolve) => child.once('exit', (code, signal) => resolve(signal ?? code)));
  let printed = '';
  const pageErrors: string[] = [];
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', (chunk) => (printed += String(chunk)));
  electron.context().on('weberror', (error) => pageErrors.push(String(error.error())));
  electron.context().on('console', (message) => {
    printed += `${message.text()}\n`;
    if (message.type() === 'error') pageErrors.push(message.text());
  });
  electron.context().setDefaultTimeout(40_000);

  const page = await electron.firstWindow();
  // Without a graphics card, a spinner takes much of a core.
  await page.emulateMedia({ reducedMotion: 'reduce' });

  const processes = () => electron.evaluate(({ app }) => app.getAppMetrics());
  return {
    electron,
    env,
    page,
    pid: await electron.evaluate(() => process.pid),
    /** Resolves to the exit code or the signal. */
    exited,
    pageErrors,
    /** All that the app's processes and its page have logged. */
    printed: () => printed,
    pids: async () => (await processes()).map(({ pid }) => pid),
    async enginePid() {
      const engine = (await processes()).find(({ name }) => name === 'Gatehouse engine');
      if (!engine) throw new Error('The engine is not running.');
      return engine.pid;
    },
    /** Playwright cannot reach the system's file dialogs, so this answers them in the owner's place. */
    answerDialogsWith: (path: string) =>
      electron.evaluate(({ dialog }, path) => {
        dialog.showOpenDialog = () => Promise.resolve({ canceled: false, filePaths: [path] });
        dialog.showSaveDialog = () => Promise.resolve({ canceled: false, filePath: path });
      }, path),
    closeWindow: () => electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.close()),
    async close() {
      if (child.exitCode === null && child.signalCode === null) await electron.close();
    },
  };
}
