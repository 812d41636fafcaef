/** The same work and the same promises on each SSH client. `npm run test:openssh` runs all the other files too. */
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { firstLine } from '../support/child.ts';
import { formOf, letIn, passwordAttempts, remoteFolder, type LetIn } from '../support/engine.ts';
import { listen, LOOPBACK } from '../support/loopback.ts';
import { scratchFolder } from '../support/scratch.ts';
import { makeKey } from '../support/sshd-keys.ts';
import { startServer, type TestServer } from '../support/sshd.ts';
import { openTerminal } from './terminal-support.ts';

const CLIENTS = [
  { name: 'ssh2', sshClient: 'automatic', sharing: '' },
  { name: "the system's ssh", sshClient: 'system', sharing: '' },
  { name: "the system's ssh without ControlMaster", sshClient: 'system', sharing: 'off' },
] as const;

const folder = scratchFolder();
const agentSocket = join(folder, 'agent');
const agentKey = makeKey(join(folder, 'key'), 'ed25519');
const greeter = createServer((socket) => socket.on('error', () => undefined).end('hello'));
let [server, agent, greeterPort] = [] as unknown as [TestServer, ChildProcess, number];
beforeAll(async () => {
  const asRoot = ['Match User root', 'AllowAgentForwarding no', 'KbdInteractiveAuthentication yes'];
  [server, greeterPort] = [await startServer({ config: asRoot, hide: ['tar'] }), await listen(greeter)];
  agent = spawn('ssh-agent', ['-D', '-a', agentSocket]);
  await firstLine(agent, 'ssh-agent');
  execFileSync('ssh-add', ['-q', join(folder, 'key')], {
    env: { ...process.env, SSH_AUTH_SOCK: agentSocket },
  });
});
afterAll(async () => {
  agent.kill();
  greeter.close();
  await server.stop();
});

