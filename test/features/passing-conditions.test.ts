/** What was true of a server a moment ago is not held against it. */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { during, formOf, letIn, startGatehouse, type LetIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';
import { openTerminal, watch } from './terminal-support.ts';

let server: TestServer;
let app: LetIn;

beforeAll(async () => {
  server = await startServer({ sudo: 'none' });
  await server.run("echo '%admins ALL=(ALL:ALL) NOPASSWD: ALL' >> /etc/sudoers");
  app = await letIn(server, { login: 'key', keyFile: server.keyFile });
});
afterAll(() => app.stop().then(() => server.stop()));

const reconnect = () => app.owner('testConnection', { serverId: app.serverId });
const logins = () => server.log().match(/Accepted publickey/g)?.length ?? 0;

function startUpFile(text: string, name = '.bashrc') {
  const file = join(server.home, name);
  writeFileSync(file, `${text}\n`);
  const remove = () => rmSync(file, { force: true });
  onTestFinished(remove);
  return remove;
}

async function ownersTerminal() {
  const size = { cols: 100, rows: 24 };
  const { terminalId } = await app.owner('openTerminal', { serverId: app.serverId, size });
  const type = (data: string) => app.owner('typeInTerminal', { terminalId, data });
  return { ...(await watch(app, terminalId)), type };
}

test('a process limit is named, and the next call works once it has passed', async () => {
  const pass = startUpFile('ulimit -u 1');
  expect((await reconnect()).message).toContain('limit of processes');
  expect((await app.exec('id')).text).toMatch(/ssh_failed[^]*limit of processes/);
  pass();
  expect((await app.call('remote_inspect', { command: 'id -un' })).body).toBe('deploy\n');
});

test('a start-up file that was broken for a moment does not take the POSIX shell away', async () => {
  const mend = startUpFile('echo broken; exit 1');
  await reconnect();
  mend();
  expect((await app.exec('pwd', { cwd: '/etc' })).body).toBe('/etc\n');
});

test('a start-up file that runs tmux is not taken for a device without a POSIX shell', async () => {
  startUpFile('exec tmux');
  expect(await reconnect()).toMatchObject({ ok: false, message: expect.stringContaining('.bashrc') });
});

test("an expired password is named, changed in the owner's terminal, and then forgotten", async () => {
  await server.run(`echo 'password required pam_unix.so' | tee -a /etc/pam.d/sshd > /etc/pam.d/passwd
chage -d 0 deploy`);
  expect((await reconnect()).message).toContain('password has expired');
  expect((await app.exec('id')).text).toContain('password has expired');
  const terminal = await ownersTerminal();
  for (const [prompt, answer] of [
    ['Current password', server.password],
    ['New password', 'Walnut-fence-42'],
    ['Retype', 'Walnut-fence-42'],
  ] as const) {
    await terminal.shows(prompt);
    await terminal.type(`${answer}\r`);
  }
  await terminal.shows('updated successfully');
  expect((await app.exec('id -un')).body).toBe('deploy\n');
});

test('an expired password that the login itself asks about is tried again after its renewal', async () => {
  const config = ['KbdInteractiveAuthentication yes', 'PasswordAuthentication no'];
  const other = await during(startServer({ config }));
  const own = await during(letIn(other));
  await other.run("echo 'password required pam_unix.so' >> /etc/pam.d/sshd; chage -d 0 deploy");
  await own.owner('saveServer', { serverId: own.serverId, form: formOf(other) });
  expect((await own.exec('id')).text).toContain('has expired');
  await other.run('chage -d 19000 deploy');
  expect((await own.exec('id -un')).body).toBe('deploy\n');
});

test('a new group arrives with the next call, by one new login, while running work goes on', async () => {
  const go = join(server.home, 'go');
  const { job } = (await app.exec(`echo on; until [ -e ${go} ]; do sleep 0.05; done`, { wait_s: 0 })).headers;
  await app.call('job_read', { job, until: 'on' });
  const before = logins();
  await server.run('groupadd shop; usermod -aG shop deploy');
  const results = await Promise.all([1, 2, 3].map((index) => app.exec(`id -nG # ${index}`)));
  expect(results.map(({ body }) => body)).toEqual(Array(3).fill('deploy shop\n'));
  expect(logins()).toBe(before + 1);
  writeFileSync(go, '');
  expect((await app.call('job_read', { job })).headers.exit_code).toBe('0');

  await server.run('groupadd admins; usermod -G admins deploy');
  expect((await app.exec('id -un', { sudo: true })).body).toBe('root\n');
  expect(logins()).toBe(before + 2);
  expect((await app.exec('id -nG')).body).toBe('deploy admins\n');
});

test('a host key is probed once while the owner is asked about it', async () => {
  const own = await during(startGatehouse());
  const serverId = await own.addServer(server, { login: 'key', keyFile: server.keyFile });
  const connections = () => server.log().match(/Connection from /g)?.length ?? 0;
  const [before, loggedIn] = [connections(), logins()];
  await own.owner('setLetIn', { serverId, on: true });
  const assistant = await own.connect();
  await assistant.acceptRules();
  for (const command of ['id', 'pwd', 'date'])
    expect((await assistant.call('remote_inspect', { command })).headers.refused).toBe('host_key_unknown');
  expect([connections(), logins()]).toEqual([before + 1, loggedIn]);
  const { fingerprint } = (await own.serverState(serverId)).hostKeyQuestion!.presented;
  expect((await own.owner('trustHostKey', { serverId, fingerprint })).ok).toBe(true);
});

test.each(['exec zsh', '[ -t 1 ] && exec zsh', '[ ! -t 0 ] || read -p "Ticket? " ticket'])(
  'a terminal is refused with the place of the start-up line %s',
  async (line) => {
    startUpFile(`# exec fish\n${line}`);
    await reconnect();
    const refused = await app.approving(app.call('terminal_open', {}));
    expect(refused.text).toMatch(/unavailable[^]*line 2 of \S+\/\.bashrc/);
    expect((await app.exec('echo works')).body).toBe('works\n');
  },
);

test('with no locale on the server, ü is a letter in every terminal', async () => {
  await server.run('rm -f /etc/default/locale /etc/inputrc');
  await reconnect();
  const assistants = await openTerminal(app);
  await assistants.send('echo old');
  expect((await assistants.send('x=über; echo "$x ${#x}"')).body).toContain('\nüber 4\n');

  const owners = await ownersTerminal();
  await owners.shows('$ ');
  await owners.type('x=über; echo "$x ${#x}"\r');
  await owners.shows('über 4');
});
