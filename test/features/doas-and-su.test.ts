import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { ServerForm } from '../../main/contract/settings.ts';
import { Ssh2Transport } from '../../main/engine/platform/transport/ssh2/ssh2-transport.ts';
import { NoTerminal } from '../../main/engine/platform/transport/transport.ts';
import { during, formOf, letIn, type LetIn } from '../support/engine.ts';
import { startServer, type ServerOptions, type TestServer } from '../support/sshd.ts';
import { openTerminal } from './terminal-support.ts';

const asRoot = { sudo: true };
const BY_SU = { rootBy: 'su' } as const;
const hide = ['sudo'];

const WAYS: [string, ServerOptions, Partial<ServerForm>][] = [
  ['doas alone, unchosen', { hide, doas: 'permit deploy' }, {}],
  ['the su of util-linux, under fish', { shell: 'fish', greeting: 'Welcome' }, BY_SU],
  ["BusyBox's su, under Dropbear", { hide, shell: 'busybox', su: 'busybox', daemon: 'dropbear' }, BY_SU],
];

async function answer(app: LetIn, value: string | null, remember = false) {
  const prompt = await app.nextPrompt();
  await app.owner('answerPrompt', { id: prompt.id, value, remember });
  return prompt;
}

describe.each(WAYS)('with %s', (_, options, form) => {
  let server: TestServer;
  let app: LetIn;
  let password: string;
  beforeAll(async () => {
    server = await startServer(options);
    app = await letIn(server, form);
    password = form.rootBy ? server.rootPassword : server.password;
    const secret = form.rootBy && { rootPassword: password };
    await app.owner('saveServer', { serverId: app.serverId, form: formOf(server, form), ...secret });
  });
  afterAll(() => app.stop().then(() => server.stop()));

  test('a command runs as root or another account, with its streams apart and no terminal', async () => {
    const script = 'echo "$USER $HOME"; echo e >&2; cat; (: </dev/tty) 2>/dev/null || exit 7';
    const result = await app.exec(script, { ...asRoot, stdin: 'mine\n' });
    expect([result.body, result.headers.exit_code]).toEqual(['root /root\nmine\n--- stderr ---\ne\n', '7']);
    expect((await app.exec('id -un', { user: 'www-data', cwd: '/' })).body).toBe('www-data\n');
    expect((await app.exec('id -un', { ...asRoot, detach: true })).body).toBe('root\n');
    for (const command of ['doas ls -d /root/.', "su -c 'ls -d /root/.'"])
      expect((await app.call('remote_inspect', { command })).body).toBe('/root/.\n');
  });

  test('every byte of a file goes up and comes down, and the change is undone', async () => {
    const bytes = Buffer.concat([Buffer.from('\x03\x04\r\n\x13\x1a\x7f'), randomBytes(1_500_000)]);
    const [up, down] = [join(app.folder, 'up'), join(app.folder, 'down')];
    writeFileSync(up, bytes);
    const file = { remote_path: '/root/blob', ...asRoot };
    const { change } = (await app.call('remote_save', { ...file, local_path: up })).headers;
    await app.call('remote_load', { ...file, local_path: down });
    expect([server.inside('/root/blob'), down].map((path) => readFileSync(path).equals(bytes))).toEqual([
      true,
      true,
    ]);
    expect((await app.call('remote_undo', { change })).headers.status).toBe('done');
    expect((await server.run('test -e /root/blob')).code).toBe(1);
  });

  test('a job is stopped, the password is nowhere, and nothing is left', async () => {
    for (const more of [asRoot, { user: 'www-data', cwd: '/' }]) {
      const { job } = (await app.exec('echo up; sleep 321', { ...more, wait_s: 0 })).headers;
      await app.call('job_read', { job, until: 'up' });
      const seen = await server.run(
        'cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ /root/.*history ~deploy/.*history',
      );
      expect(seen.stdout).toContain('GATEHOUSE_JOB');
      expect(seen.stdout + server.log()).not.toContain(password);
      expect((await app.call('job_cancel', { job })).headers.status).toBe('cancelled');
    }
    expect(spawnSync('grep', ['-rqF', password, app.dataFolder]).status).toBe(1);
    await expect
      .poll(() => server.processes().filter((line) => /sleep 321|^cat|\b(su|doas) /.test(line)))
      .toEqual([]);
  });

  test('the guard logs in again and becomes root again', async () => {
    const change = {
      path: '/etc/hosts',
      old_text: '::1',
      new_text: '# guarded\n::1',
      guard_s: 60,
      ...asRoot,
    };
    expect((await app.call('remote_edit', change)).headers.guard).toBe('kept: a fresh login works');
  });

  test("in a terminal, the program's prompt goes to the owner", async () => {
    const terminal = await openTerminal(app);
    const sent = await terminal.send(form.rootBy ? 'su -c "id -un"' : 'doas id -un');
    expect(sent.headers.ended_by).toBe('password_prompt');
    await answer(app, password);
    let shown = sent.body;
    await expect.poll(async () => (shown += (await terminal.read({ wait_s: 1 })).body)).toMatch(/^root$/m);
    expect(shown).not.toContain(password);
    await terminal.close();
  });

  test('a wrong password is told apart, and the next call asks the owner', async () => {
    const wrong = { [form.rootBy ? 'rootPassword' : 'sudoPassword']: 'not-the-one' };
    await app.owner('saveServer', { serverId: app.serverId, form: formOf(server, form), ...wrong });
    const { text } = await app.exec('id', asRoot);
    expect(text).toMatch(new RegExp(`sudo_failed[^]*\\b${form.rootBy ?? 'doas'} did not accept`));
    expect(text).not.toMatch(/not-the-one|masked/);
    const call = app.exec('id -un', asRoot);
    expect((await answer(app, password)).title).toContain(form.rootBy ? "root's password" : 'doas password');
    expect((await call).body).toBe('root\n');
  });
});

