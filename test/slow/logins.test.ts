import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import { formOf, letIn, passwordAttempts, remoteFolder, startGatehouse } from '../support/engine.ts';
import { sideBySide as test, type During } from '../support/side-by-side.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

vi.setConfig({ maxConcurrency: 2 });

const CODES = ['11112222', '33334444'];

/** Google Authenticator's real PAM module, with two codes that work once each. */
async function wantingCodes(during: During, config: string[], pam: string) {
  const server = await during(startServer({ config: ['KbdInteractiveAuthentication yes', ...config] }));
  const file = `${server.home}/.google_authenticator`;
  await server.run(`printf '%s\\n' JBSWY3DPEHPK3PXP '" TOTP_AUTH' ${CODES.join(' ')} > ${file}; chown deploy ${file}; chmod 400 ${file}
printf '${pam}auth required pam_google_authenticator.so\\naccount required pam_unix.so\\n' > /etc/pam.d/sshd`);
  return server;
}

function newKey(file: string, server?: TestServer, ...options: string[]) {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-a', '1', ...options, '-f', file]);
  if (server) appendFileSync(join(server.home, '.ssh', 'authorized_keys'), readFileSync(`${file}.pub`));
  return file;
}

test('a password and then a slow code, behind a jump host, is asked once for all work', async ({
  during,
  expect,
}) => {
  const [jump, server] = [
    await during(startServer()),
    await wantingCodes(during, [], 'auth required pam_unix.so nodelay\\n'),
  ];
  const app = await during(startGatehouse());
  const jumpId = await app.addServer(jump, { name: 'gate' });
  await app.trust(jumpId);
  const serverId = await app.addServer(server, { jump: jumpId }, 'client_confirms');
  const tested = app.trust(serverId);
  const prompt = await app.nextPrompt();
  expect(prompt).toMatchObject({ serverId, login: { label: 'Verification code:', visible: false } });
  // Longer than ssh2's own patience with a login.
  await sleep(25_000);
  await app.owner('answerPrompt', { id: prompt.id, value: CODES[0]!, remember: false });
  expect((await tested).ok).toBe(true);

  await app.owner('setLetIn', { serverId, on: true });
  const assistant = await app.connect();
  await assistant.acceptRules();
  const bytes = randomBytes(5_000_000);
  writeFileSync(join(app.folder, 'big'), bytes);
  const { path } = remoteFolder(server);
  const results = await Promise.all([
    ...Array.from({ length: 20 }, (_, index) =>
      assistant.call('remote_exec', { command: `sleep 0.1; echo ${index}` }),
    ),
    ...[1, 2, 3].map((index) =>
      assistant.call('remote_save', { local_path: 'big', remote_path: `${path}/${index}` }),
    ),
  ]);
  expect(new Set(results.map((result) => result.headers.status))).toEqual(new Set(['done']));
  expect(readFileSync(`${path}/3`).equals(bytes)).toBe(true);
  expect(server.log().match(/Accepted keyboard-interactive/g)).toHaveLength(1);
  expect(app.desktop.notices).toHaveLength(1);
});

