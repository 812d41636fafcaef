import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { beforeAll, expect, test } from 'vitest';
import { watchSystem } from '../support/app-system.ts';
import { openWorld, type World } from '../support/app-world.ts';
import { connectAssistant } from '../support/assistant.ts';

let world: World;
let system: Awaited<ReturnType<typeof watchSystem>>;
beforeAll(async () => {
  world = await openWorld();
  system = await watchSystem(world.app);
  await world.owner.addServer('shop', world.server);
});

const refusal = async () => (await world.look()).headers.refused;
const preferences = () =>
  JSON.parse(readFileSync(join(world.dataFolder, 'settings.json'), 'utf8')).preferences;
const list = (name: string) => world.owner.page.getByRole('combobox', { name });
const toggle = (name: string) => world.owner.page.getByRole('switch', { name });

async function letIn() {
  await world.owner.page
    .getByRole('navigation', { name: 'Servers' })
    .getByRole('button', { name: /^shop/ })
    .click();
  await world.letIn();
}

async function startJob() {
  const { job } = (
    await world.call('remote_exec', { command: 'touch mark; echo quite-private; sleep 600', wait_s: 0 })
  ).headers;
  await expect.poll(system.trayLines).toContain('1 request is waiting for you');
  const waitingIcon = await system.trayIcon();
  await world.owner.approve(world.call('job_read', { job, until: '^quite' }));
  await expect.poll(system.trayLines).toContain('1 job is still running');
  return { job, waitingIcon };
}

async function outcomeOf(job?: string) {
  await letIn();
  return (await world.call('job_read', { job, wait_s: 0 })).headers.status;
}

test('an assistant is set up after a preview, connects by what was written, and the change is undone', async () => {
  const { owner } = world;
  const file = join(world.desktop.home, '.cursor/mcp.json');
  const text =
    '{\n  // mine\n  "mcpServers": {\n    "other": { "env": { "KEY": "not-for-the-window" } }\n  }\n}\n';
  mkdirSync(dirname(file));
  writeFileSync(file, text);
  await owner.button('Connect an assistant').click();
  await owner.button('Set up Cursor').click();
  await owner.sees('"gatehouse": {');
  expect(await owner.page.content()).not.toContain('not-for-the-window');
  expect(readFileSync(file, 'utf8')).toBe(text);
  await owner.button('Make this change').click();
  await owner.sees('Restart Cursor');

  const { command, args, env } = parse(readFileSync(file, 'utf8')).mcpServers.gatehouse;
  const cursor = await connectAssistant({
    nodePath: command,
    bridgePath: args[0],
    dataFolder: env.GATEHOUSE_HOME,
    folder: world.project,
    client: { name: 'cursor-vscode', version: '1.0.0' },
  });
  await cursor.call('remote_status', {});
  await owner.page.getByRole('listitem', { name: 'Cursor' }).getByText('Connected now').waitFor();
  await cursor.close();

  await owner.button('Undo the change to Cursor').click();
  await owner.sees('is undone');
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test('the tray shows who is let in and what waits, and its Stop everything ends a job', async () => {
  await letIn();
  await expect.poll(system.trayLines).toContain('The assistant may work on shop');
  const openIcon = await system.trayIcon();
  const { job, waitingIcon } = await startJob();
  await system.choose('tray', 'Stop everything');
  await expect.poll(system.trayLines).toContain('No assistant is let in');
  await expect.poll(system.trayLines).not.toContain('1 job is still running');
  expect(new Set([openIcon, waitingIcon, await system.trayIcon()]).size).toBe(3);
  expect(await outcomeOf(job)).toBe('cancelled');
});

test('closing or quitting while a job runs asks first, and turns the switch off before any answer', async () => {
  await letIn();
  const { job } = await startJob();
  await system.choose('menu', 'Quit Gatehouse');
  await expect.poll(system.question).toMatch(/1 job is still running.*Quitting cuts jobs off/);
  await system.answer('Do not quit');
  expect(await outcomeOf(job)).toBe('running');

  await world.app.closeWindow();
  await expect.poll(system.question).toContain('Jobs go on after the window closes');
  await expect.poll(refusal).toBe('not_let_in');
  await system.answer('Close the window');
  await expect.poll(refusal).toBe('window_closed');
  await world.reopen();
  expect(await outcomeOf(job)).toBe('running');

  await world.app.closeWindow();
  await expect.poll(system.question).toBeDefined();
  await system.answer('Stop everything and close');
  await expect.poll(refusal).toBe('window_closed');
  await world.reopen();
  expect(await outcomeOf(job)).toBe('cancelled');
});

test('idle time and a locked screen each turn the switch off once that is chosen, and the window says why', async () => {
  await letIn();
  await system.choose('menu', 'Settings');
  await system.setIdle('locked', 299);
  await list('End access when you are idle').selectOption({ label: 'After 5 minutes' });
  await expect.poll(system.timesAskedForIdle).toBeGreaterThan(0);
  expect(await refusal()).toBeUndefined();
  await system.setIdle('active', 300);
  await world.owner.sees('since the computer was left alone for 5 minutes');
  expect(await refusal()).toBe('not_let_in');

  await system.setIdle('active', 0);
  await toggle('End access when the screen locks').check();
  await letIn();
  await system.setIdle('locked', 0);
  await world.owner.sees('since the screen was locked');
  expect(await refusal()).toBe('not_let_in');
  await system.setIdle('active', 0);
});

test('settings are saved, and nothing is deleted from the history without a yes', async () => {
  const { owner } = world;
  await system.choose('menu', 'Settings');
  await toggle('Claude Code asks before every change').uncheck();
  await owner.sees('works like “Ask me here”');
  await list('Keep it for').selectOption({ label: '30 days' });
  await list('Let it grow to').selectOption({ label: '5 GB' });
  await expect.poll(preferences).toMatchObject({ confirmationFlag: false, historyDays: 180 });
  await owner.button('Lower the limit').click();
  await expect.poll(preferences).toMatchObject({ historyDays: 30, historyMegabytes: 5000 });

  await owner.sees(/^[1-9]\d* records, using/);
  await owner.button('Verify the history').click();
  await owner.sees(/^No sign of tampering\. \d+ calls match/);
  await owner.button('Clear the history').click();
  await owner.button('Clear it').click();
  await owner.sees(/^0 records, using/);
});

test('the log tells what happened, without a command, its output or the password', async () => {
  await world.owner.button('Open the log folder').click();
  await expect.poll(system.opened).toBe(join(world.dataFolder, 'logs'));
  const log = readFileSync(join(world.dataFolder, 'logs/gatehouse.log'), 'utf8');
  expect(log).toMatch(/switch on server="shop".*tool="remote_exec" server="shop" status="cancelled"/s);
  for (const text of ['quite-private', 'sleep', 'whoami', world.server.password])
    expect(log).not.toContain(text);
  expect(world.app.pageErrors).toEqual([]);
});
