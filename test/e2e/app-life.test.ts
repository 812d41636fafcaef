import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { ownerOf } from '../support/app-owner.ts';
import { openWorld, type World } from '../support/app-world.ts';
import { ARGUMENTS, ELECTRON, launchApp } from '../support/app.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld();
  await world.owner.addServer('shop', world.server);
});

const refusal = async () => (await world.look()).headers.refused;

const bounds = () =>
  world.app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.getBounds());

function runs(pid: number): boolean {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

test('after SIGTERM and a new launch the switch is off, and the history, the password and the size are kept', async () => {
  await world.letIn();
  await world.call('remote_inspect', { command: 'echo before-the-restart' });
  await world.app.electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0]?.setBounds({ x: 1200, y: 40, width: 1000, height: 700 }),
  );
  await expect.poll(bounds).toMatchObject({ x: 1200, width: 1000 });
  const engine = await world.app.enginePid();
  process.kill(world.app.pid, 'SIGTERM');
  expect(await world.app.exited).toBe(0);
  await expect.poll(() => runs(engine)).toBe(false);
  expect(existsSync(join(world.dataFolder, 'link.json'))).toBe(false);
  expect(await refusal()).toBe('app_not_running');

  // As an editor on Windows would save it.
  const settings = join(world.dataFolder, 'settings.json');
  writeFileSync(settings, `\uFEFF${readFileSync(settings, 'utf8').replaceAll('\n', '\r\n')}`);
  await world.relaunch();
  await world.owner.button('shop').waitFor();
  // It hung over the edge of a screen that is 1600 wide.
  expect(await bounds()).toEqual({ x: 600, y: 40, width: 1000, height: 700 });
  expect(await world.owner.door.isChecked()).toBe(false);
  expect(await refusal()).toBe('not_let_in');
  await world.owner.open('Activity');
  await world.owner.row('before-the-restart').waitFor();
  await world.letIn();
});

test('a closed window refuses, and a second launch reopens it in the first instance with the switch off', async () => {
  await world.letIn();
  const { electron, env } = world.app;
  const launchSecond = () => promisify(execFile)(ELECTRON, ARGUMENTS, { env });
  expect((await launchSecond()).stdout).toContain('already running');
  expect(electron.windows()).toHaveLength(1);
  expect(await refusal()).toBeUndefined();

  await world.app.closeWindow();
  await expect.poll(refusal).toBe('window_closed');

  const [page] = await Promise.all([electron.waitForEvent('window'), launchSecond()]);
  world.owner = ownerOf(page);
  expect(await world.owner.door.isChecked()).toBe(false);
  expect(await refusal()).toBe('not_let_in');
});

test('an engine that is killed comes back with the switch off, and what waited never runs', async () => {
  await world.letIn();
  const { owner } = world;
  const waiting = world.call('remote_exec', { command: 'touch after-the-kill' });
  await owner.card.waitFor();
  process.kill(await world.app.enginePid(), 'SIGKILL');

  await owner.sees('was started again');
  expect(await owner.door.isChecked()).toBe(false);
  expect(await owner.card.count()).toBe(0);
  expect((await waiting).headers.status).not.toBe('done');
  expect(await refusal()).toBe('not_let_in');
  await world.letIn();
  expect(existsSync(join(world.server.home, 'after-the-kill'))).toBe(false);
});

test('a page that crashes turns the switch off and is loaded again', async () => {
  await world.letIn();
  const { electron } = world.app;
  await electron.evaluate(({ webContents }) => webContents.getAllWebContents()[0]?.forcefullyCrashRenderer());
  // Playwright gives up on a page that crashed, so the new one is read through Electron.
  const text = () =>
    electron.evaluate(({ webContents }) => {
      const page = webContents.getAllWebContents()[0];
      return page?.isCrashed() || page?.isLoading() ? '' : page?.executeJavaScript('document.body.innerText');
    });
  await expect.poll(refusal).toBe('not_let_in');
  await expect.poll(text).toContain('No assistant is let in');
  await world.app.closeWindow();
  await expect.poll(refusal).toBe('window_closed');
  await world.reopen();
});

test('a detached job is read after the app was killed and started again', async () => {
  await world.letIn();
  const command = 'echo before; until [ -e go ]; do sleep 0.1; done; echo after; exit 7';
  const { job } = (await world.call('remote_exec', { command, detach: true, wait_s: 0 })).headers;
  await world.owner.approve(world.call('job_read', { job, until: '^before' }));

  const engine = await world.app.enginePid();
  process.kill(world.app.pid, 'SIGKILL');
  await expect.poll(() => runs(engine)).toBe(false);
  writeFileSync(join(world.server.home, 'go'), '');

  await world.relaunch();
  await world.letIn();
  const { headers, body } = await world.call('job_read', { job });
  expect(headers).toMatchObject({ status: 'done', exit_code: '7' });
  expect(body).toContain('before\nafter');
});

test('the page has no Node, runs no inline script, and can neither leave nor open a window', async () => {
  const { page } = world.owner;
  expect(await page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);
  await expect(page.evaluate('document.body.insertAdjacentHTML("beforeend", "<b>x</b>")')).rejects.toThrow(
    'TrustedHTML',
  );
  expect(await page.evaluate('fetch("./index.html").then(() => "fetched", () => "blocked")')).toBe('blocked');
  expect(await page.evaluate('window.open("./index.html")')).toBeNull();
  expect(await page.evaluate('Notification.requestPermission()')).toBe('denied');
  const prevented = await world.app.electron.evaluate(({ webContents }) => {
    const contents = webContents.getAllWebContents()[0];
    void contents?.executeJavaScript('location.href = "./elsewhere.html"');
    return new Promise((resolve) =>
      contents?.once('will-frame-navigate', (event) => resolve(event.defaultPrevented)),
    );
  });
  expect(prevented).toBe(true);
});

test('in the usual data folder, an engine that cannot start says why, recovers, and keeps damaged settings', async () => {
  const folder = join(world.desktop.home, '.config/Gatehouse');
  const obstacle = join(folder, 'history.sqlite');
  mkdirSync(obstacle, { recursive: true });
  const app = await launchApp(world.desktop);
  onTestFinished(() => app.close());
  const owner = ownerOf(app.page);
  await owner.sees('engine cannot start');

  rmSync(obstacle, { recursive: true });
  await owner.sees('Welcome to Gatehouse');
  await owner.sees('claude mcp add --scope user gatehouse -- node');

  writeFileSync(join(folder, 'settings.json'), '{"servers": [');
  process.kill(await app.enginePid(), 'SIGKILL');
  await owner.sees('settings.json is damaged');
  await owner.fillServer('shop', world.server);
  await owner.button('Save').click();
  await owner.door.waitFor();
  const kept = readdirSync(folder).filter((name) => name.startsWith('settings.damaged-'));
  expect(kept.map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual(['{"servers": [']);
});