test('a stored password is never sent as the code, and a wrong code is not asked for again', async ({
  during,
  expect,
}) => {
  const server = await wantingCodes(during, ['AuthenticationMethods publickey,keyboard-interactive'], '');
  const app = await during(startGatehouse());
  const form = formOf(server, { login: 'key', keyFile: server.keyFile });
  const { serverId } = await app.owner('saveServer', { serverId: null, form, password: server.password });
  const tested = app.trust(serverId);
  await app.owner('answerPrompt', { id: (await app.nextPrompt()).id, value: '000000', remember: false });
  expect(await tested).toMatchObject({
    ok: false,
    failed: 'login',
    message: expect.stringContaining('what was typed'),
  });

  await app.owner('setLetIn', { serverId, on: true });
  const assistant = await app.connect();
  const { rules_id } = (await assistant.call('remote_inspect', { command: 'id' })).headers;
  await assistant.call('session_rules_accept', { rules_id });
  const { job } = (await assistant.call('remote_inspect', { command: 'id -un', wait_s: 0 })).headers;
  await expect
    .poll(async () => (await assistant.call('job_read', { job, wait_s: 0.2 })).headers.status)
    .toBe('awaiting_owner');
  await app.owner('answerPrompt', { id: (await app.nextPrompt()).id, value: CODES[0]!, remember: false });
  expect((await assistant.call('job_read', { job })).body).toBe('deploy\n');

  await app.owner('setLetIn', { serverId, on: false });
  await expect.poll(async () => (await app.serverState(serverId)).connection.state).toBe('idle');
  expect(await app.owner('watchOverview', { serverId, now: false })).toMatchObject({ state: 'needs_login' });
});

test('a key and then a password, which the owner types or has stored', async ({ during, expect }) => {
  const server = await during(startServer({ config: ['AuthenticationMethods publickey,password'] }));
  const app = await during(startGatehouse());
  const form = formOf(server, { login: 'key', keyFile: server.keyFile });
  const serverId = await app.addServer(server, form);
  const tested = app.trust(serverId);
  await app.owner('answerPrompt', {
    id: (await app.nextPrompt()).id,
    value: server.password,
    remember: false,
  });
  expect((await tested).ok).toBe(true);
  const stored = await app.owner('saveServer', {
    serverId: null,
    form: { ...form, name: 'b' },
    password: server.password,
  });
  expect((await app.trust(stored.serverId)).ok).toBe(true);
});

test('a pasted key lies in the keychain in pieces that Windows would take', async ({ during, expect }) => {
  const server = await during(startServer());
  const app = await startGatehouse();
  const file = newKey(join(app.homeFolder, 'rsa'), server, '-t', 'rsa', '-b', '2048', '-N', 'open sesame');
  const saving = {
    serverId: null,
    form: formOf(server, { login: 'pasted_key' }),
    pastedKey: readFileSync(file, 'utf8'),
  };
  await expect(app.owner('saveServer', saving)).rejects.toThrow('locked with a passphrase');
  const { serverId } = await app.owner('saveServer', { ...saving, passphrase: 'open sesame' });
  const items = app.desktop.credentials();
  expect(items.length).toBeGreaterThan(3);
  expect(Math.max(...items.map((item) => item.length))).toBeLessThanOrEqual(600);
  await app.stop();

  const next = await during(startGatehouse({ dataFolder: app.dataFolder, desktop: app.desktop }));
  expect((await next.trust(serverId)).ok).toBe(true);
  await next.owner('removeServer', { serverId });
  expect(app.desktop.credentials()).toEqual([]);
});

test("an agent with eight keys is found without the shell's environment, and the chosen key goes first", async ({
  during,
  expect,
  onTestFinished,
}) => {
  const server = await during(startServer({ config: ['MaxAuthTries 3'] }));
  const app = await during(startGatehouse());
  mkdirSync(join(app.homeFolder, '.1password'));
  const socket = join(app.homeFolder, '.1password', 'agent.sock');
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
  onTestFinished(() => void agent.kill());
  await expect.poll(() => existsSync(socket)).toBe(true);
  const keys = Array.from({ length: 8 }, (_, index) =>
    newKey(join(app.homeFolder, `k${index}`), index === 7 ? server : undefined),
  );
  execFileSync('ssh-add', ['-q', ...keys], { env: { ...process.env, SSH_AUTH_SOCK: socket } });
  execFileSync('ssh-keygen', ['-q', '-p', '-a', '1', '-N', 'only the agent knows', '-f', keys[7]!]);

  for (const login of ['agent', 'key'] as const) {
    expect(
      await app.trust(await app.addServer(server, { name: login, login, keyFile: keys[7]! })),
    ).toMatchObject({ ok: true });
  }
  expect(await app.trust(await app.addServer(server, { name: 'any', login: 'agent' }))).toMatchObject({
    failed: 'login',
  });
  expect(passwordAttempts(server)).toBe(0);
});

