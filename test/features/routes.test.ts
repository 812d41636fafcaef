import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { during, formOf, letIn, passwordAttempts, startGatehouse } from '../support/engine.ts';
import { startRelay } from '../support/relay.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let [first, second, inner]: TestServer[] = [];
beforeAll(async () => {
  [first, second, inner] = await Promise.all([startServer(), startServer(), startServer()]);
});
afterAll(() => Promise.all([first!, second!, inner!].map((server) => server.stop())));

type App = Awaited<ReturnType<typeof startGatehouse>>;

/** Trusts each key on the way as it comes up, and returns the names of the servers that showed one. */
async function trustTheWay(app: App, serverId: string) {
  const trusted = [];
  for (let report; (report = await app.owner('testConnection', { serverId })).failed === 'host key';) {
    const { id, name, hostKeyQuestion } = await app.serverState(report.failedAt ?? serverId);
    await app.owner('trustHostKey', { serverId: id, fingerprint: hostKeyQuestion!.presented.fingerprint });
    trusted.push(name);
  }
  return trusted;
}

test('a chain of two jump hosts has a credential and a pin for each hop', async () => {
  const app = await during(startGatehouse());
  const relay = await during(startRelay(first!.port));
  const one = await app.addServer(first!, { name: 'one', port: relay.port });
  const two = await app.addServer(second!, {
    name: 'two',
    login: 'key',
    keyFile: second!.keyFile,
    jump: one,
  });
  const serverId = await app.addServer(inner!, { jump: two });
  expect(await trustTheWay(app, serverId)).toEqual(['one', 'two', 'shop']);
  await app.owner('setLetIn', { serverId, on: true });
  const assistant = await app.connect();
  await assistant.acceptRules();
  const home = (server?: string) => assistant.call('remote_inspect', { command: 'pwd', server });
  expect((await home()).body).toBe(`${inner!.home}\n`);
  expect((await home('one')).headers.refused).toBe('not_let_in');
  await expect(app.owner('removeServer', { serverId: two })).rejects.toThrow('reached through');
  await expect(
    app.owner('saveServer', { serverId: one, form: formOf(first!, { name: 'one', jump: serverId }) }),
  ).rejects.toThrow('circle');

  relay.cut();
  await expect.poll(async () => (await app.serverState(serverId)).connection.state).toBe('idle');
  expect((await home()).body).toBe(`${inner!.home}\n`);

  const before = passwordAttempts(inner!);
  await second!.restart({ newHostKey: true });
  await expect.poll(async () => (await app.serverState(serverId)).connection.state).toBe('idle');
  expect((await home()).headers).toMatchObject({ refused: 'host_key_changed', jump_host: 'two' });
  expect(passwordAttempts(inner!)).toBe(before);
  await app.owner('setLetIn', { serverId, on: false });
  await expect.poll(() => relay.open).toBe(0);
});

test('a jump host that does not forward says so', async () => {
  const app = await during(startGatehouse());
  const jump = await app.addServer(await during(startServer({ config: ['AllowTcpForwarding no'] })), {
    name: 'gate',
  });
  await app.trust(jump);
  expect((await app.trust(await app.addServer(inner!, { jump }))).message).toContain(
    'does not allow forwarding',
  );
});

