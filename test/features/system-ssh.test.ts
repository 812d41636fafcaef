/** What only the system's ssh can do, and what can go wrong only with it. */
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, inject, onTestFinished, test, vi } from 'vitest';
import type { ServerForm } from '../../main/contract/settings.ts';
import { armour } from '../../main/engine/platform/transport/ssh2/keys/text.ts';
import { fields, uint32 } from '../../main/engine/platform/transport/ssh2/keys/wire.ts';
import { makeAuthority } from '../support/certificates.ts';
import { firstLine } from '../support/child.ts';
import { killableGatehouse } from '../support/engine-child.ts';
import { during, formOf, passwordAttempts, remoteFolder, startGatehouse } from '../support/engine.ts';
import { authorise } from '../support/key-login.ts';
import { scratchFolder } from '../support/scratch.ts';
import { makeKey } from '../support/sshd-keys.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

const authority = makeAuthority();
let server: TestServer;
let app: Awaited<ReturnType<typeof startGatehouse>>;
let usualConfig = '';
beforeAll(async () => {
  [server, app] = await Promise.all([startServer(), startGatehouse()]);
  usualConfig = readFileSync(server.configFile, 'utf8');
  await app.trust(await add());
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => app.stop().then(() => server.stop()));

let configured = '';
async function reconfigure(...lines: string[]) {
  if (configured === lines.join('\n')) return;
  configured = lines.join('\n');
  writeFileSync(server.configFile, `${configured}\n${usualConfig}`);
  await server.restart();
}

let added = 0;
const add = (changes: Partial<ServerForm> = {}) =>
  app.addServer(server, { name: `s${++added}`, sshClient: 'automatic', ...changes }, 'client_confirms');
const tested = (serverId: string) => app.owner('testConnection', { serverId });
const answer = async (value: string) =>
  app.owner('answerPrompt', { id: (await app.nextPrompt()).id, value, remember: false });

function standIn(script: string) {
  const file = join(scratchFolder(), 'ssh');
  writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv('GATEHOUSE_SSH', file);
}

test('a hardened server is not called old when ssh is missing or too old', async () => {
  await reconfigure('KexAlgorithms sntrup761x25519-sha512@openssh.com');
  const serverId = await add();
  standIn('exit 127');
  expect((await tested(serverId)).message).toMatch(
    /accepts only the key exchange algorithm sntrup761.* found none/,
  );
  standIn('echo OpenSSH_for_Windows_8.1p1 >&2');
  expect((await tested(serverId)).message).toContain('OpenSSH 8.1, and 8.5 is the oldest');
  vi.unstubAllEnvs();
  expect((await app.trust(serverId)).message).toContain("with this computer's own ssh");
});

test("no secret is in ssh's arguments or environment, and the user's configuration is not read", async () => {
  await reconfigure();
  const record = join(scratchFolder(), 'record');
  standIn(
    `{ echo "$@"; env; } >> ${record}; [ "$1" = -V ] || /usr/bin/ssh -G "$@" >> ${record}; exec /usr/bin/ssh "$@"`,
  );
  expect(await app.trust(await add({ sshClient: 'system' }))).toMatchObject({ ok: true });
  const seen = readFileSync(record, 'utf8');
  expect(seen).not.toContain(server.password);
  for (const setting of [' -F none ', 'stricthostkeychecking true', 'forwardagent no', 'forwardx11 no'])
    expect(seen).toContain(setting);
});

test.each(['rsa', 'ecdsa'] as const)('a user certificate logs in from beside its %s key', async (type) => {
  await reconfigure(...authority.onlyCertificates);
  const keyFile = join(scratchFolder(), 'my 100% key');
  makeKey(keyFile, type);
  const serverId = await add({ login: 'key', keyFile });
  expect((await app.trust(serverId)).message).toContain('did not accept the key');
  authority.sign(keyFile, server.user);
  expect((await tested(serverId)).message).toContain('the key comes with a certificate');
});

test('a certificate is found in the agent, and a locked key asks in the window', async () => {
  await reconfigure(...authority.onlyCertificates);
  const [agentSocket, keyFile] = ['agent', 'key'].map((name) => join(scratchFolder(), name)) as [
    string,
    string,
  ];
  const agent = spawn('ssh-agent', ['-D', '-a', agentSocket]);
  onTestFinished(() => void agent.kill());
  await firstLine(agent, 'ssh-agent');
  makeKey(keyFile, 'ed25519');
  authority.sign(keyFile, server.user);
  execFileSync('ssh-add', ['-q', keyFile], { env: { ...process.env, SSH_AUTH_SOCK: agentSocket } });
  expect(await tested(await add({ login: 'agent', agentSocket }))).toMatchObject({ ok: true });

  execFileSync('ssh-keygen', ['-q', '-p', '-a', '1', '-N', 'open sésame', '-f', keyFile]);
  expect(await tested(await add({ login: 'key', keyFile, agentSocket }))).toMatchObject({ ok: true });
  const testing = tested(await add({ login: 'agent', keyFile, agentSocket: 'none' }));
  await answer('open sésame');
  expect(await testing).toMatchObject({ ok: true });
});

test('a security key that is not there is named as the cause', async () => {
  await reconfigure();
  // The file of such a key holds no secret, only a handle for the device.
  const [type, point] = ['sk-ssh-ed25519@openssh.com', createHash('sha256').digest()];
  const blob = fields(type, point, 'ssh:');
  const secret = Buffer.concat([uint32(0), uint32(0), blob, Buffer.of(1), fields('handle', '', '')]);
  const padded = Buffer.concat([secret, Buffer.of(1, 2, 3, 4, 5, 6, 7).subarray(0, -secret.length & 7)]);
  const body = [Buffer.from('openssh-key-v1\0'), fields('none', 'none', ''), uint32(1), fields(blob, padded)];
  const keyFile = join(scratchFolder(), 'id_ed25519_sk');
  writeFileSync(keyFile, armour('OPENSSH PRIVATE KEY', Buffer.concat(body)), { mode: 0o600 });
  authorise(server, `${type} ${blob.toString('base64')}`);
  // In place of ssh-sk-helper, which would look for this machine's own devices. It fails once told to.
  const helper = join(dirname(keyFile), 'helper');
  writeFileSync(helper, `#!/bin/sh\nwhile [ -e ${helper} ]; do sleep 0.05; done\n`, { mode: 0o755 });
  vi.stubEnv('SSH_SK_HELPER', helper);
  const testing = tested(await add({ login: 'key', keyFile }));
  expect(await app.nextPrompt()).toMatchObject({ title: 'Touch your security key' });
  rmSync(helper);
  expect((await testing).message).toContain('plug that in');
  expect((await app.state()).prompts).toEqual([]);
});

test.each(['', 'off'])('one code serves many commands, with sharing "%s"', async (sharing) => {
  vi.stubEnv('GATEHOUSE_SSH_SHARING', sharing);
  await reconfigure('KbdInteractiveAuthentication yes');
  const file = `${server.home}/.google_authenticator`;
  const pam =
    'auth required pam_google_authenticator.so\\nauth required pam_unix.so\\naccount required pam_unix.so';
  await server.run(`rm -f ${file}; printf '%s\\n' JBSWY3DPEHPK3PXP '" TOTP_AUTH' 11112222 > ${file}
chown deploy ${file}; chmod 400 ${file}; cp -n /etc/pam.d/sshd /root; printf '${pam}\\n' > /etc/pam.d/sshd`);
  onTestFinished(async () => void (await server.run('cp /root/sshd /etc/pam.d')));
  const serverId = await add({ sshClient: 'system' });
  const testing = tested(serverId);
  // The code is asked for first, and the stored password is kept for its own question.
  expect((await app.nextPrompt()).login?.label).toBe('Verification code:');
  await answer('11112222');
  expect(await testing).toMatchObject({ ok: true });
  await app.owner('setLetIn', { serverId, on: true });
  const assistant = await app.connect();
  await assistant.acceptRules();
  for (const [command, sudo] of [
    ['echo $$ > one'],
    ['cat one | wc -l'],
    ['touch /root/two', true],
    ['rm one'],
  ])
    expect((await assistant.call('remote_exec', { command, sudo, wait_s: 20 })).headers.exit_code).toBe('0');
  await app.owner('setLetIn', { serverId, on: false });
});

test("Windows' askpass program passes a question out and one line back", () => {
  const { stdout, stderr } = spawnSync(
    inject('nodePath'),
    [inject('bridgePath'), '--help "%PATH%" & code:'],
    {
      env: { GATEHOUSE_ASKPASS: 'mark' },
      input: 'sésame\nnot this',
      encoding: 'utf8',
    },
  );
  expect({ stdout, stderr }).toEqual({ stdout: 'sésame\n', stderr: 'mark ask --help "%PATH%" & code:mark' });
});

test.each(['', 'off'])('ssh ends when the app is killed, with sharing "%s"', async (sharing) => {
  vi.stubEnv('GATEHOUSE_SSH_SHARING', sharing);
  vi.stubEnv('GATEHOUSE_TEST_SSH', 'system');
  await reconfigure();
  const killable = await during(killableGatehouse(server));
  const engine = await killable.start();
  await killable.call('remote_exec', { command: 'sleep 60', wait_s: 0.5 });
  const children = readFileSync(`/proc/${engine.pid}/task/${engine.pid}/children`, 'utf8').trim();
  const running = () =>
    spawnSync('ps', ['-o', 'stat=,comm=', '-p', children], { encoding: 'utf8' }).stdout.match(
      /^[^Z].* ssh$/gm,
    );
  expect(running()).not.toBeNull();
  await engine.kill();
  await expect.poll(running).toBeNull();
});

test.each(['', 'off'])(
  'a command whose ssh ends has no known outcome, with sharing "%s"',
  async (sharing) => {
    vi.stubEnv('GATEHOUSE_SSH_SHARING', sharing);
    await reconfigure();
    const { path } = remoteFolder(server);
    const pids = join(scratchFolder(), 'pids');
    standIn(`[ "$1" = -V ] || echo $$ >> ${pids}; exec /usr/bin/ssh "$@"`);
    const serverId = await add({ sshClient: 'system' });
    await app.owner('setLetIn', { serverId, on: true });
    const assistant = await app.connect();
    await assistant.acceptRules();
    const running = assistant.call('remote_exec', { command: `touch ${path}/begun; sleep 30` });
    await expect.poll(() => existsSync(`${path}/begun`)).toBe(true);
    // On this signal, ssh exits with 255.
    spawnSync('kill', readFileSync(pids, 'utf8').trim().split('\n'));
    const { headers } = await running;
    expect([headers.status, headers.exit_code]).toEqual(['outcome_unknown', undefined]);
    await app.owner('setLetIn', { serverId, on: false });
  },
);

test('a host certificate is trusted for its names, while it is valid and not revoked', async () => {
  const own = await during(startGatehouse());
  const knownHosts = join(own.homeFolder, '.ssh', 'known_hosts');
  mkdirSync(dirname(knownHosts));
  writeFileSync(knownHosts, `@cert-authority [127.0.0.*]:* ${authority.line}\r\n`);
  const form = formOf(server, { sshClient: 'automatic' });
  const { serverId } = await own.owner('saveServer', { serverId: null, form, password: server.password });
  const hostKey = join(dirname(server.configFile), 'host-keys', 'ed25519');
  async function withCertificate(signer: typeof authority, principals: string, ...options: string[]) {
    const file = signer.sign(hostKey, principals, '-h', ...options);
    await reconfigure(`HostCertificate ${file}`, `# ${readFileSync(file, 'utf8').slice(-200)}`);
    return (await own.owner('testConnection', { serverId })).message;
  }
  const before = passwordAttempts(server);
  expect(await withCertificate(authority, 'other.example')).toContain('was not made for 127.0.0.1');
  expect(await withCertificate(authority, '')).toContain('was not made for');
  expect(await withCertificate(authority, server.address, '-V', '20200101:20200202')).toContain(
    'expired on 2020-02',
  );
  expect(await withCertificate(makeAuthority(), server.address)).toContain(
    'no certificate of that authority',
  );
  expect(passwordAttempts(server)).toBe(before);
  // ssh hears of revoked keys too, since it would take any certificate of the authority.
  const [other, told] = [makeAuthority().line, `${knownHosts}.told`];
  appendFileSync(knownHosts, `@revoked * ${other}\n`);
  standIn(
    `for word; do case $word in UserKnown*) eval cp "\${word#*=}" ${told}; esac; done; exec /usr/bin/ssh "$@"`,
  );
  expect(await withCertificate(authority, server.address)).toContain('the server is known by a certificate');
  expect(readFileSync(told, 'utf8')).toContain(`@revoked * ${other.split(' ', 2).join(' ')}`);

  appendFileSync(knownHosts, `@revoked * ${authority.line}\n`);
  expect(await withCertificate(authority, server.address)).toContain('marks as revoked');
  expect(passwordAttempts(server)).toBe(before + 1);
});