describe.each(CLIENTS)('$name', ({ sshClient, sharing }) => {
  let app: LetIn;
  beforeAll(async () => {
    vi.stubEnv('GATEHOUSE_SSH_SHARING', sharing);
    app = await letIn(server, { sshClient, agentSocket });
  });
  afterAll(async () => {
    await app.stop();
    vi.unstubAllEnvs();
  });

  test('commands keep their streams and exit codes apart, also as root', async () => {
    const answer = await app.exec('cat; echo oops >&2; exit 255', { stdin: 'fed\n' });
    expect(answer.headers).toMatchObject({ status: 'done', exit_code: '255' });
    expect(answer.body).toMatch(/^fed\n+--- stderr ---\noops\n$/);
    expect((await app.exec('id -un', { sudo: true })).body).toBe('root\n');
    expect((await app.exec('id -un; echo "[$SSH_AUTH_SOCK]"')).body).toBe('deploy\n[]\n');
    expect((await app.serverState(app.serverId)).systemSsh?.reason).toBe(
      sshClient === 'system' ? 'chosen' : undefined,
    );
  });

  test('a file goes there and back, and is undone', async () => {
    const bytes = randomBytes(500_000);
    const remote_path = `${remoteFolder(server).path}/big`;
    writeFileSync(join(app.folder, 'big'), bytes);
    const saved = await app.call('remote_save', { local_path: 'big', remote_path });
    await app.call('remote_load', { local_path: 'back', remote_path });
    expect(readFileSync(join(app.folder, 'back')).equals(bytes)).toBe(true);
    await app.call('remote_undo', { change: saved.headers.change });
    expect(existsSync(remote_path)).toBe(false);
  });

  test('without tar, a folder travels by SFTP', async () => {
    const { path, put } = remoteFolder(server);
    const bytes = randomBytes(500_000);
    put('site/big', bytes);
    const logged = server.log().length;
    await app.call('remote_load', { local_path: 'site', remote_path: `${path}/site` });
    await app.call('remote_save', { local_path: 'site', remote_path: `${path}/copy` });
    expect(readFileSync(`${path}/copy/big`).equals(bytes)).toBe(true);
    expect(server.log().slice(logged)).toContain("subsystem 'sftp'");
  });

  test('a terminal has a size, and follows the window', async () => {
    const terminal = await openTerminal(app);
    const size = async () => (await terminal.send('stty size')).body;
    expect(await size()).toMatch(/^[1-9]\d+ [1-9]\d+$/m);
    await app.owner('resizeTerminal', { terminalId: terminal.terminalId, size: { cols: 91, rows: 31 } });
    await expect.poll(size).toContain('31 91');
    await terminal.close();
  });

  test('a tunnel carries bytes', async () => {
    const { headers } = await app.approving(
      app.call('tunnel_open', { remote: `${LOOPBACK}:${greeterPort}` }),
    );
    expect(await text(connect(Number(headers.local!.split(':')[1]), LOOPBACK))).toBe('hello');
    await app.call('tunnel_close', { tunnel: headers.tunnel });
  });

  test("the owner's agent serves one approved command, and cannot be emptied by it", async () => {
    const { path } = remoteFolder(server);
    const late = `(until [ -e go ]; do sleep 0.05; done; ssh-add -L; echo "ended $?") >late 2>&1 &`;
    const lent = await app.approving(
      app.exec(`ssh-add -D; ssh-add -L; ${late}`, { forward_agent: true, cwd: path }),
    );
    expect(JSON.stringify(lent.card)).toContain('shop can log in as you');
    expect(lent.body).toContain(agentKey);
    writeFileSync(`${path}/go`, '');
    await expect.poll(() => readFileSync(`${path}/late`, 'utf8')).toMatch(/ended [12]/);
    expect((await app.exec('id', { forward_agent: true, sudo: true })).headers.refused).toBe(
      'invalid_arguments',
    );
  });

  test('a server that forbids agent forwarding says so, and runs nothing', async () => {
    const serverId = await app.addServer(server, { name: 'root', user: 'root', sshClient, agentSocket });
    await app.owner('setLetIn', { serverId, on: true });
    onTestFinished(async () => void (await app.owner('setLetIn', { serverId, on: false })));
    await app.assistant.acceptRules('root');
    const answer = await app.approving(app.exec('echo ran', { server: 'root', forward_agent: true }));
    expect(answer).toMatchObject({
      isError: true,
      text: expect.stringContaining('does not allow agent forwarding'),
    });
  });

  test('a pasted key logs in through a jump host, and lands in no file', async () => {
    const pastedKey = readFileSync(server.keyFile, 'utf8');
    const form = formOf(server, { name: 'inner', login: 'pasted_key', jump: app.serverId, sshClient });
    const { serverId } = await app.owner('saveServer', { serverId: null, form, pastedKey });
    expect(await app.trust(serverId)).toMatchObject({ ok: true });
    await app.owner('setLetIn', { serverId, on: true });
    await expect.poll(async () => (await app.serverState(serverId)).connection.state).toBe('connected');
    const own = readdirSync(tmpdir()).filter((name) => name.startsWith('gatehouse-'));
    const grep = spawn(
      'grep',
      ['-rqs', '-e', pastedKey.split('\n')[3]!, '-e', server.password, '/dev/null', ...own],
      { cwd: tmpdir() },
    );
    expect(await new Promise((ended) => grep.on('close', ended))).not.toBe(0);
    await app.owner('setLetIn', { serverId, on: false });
  });

  test('a wrong password is sent once', async () => {
    const form = formOf(server, { name: 'wrong', sshClient });
    const { serverId } = await app.owner('saveServer', { serverId: null, form, password: 'not it' });
    const before = passwordAttempts(server);
    const report = await app.owner('testConnection', { serverId });
    expect(report).toMatchObject({
      failed: 'login',
      message: expect.stringContaining('did not accept the password'),
    });
    expect(passwordAttempts(server)).toBe(before + 1);
  });

  test('a changed host key gets no credential until the owner trusts it', async () => {
    await server.restart({ newHostKey: true });
    await expect.poll(async () => (await app.serverState(app.serverId)).connection.state).toBe('idle');
    const logged = server.log().length;
    expect((await app.exec('id')).headers.refused).toBe('host_key_changed');
    expect(server.log().slice(logged)).not.toMatch(/deploy|password|publickey/);
    expect(await app.trust(app.serverId)).toMatchObject({ ok: true });
  });
});