test.for([
  ['KexAlgorithms diffie-hellman-group14-sha1', 'key exchange'],
  ['Ciphers aes128-cbc', 'cipher'],
  ['HostKeyAlgorithms ssh-rsa', 'host key'],
])(
  'with only %s the mismatch is named, and the owner can allow it',
  async ([line, kind], { during, expect }) => {
    const server = await during(startServer({ config: [line], hostKeyTypes: ['rsa'] }));
    const app = await during(startGatehouse());
    const serverId = await app.addServer(server);
    expect((await app.trust(serverId)).message).toMatch(new RegExp(`no ${kind}.*Allow old algorithms`));
    await app.owner('saveServer', { serverId, form: formOf(server, { oldAlgorithms: true }) });
    expect((await app.trust(serverId)).ok).toBe(true);
  },
);

test('a test shows the machine, names the step that fails, and a new machine id is flagged', async ({
  during,
  expect,
}) => {
  const server = await during(startServer());
  const setId = (digit: string) =>
    server.run(`rm -f /etc/machine-id; echo ${digit.repeat(32)} > /etc/machine-id`);
  await setId('a');
  const app = await during(letIn(server));
  const { serverId } = app;
  const { found } = await app.owner('testConnection', { serverId });
  expect(found).toEqual({
    system: expect.stringMatching(/\w/),
    hostName: expect.stringMatching(/\w/),
    machineId: 'a'.repeat(32),
    posix: true,
  });
  await setId('b');
  await app.owner('testConnection', { serverId });
  expect(await app.serverState(serverId)).toMatchObject({
    machineId: 'a'.repeat(32),
    newMachineId: 'b'.repeat(32),
  });
  expect((await app.approving(app.exec('touch x'))).card.warnings.join()).toContain('another machine id');
  await app.owner('acceptMachine', { serverId });
  expect((await app.exec('touch y')).headers.exit_code).toBe('0');

  const bare = await during(startServer({ hide: ['sha256sum', 'shasum'] }));
  const bareId = await app.addServer(bare, { name: 'bare' });
  expect((await app.owner('testConnection', { serverId: bareId })).failed).toBe('host key');
  expect((await app.trust(bareId)).failed).toBe('files');
  await bare.run('usermod -s /usr/sbin/nologin deploy');
  expect((await app.trust(bareId)).failed).toBe('shell');
  await bare.stop();
  expect((await app.trust(bareId)).failed).toBe('port');
  expect((await app.trust(await app.addServer(server, { name: 'blank', address: '' }))).failed).toBe('name');
});

test('a device with no POSIX shell runs plain commands as changes, and says what it lacks', async ({
  during,
  expect,
}) => {
  const server = await during(startServer());
  await server.run(`printf '#!/bin/sh\\n[ "$2" = "show version" ] && echo RouterOS 7 && exit\\necho "bad command name"; exit 1\\n' > /usr/bin/cli
chmod +x /usr/bin/cli; usermod -s /usr/bin/cli deploy`);
  const app = await during(letIn(server, {}, 'ask_here'));
  expect((await app.trust(app.serverId)).message).toContain('plain commands only');
  expect(await app.approving(app.exec('show version'))).toMatchObject({
    headers: { exit_code: '0' },
    body: 'RouterOS 7\n',
  });
  expect((await app.approving(app.exec('ls'))).headers.exit_code).toBe('1');
  expect((await app.call('remote_inspect', { command: 'ls' })).headers.refused).toBe('not_inspection');
  expect((await app.exec('ls', { sudo: true })).headers.refused).toBe('unavailable');
  expect((await app.call('remote_read', { path: '/x' })).headers.refused).toBe('unavailable');
});
