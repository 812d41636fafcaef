/** Starts the built app on any system, and checks that its window, engine, bridge and terminals work. */
import assert from 'node:assert/strict';
import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BRIDGE, launchApp } from '../test/support/app.ts';
import { connectAssistant } from '../test/support/assistant.ts';
import { appEnvironment, makeFolder, type Defer } from './demo-stage.ts';

/** Windows programs need much of their environment. */
function windowsEnvironment(): Record<string, string> {
  const names = Object.keys(process.env).filter((name) => name !== 'ELECTRON_RUN_AS_NODE');
  return Object.fromEntries(names.map((name) => [name, process.env[name] ?? '']));
}

async function check(folder: string, defer: Defer): Promise<void> {
  const env = process.platform === 'win32' ? windowsEnvironment() : await appEnvironment(folder, defer);
  const dataFolder = makeFolder(folder, 'data');
  const app = await launchApp({ env }, dataFolder);
  defer(() => app.close());
  const { page } = app;
  await page.getByText('This computer', { exact: true }).first().click();
  console.log('The window shows what the engine says.');

  const assistant = await connectAssistant({
    bridgePath: BRIDGE,
    nodePath: process.execPath,
    dataFolder,
    folder,
  });
  defer(() => assistant.close());
  const { headers } = await assistant.call('remote_exec', { server: 'local', command: 'echo hello' });
  assert.equal(headers.refused, 'not_let_in');
  console.log('The bridge reaches the engine, which refuses while the switch is off.');

  await page.getByRole('tab', { name: 'Terminal' }).click();
  await page.getByRole('button', { name: 'New terminal' }).first().click();
  await page.locator('.xterm-rows', { hasText: /[$#%>]/ }).waitFor();
  // Closing would otherwise ask about the open terminal.
  await page.keyboard.type('exit\n');
  await page.getByText('The shell ended').first().waitFor();
  console.log('A terminal on this computer shows a prompt, and takes a command.');
  assert.deepEqual(app.pageErrors, []);
}

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-start-')));
const cleanUps: (() => unknown)[] = [() => rm(folder, { recursive: true, force: true, maxRetries: 10 })];
try {
  await check(folder, (step) => cleanUps.unshift(step));
} finally {
  for (const step of cleanUps) await step();
}
