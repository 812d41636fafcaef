import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { connectAssistant } from '../support/assistant.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/sshd.ts';
import type { Computer } from './computer.ts';
import { windowOn } from './window.ts';

/** Starts the app as the owner with no earlier data, and ends it with the test. */
export async function openApp(computer: Computer, command: string) {
  await computer.owner('rm -rf .config/Gatehouse; secret-tool clear service Gatehouse || true');
  const flags = '--disable-gpu --force-renderer-accessibility';
  const child = computer.start(`echo $$ > app.pid; exec env ACCESSIBILITY_ENABLED=1 ${command} ${flags}`);
  const exited = once(child, 'exit');
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (printed += chunk));
  onTestFailed(() => console.error(`The app printed:\n${printed}`));
  onTestFinished(async () => {
    if (child.exitCode === null && child.signalCode === null) await computer.owner('kill $(cat app.pid)');
    await exited;
  });

  // A first start may have a runtime to fetch, which takes longer than the window is waited for.
  const started = () => child.exitCode !== null || existsSync(join(computer.home, '.config/Gatehouse'));
  await expect.poll(started, { timeout: 400_000 }).toBe(true);
  expect(child.exitCode).toBeNull();
  const window = windowOn(computer);
  await window.control('Add server');
  await window.fillScreen();
  return { window, printed: () => printed };
}

/** Checks with the kernel that the page runs in Chromium's sandbox, and tells which kind it is. */
export async function sandboxOf(computer: Computer) {
  // A page's process keeps the command line of the zygote that it was forked from, so a thread gives it away.
  const page = await computer.root(`ps -eLo pid=,comm= | awk '$2 == "Compositor" { print $1; exit }'`);
  const status = await computer.root(`cat /proc/${page}/status`);
  expect(status).toMatch(/^Seccomp:\s+2$/m);
  expect(status).not.toMatch(/^Uid:\s+0\b/m);
  const isOwn = async (kind: string) =>
    new Set((await computer.root(`readlink /proc/1/ns/${kind} /proc/${page}/ns/${kind}`)).split('\n')).size >
    1;
  expect([await isOwn('pid'), await isOwn('net')]).toEqual([true, true]);
  return (await isOwn('user')) ? 'user namespace' : 'setuid helper';
}

async function assistantThrough(computer: Computer, bridge: string) {
  const folder = scratchFolder();
  const bridgePath = join(folder, 'bridge.sh');
  writeFileSync(bridgePath, `exec ${computer.fromOutside(`cd project; exec ${bridge}`)}`);
  const assistant = await connectAssistant({ nodePath: '/bin/sh', bridgePath, dataFolder: folder, folder });
  onTestFinished(() => assistant.close());
  return assistant;
}

/** From the first screen to an approved command. It gives the bridge's command as the window shows it. */
export async function doMainJob(computer: Computer, command: string, bridgeOnPath?: string) {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const { window, printed } = await openApp(computer, command);
  await sandboxOf(computer);
  const [, bridge = ''] = (await window.read(/^claude mcp add /)).split(' -- ');
  const { call } = await assistantThrough(computer, bridge);
  const look = () => call('remote_inspect', { command: 'whoami' });

  await window.click('Add server');
  const { address, port, user, password } = server;
  const form = { Name: 'shop', Address: address, Port: String(port), User: user, Password: password };
  for (const [field, value] of Object.entries(form)) await window.fill(field, value);
  await window.click('Test connection');
  await window.confirm('Trust this key', () => server.log().includes('Accepted password'));
  expect((await look()).headers.refused).toBe('not_let_in');
  await window.click('Let the assistant in');
  await window.read(/may work on/);
  await call('session_rules_accept', { rules_id: (await look()).headers.rules_id });
  // This one runs unasked only when the shell grammar was found.
  expect((await look()).body).toContain(user);

  const made = join(server.home, 'made');
  const running = call('remote_exec', { command: 'echo $((6 * 7)) | tee made', reason: 'To try it' });
  await window.read(/To try it/);
  expect(existsSync(made)).toBe(false);
  await window.confirm('Approve', () => existsSync(made));
  expect(await running).toMatchObject({ headers: { exit_code: '0' }, body: expect.stringContaining('42') });

  await call('remote_load', { remote_path: made, local_path: 'copy' });
  expect(readFileSync(join(computer.home, 'project/copy'), 'utf8')).toBe('42\n');
  await computer.owner('rm project/copy');
  expect(await computer.owner('secret-tool search --all service Gatehouse')).toContain(password);

  if (bridgeOnPath) {
    const second = await assistantThrough(computer, bridgeOnPath);
    const refusal = await second.call('remote_inspect', { command: 'whoami' });
    await second.call('session_rules_accept', { rules_id: refusal.headers.rules_id });
    expect((await second.call('remote_inspect', { command: 'whoami' })).body).toContain(user);
  }
  return { bridge, printed, window };
}