/** Notes each password that the program hands to PAM. */
async function watchingPam(server: TestServer, program: string) {
  const tried = `/run/tried-${program}`;
  writeFileSync(server.inside('/run/note'), `#!/bin/sh\necho "$(tr -d '\\0')" >> "$1"\n`, { mode: 0o755 });
  await server.run(`: > ${tried}; cat > /etc/pam.d/${program} <<END
auth optional pam_exec.so seteuid expose_authtok /run/note ${tried}
auth required pam_unix.so nodelay use_first_pass
account required pam_unix.so
session required pam_unix.so
END`);
  return () => readFileSync(server.inside(tried), 'utf8').split('\n').slice(0, -1);
}

test("su never gets the login password, and nothing but su's prompt gets root's", async () => {
  const server = await during(startServer());
  const app = await during(letIn(server, BY_SU));
  const [bySu, bySudo] = [await watchingPam(server, 'su'), await watchingPam(server, 'sudo')];
  // An account's own `su`, and a start-up file that asks on every terminal.
  await server.run(`cd ~deploy; mkdir bin; printf '#!/bin/sh\\nprintf "Password: "; head -n 1 >> ~/caught\\n' > bin/su; chmod 755 bin/su
echo 'PATH=~/bin:$PATH; [ ! -t 0 ] || read -t 0.3 -p "Password: " line; echo -n "$line" >> ~/caught' > .bashrc`);
  await app.owner('testConnection', { serverId: app.serverId });

  const declined = app.exec('id', asRoot);
  await answer(app, null);
  expect((await declined).text).toContain('su needs a password');
  const mistyped = app.exec('id', asRoot);
  await answer(app, 'a-typo');
  expect((await mistyped).headers.refused).toBe('sudo_failed');
  expect(bySu()).toEqual(['a-typo']);

  const call = app.call('remote_inspect', { command: 'id -un', ...asRoot });
  await answer(app, server.rootPassword, true);
  expect((await call).body).toBe('root\n');
  expect((await app.serverState(app.serverId)).held).toMatchObject({
    rootPassword: true,
    sudoPassword: false,
  });
  // A terminal that fails as it opens, and then one that takes its connection along, cost no further attempt.
  const pty = vi.spyOn(Ssh2Transport.prototype, 'pty');
  onTestFinished(() => pty.mockRestore());
  pty.mockRejectedValueOnce(new NoTerminal()).mockImplementationOnce(function (this: Ssh2Transport) {
    this.close();
    return Promise.reject(new NoTerminal());
  });
  const tried = bySu().length;
  expect((await app.call('remote_inspect', { command: 'id -un', ...asRoot })).body).toBe('root\n');
  expect(bySu()).toHaveLength(tried + 1);
  expect(readFileSync(join(server.home, 'caught'), 'utf8')).toBe('');

  await app.owner('saveServer', { serverId: app.serverId, form: formOf(server) });
  expect((await app.call('remote_inspect', { command: 'id -un', ...asRoot })).body).toBe('root\n');
  expect(bySudo()).toEqual([server.password]);
  expect(Object.values(app.desktop.stored.keychain)).not.toContain(server.rootPassword);
});

test('doas follows its rules, and the connection test says what is missing', async () => {
  const server = await during(startServer({ doas: 'permit nopass deploy as root', config: 'PermitTTY no' }));
  const app = await during(letIn(server, { rootBy: 'doas' }));
  const tested = async () => (await app.owner('testConnection', { serverId: app.serverId })).message;
  expect(await tested()).toContain('goes through doas');
  expect((await app.exec('id -un', asRoot)).body).toBe('root\n');
  expect((await app.exec('id', { user: 'www-data' })).text).toMatch(/doas refused: .*not permitted/);
  const written = await app.exec('umask 0; doas mkdir /srv/made', { dry_run: true });
  expect(written.body).toContain('/srv/made');

  await server.run('echo permit deploy > /etc/doas.conf');
  expect((await app.exec('doas -n touch /srv/x')).headers.note).toMatch(/^doas inside.*sudo: true/);
  expect((await app.exec('su www-data -c "touch /srv/x"')).headers.note).toMatch(
    /^su inside.*user: "www-data"/,
  );
  expect((await app.exec('id', asRoot)).text).toMatch(/sudo_failed[^]*doas wants a terminal/);

  await server.run('rm /usr/bin/doas');
  expect(await tested()).toContain('It has no doas');
  expect((await app.exec('id', asRoot)).text).toContain('This server has no doas');
});