test('a proxy command carries the connection, and its complaint is shown', async () => {
  // The program is on the PATH of the login shell alone.
  const home = scratchFolder();
  writeFileSync(join(home, 'tunnel'), '#!/bin/sh\nexec busybox nc "$@"\n', { mode: 0o755 });
  for (const file of ['.profile', '.zshrc']) writeFileSync(join(home, file), 'export PATH="$PATH:$HOME"\n');
  vi.stubEnv('HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const app = await during(letIn(inner!, { proxyCommand: 'tunnel "%h" %p' }));
  expect((await app.exec('head -c 3000000 /dev/zero | wc -c')).body).toBe('3000000\n');
  const test = async (name: string, changes: object) =>
    (await app.trust(await app.addServer(inner!, { name, ...changes }))).message;
  expect(await test('a', { proxyCommand: "sh -c 'echo session expired >&2'" })).toContain(
    'saying: session expired',
  );
  expect(await test('b', { proxyCommand: 'echo %r', user: 'a;b' })).toContain(
    'characters that a shell acts on',
  );
});

test('an SSH config is previewed, imported with its jump hosts, and not imported twice', async () => {
  const app = await during(startGatehouse());
  mkdirSync(join(app.homeFolder, '.ssh'));
  await expect(app.owner('previewImport', { source: 'ssh_config', file: null })).rejects.toThrow('config');
  const block = (name: string, server: TestServer) =>
    `Host ${name}\r\n  Port ${server.port}\r\n  IdentityFile ${server.keyFile}\r\n`;
  const config = [
    `\ufeff${block('gate', first!)}${block('middle', second!)}${block('shop', inner!)}  ProxyJump gate,middle\r\n  LocalForward 1 localhost:1`,
    'Host loop\r\n  ProxyJump loop',
    'Host *\r\n  HostName 127.0.0.1\r\n  user deploy',
  ];
  writeFileSync(join(app.homeFolder, '.ssh', 'config'), config.join('\r\n'));
  const preview = () => app.owner('previewImport', { source: 'ssh_config', file: null });
  const { id, rows } = await preview();
  expect(rows.map(({ name, via, state }) => [name, via, state])).toEqual([
    ['gate', null, 'new'],
    ['middle', null, 'new'],
    ['middle (jump)', 'gate', 'new'],
    ['shop', 'middle (jump)', 'new'],
    ['loop', null, 'unusable'],
  ]);
  expect(rows[3]).toMatchObject({
    form: { address: '127.0.0.1', user: 'deploy', port: inner!.port },
    notes: [expect.stringContaining('LocalForward')],
  });
  const { serverIds } = await app.owner('importServers', { preview: id, names: ['shop', 'loop'] });
  expect(await trustTheWay(app, serverIds[2]!)).toEqual(['gate', 'middle (jump)', 'shop']);
  expect((await app.trust(serverIds[2]!)).ok).toBe(true);

  const again = await preview();
  expect(again.rows.map((row) => row.state)).toEqual(['known', 'new', 'known', 'known', 'unusable']);
  expect(await app.owner('importServers', { preview: again.id, names: ['shop'] })).toEqual({ serverIds: [] });
});

test('the list is exported without secrets, and imports however it was saved', async () => {
  const app = await during(startGatehouse());
  const jump = await app.addServer(first!, { name: 'gate' });
  await app.addServer(inner!, { jump, tags: ['web'], description: 'Café' }, 'client_confirms');
  const file = join(app.homeFolder, 'list.json');
  expect(await app.owner('exportServers', { file })).toEqual({ count: 2 });
  const text = readFileSync(file, 'utf8');
  expect(text).not.toContain(inner!.password);

  const other = await during(startGatehouse());
  writeFileSync(file, `\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  await other.owner('importServers', {
    preview: (await other.owner('previewImport', { source: 'list', file })).id,
    names: ['shop'],
  });
  const [gate, shop] = (await other.state()).servers;
  expect(shop).toMatchObject({
    jump: gate!.id,
    tags: ['web'],
    description: 'Café',
    level: 'ask_here',
    letIn: false,
    held: { password: false },
  });
  for (const [content, complaint] of [
    ['{', 'not JSON'],
    ['{"version":2}', 'newer'],
    ['[]', 'not a list'],
  ] as const) {
    writeFileSync(file, content);
    await expect(other.owner('previewImport', { source: 'list', file })).rejects.toThrow(complaint);
  }
});

test('a proposal waits for the owner, changes nothing itself, and lets nobody in', async () => {
  const app = await during(startGatehouse());
  const { call } = await app.connect();
  const nextProposal = async () => {
    await expect.poll(async () => (await app.state()).proposals).toHaveLength(1);
    return (await app.state()).proposals[0]!;
  };
  const adding = call('server_propose', {
    action: 'add',
    name: 'shop',
    address: 'ssh://root:hunter2@shop.test:2222',
    tags: ['web'],
  });
  const { job, fields } = await nextProposal();
  expect(fields).toEqual({ address: 'shop.test', user: 'root', port: 2222, tags: ['web'] });
  expect((await app.state()).servers).toHaveLength(1);
  await app.addServer(inner!);
  await app.owner('answerProposal', { job, accepted: true, note: '' });
  expect((await adding).headers.status).toBe('done');
  expect((await call('job_read', { job })).body).toContain('accepted');
  expect((await call('remote_exec', { command: 'id' })).headers.refused).toBe('not_let_in');

  const removing = call('server_propose', { action: 'remove', name: 'SHOP' });
  await app.owner('answerProposal', {
    job: (await nextProposal()).job,
    accepted: false,
    note: 'Still needed',
  });
  expect((await removing).text).toMatch(/denied[^]*Still needed/);
  for (const more of [{ password: 'x' }, { proxyCommand: 'x' }, { address: 'a b' }, {}]) {
    expect((await call('server_propose', { action: 'update', name: 'shop', ...more })).headers.refused).toBe(
      'invalid_arguments',
    );
  }
});
