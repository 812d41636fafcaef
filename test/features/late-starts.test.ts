import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { during, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { startRelay } from '../support/relay.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

test('a command that waits for the sudo password does not start once the switch is off', async () => {
  const app = await during(letIn(server, { login: 'key', keyFile: server.keyFile }));
  const trace = `${remoteFolder(server).path}/trace`;
  const call = app.exec(`touch ${trace}`, { sudo: true });
  await expect.poll(async () => (await app.state()).prompts).toHaveLength(1);
  await app.owner('setLetIn', { serverId: app.serverId, on: false });
  expect((await call).headers.refused).toBe('not_let_in');
  expect((await app.state()).prompts).toEqual([]);
  expect(existsSync(trace)).toBe(false);
});

test('no further attempt starts once the switch is off', async () => {
  const app = await during(letIn(server));
  const trace = `${remoteFolder(server).path}/trace`;
  const call = app.exec(`echo ran >> ${trace}; exit 2`, { retry: { attempts: 3, backoff_s: 300 } });
  await expect.poll(() => existsSync(trace)).toBe(true);
  await app.owner('setLetIn', { serverId: app.serverId, on: false });
  expect((await call).headers).toMatchObject({ exit_code: '2', attempts: '1', succeeded: 'no' });
  expect(readFileSync(trace, 'utf8')).toBe('ran\n');
});

test('identical calls that are prepared side by side raise one card and run once', async () => {
  const relay = await during(startRelay(server.port, { delayMs: 20 }));
  const app = await during(letIn(server, { port: relay.port }, 'ask_here'));
  const path = `${remoteFolder(server).path}/made`;
  const calls = Promise.all([1, 2].map(() => app.call('remote_save', { remote_path: path, content: 'x' })));
  const { job } = await app.nextCard();
  await expect.poll(async () => (await app.state()).running).toHaveLength(1);
  await app.owner('approve', { job });
  for (const { headers } of await calls) expect(headers).toMatchObject({ status: 'done', job });
});

test('a time-out also ends a script that is named like the SSH daemon', async () => {
  const app = await during(letIn(server));
  const { path, put } = remoteFolder(server);
  const script = put('sshd-harden.sh', `#!/bin/sh\nsleep 340; touch ${path}/late; sleep 341\n`, 0o755);
  expect((await app.exec(script, { timeout_s: 1.01 })).headers.status).toBe('timed_out');
  expect(server.processes().join()).not.toMatch(/sshd-harden|sleep 34/);
  expect(existsSync(`${path}/late`)).toBe(false);
});

test('a script that outlives the shell around it is not reported as done', async () => {
  const app = await during(letIn(server));
  const killOuter = 'kill -9 $(ps -o sid= -p $$); sleep 30';
  expect((await app.exec(killOuter)).headers.status).toBe('outcome_unknown');
});

test('a detached job outlasts a cancelled request, and a Stop that fails at first is tried again', async () => {
  const relay = await during(startRelay(server.port));
  const app = await during(letIn(server, { port: relay.port }));
  const cancel = new AbortController();
  const call = app.call('remote_exec', { command: 'sleep 342', detach: true }, { signal: cancel.signal });
  await expect.poll(() => server.processes()).toContain('sleep 342');
  cancel.abort();
  await expect(call).rejects.toThrow();
  expect((await app.call('remote_status')).body).toMatch(/open jobs:\n.*running.*sleep 342/);

  await app.owner('setLetIn', { serverId: app.serverId, on: false });
  await expect.poll(() => relay.open).toBe(0);
  expect(server.processes()).toContain('sleep 342');
  relay.cutNextHandshake();
  expect((await app.owner('stopEverything', {})).ok).toBe(true);
  expect(server.processes()).not.toContain('sleep 342');
});

test("Stop spares a process that has been given a detached job's old id", async () => {
  const app = await during(letIn(server));
  const { job } = (await app.exec('echo on; sleep 343', { detach: true, wait_s: 0 })).headers;
  await app.call('job_read', { job, until: 'on' });
  const other = (await app.exec('setsid sleep 344 >/dev/null 2>&1 & echo $!')).body.trim();
  await app.owner('setLetIn', { serverId: app.serverId, on: false });
  const jobs = join(server.home, '.gatehouse', 'jobs');
  const pidFile = join(jobs, readdirSync(jobs)[0]!, 'pid');
  writeFileSync(pidFile, readFileSync(pidFile, 'utf8').replace(/^\d+/, other));
  await app.owner('stopEverything', {});
  expect(server.processes()).toContain('sleep 344');
  expect(server.processes()).not.toContain('sleep 343');
});

test("a detached job's output is withheld when its secret was replaced before a restart", async () => {
  const app = await during(letIn(server));
  const { serverId } = app;
  await app.owner('setNamedSecret', { serverId, name: 'DB', value: 'the-old-value' });
  const using = { detach: true, wait_s: 0, env: { X: '${secret:DB}' } };
  const { job } = (await app.approving(app.exec('echo "is $X"; sleep 345', using))).headers;
  await app.call('job_read', { job, until: 'is' });
  await app.owner('setNamedSecret', { serverId, name: 'DB', value: 'the-new-value' });
  await app.stop();

  const next = await during(startGatehouse({ dataFolder: app.dataFolder, desktop: app.desktop }));
  await next.owner('setLetIn', { serverId, on: true });
  const assistant = await next.connect();
  await assistant.acceptRules();
  const { body } = await assistant.call('job_cancel', { job });
  expect(body).toContain('withheld');
  expect(body).not.toContain('old-value');
});
