import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import ssh2 from 'ssh2';
import { describe, expect, it, onTestFinished } from 'vitest';
import { firstLine } from '../support/child.ts';
import { startServer } from '../support/sshd.ts';

async function serverWith(options?) {
  const server = await startServer(options);
  onTestFinished(() => server.stop());
  return server;
}

async function logIn(server, login = {}) {
  const client = new ssh2.Client();
  onTestFinished(() => void client.destroy());
  client.on('error', () => {});
  const { address: host, port, user: username, password } = server;
  await once(client.connect({ host, port, username, password, ...login }), 'ready');
  return client;
}

async function exec(client, command, { input = '' } = {}) {
  const channel = await promisify(client.exec).call(client, command);
  channel.end(input);
  const [stdout, stderr] = await Promise.all([text(channel), text(channel.stderr)]);
  return { stdout, stderr };
}

const printed = async (...call: Parameters<typeof exec>) => (await exec(...call)).stdout.trim();
const openSftp = (client) => promisify(client.sftp).call(client);

async function shownKey(server) {
  let shown;
  await logIn(server, { hostVerifier: (key) => Boolean((shown = key.toString('base64'))) });
  return shown;
}

function listens(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

describe('a test server', () => {
  it('lets the user in by password or key, and root by password', async () => {
    const server = await serverWith();
    const byKey = await logIn(server, { password: undefined, privateKey: readFileSync(server.keyFile) });
    const asRoot = await logIn(server, { username: 'root', password: server.rootPassword });
    expect(await printed(await logIn(server), 'id -un; pwd')).toBe(`${server.user}\n${server.home}`);
    expect(await printed(byKey, 'id -u')).toBe(String(server.uid));
    expect(await printed(asRoot, 'id -un')).toBe('root');
    await expect(openSftp(byKey)).resolves.toBeDefined();
  });

  it('logs each wrong password', async () => {
    const server = await serverWith();
    await expect(logIn(server, { password: 'wrong' })).rejects.toThrow(/authentication/);
    await expect.poll(() => server.log().match(/Failed password/g)).toHaveLength(1);
  });

  it('shares the home folder and keeps the system folders to itself', async () => {
    const server = await serverWith();
    const marks = ['/etc', '/root', '/usr/bin', '/var/log', '/run', '/home'].map(
      (top) => `${top}/m${server.port}`,
    );
    expect(await server.run(`touch ${marks.join(' ')}; echo hi > ${server.home}/note`)).toMatchObject({
      code: 0,
    });
    expect(marks.filter((mark) => existsSync(mark))).toEqual([]);
    expect(marks.filter((mark) => existsSync(server.inside(mark)))).toEqual(marks);
    expect(readFileSync(join(server.home, 'note'), 'utf8')).toBe('hi\n');
    expect(readFileSync('/etc/passwd', 'utf8')).not.toContain(server.home);
  });

  it('lists its processes and reaps orphans', async () => {
    const server = await serverWith();
    const { stdout: pid } = await server.run('sleep 600 >/dev/null 2>&1 & echo $!');
    await expect.poll(() => server.processes()).toContain('sleep 600');
    await server.run(`kill ${pid}`);
    await expect.poll(() => server.processes().join('\n')).not.toContain('sleep');
  });

  it('ends when the process that started it is killed', async () => {
    const fixture = JSON.stringify(join(import.meta.dirname, '../support/sshd.ts'));
    const program = `import(${fixture}).then((m) => m.startServer()).then((s) => console.log(String(s.port)))`;
    const child = spawn(process.execPath, ['-e', program]);
    const port = Number(await firstLine(child, 'The server'));
    expect(await listens(port)).toBe(true);
    child.kill('SIGKILL');
    await expect.poll(() => listens(port)).toBe(false);
  });

  it.each(['bash', 'zsh', 'fish', 'busybox'])('greets on both streams under %s', async (shell) => {
    const client = await logIn(await serverWith({ shell, greeting: 'Welcome' }));
    expect(await exec(client, 'echo hi')).toEqual({ stdout: 'Welcome\nhi\n', stderr: 'Welcome\n' });
    expect(await printed(client, `sh -c 'readlink /proc/$PPID/exe'; true`)).toContain(shell);
  });

  it('can be Dropbear with BusyBox alone and no SFTP', async () => {
    const server = await serverWith({ daemon: 'dropbear', shell: 'busybox', sudo: 'nopasswd' });
    const client = await logIn(server);
    expect(await printed(client, 'command -v bash perl; readlink -f /bin/tar')).toBe('/usr/bin/busybox');
    expect(await printed(client, 'sudo id -un')).toBe('root');
    expect(server.hostKeys[0]).toContain(await shownKey(server));
    await expect(openSftp(client)).rejects.toThrow();
  });

  it.each(['bash', 'busybox'])('can lack SFTP and chosen programs under %s', async (shell) => {
    const client = await logIn(await serverWith({ shell, sftp: false, hide: ['tar'] }));
    expect(await printed(client, 'command -v tar || echo absent')).toBe('absent');
    await expect(openSftp(client)).rejects.toThrow();
  });

  it.each([
    ['password', /^root$/],
    ['requiretty', /must have a tty/],
    ['none', /not in the sudoers/],
  ])('follows the sudo rule "%s"', async (sudo, answer) => {
    const server = await serverWith({ sudo });
    const client = await logIn(server);
    expect(await printed(client, 'sudo -n id -un')).toBe('');
    expect(await printed(client, `sudo -S -p '' id -un 2>&1`, { input: `${server.password}\n` })).toMatch(
      answer,
    );
  });

  it('prefers the given configuration, Match blocks included', async () => {
    const server = await serverWith({
      config: 'PermitRootLogin no\nMatch User deploy\n  ForceCommand echo forced',
    });
    await expect(logIn(server, { username: 'root', password: server.rootPassword })).rejects.toThrow();
    expect(await printed(await logIn(server), 'id')).toBe('forced');
  });

  it('says why a bad configuration does not start', async () => {
    await expect(startServer({ config: 'NoSuchOption 1' })).rejects.toThrow(/NoSuchOption/);
  });

  it('reads its configuration again on SIGHUP', async () => {
    const server = await serverWith();
    writeFileSync(server.configFile, `DenyUsers ${server.user}\n`, { flag: 'a' });
    await server.run(`kill -HUP $(cat ${server.pidFile})`);
    await expect.poll(() => server.log().match(/Server listening/g)).toHaveLength(2);
    await expect(logIn(server)).rejects.toThrow(/authentication/);
  });

  it.each(['openssh', 'dropbear'])(
    'restarts %s with the same keys, more keys or new ones',
    async (daemon) => {
      const server = await serverWith({ daemon });
      const [first] = server.hostKeys;
      const client = await logIn(server);
      const dropped = new Promise((resolve) => client.once('close', resolve));
      await server.restart({ hostKeyTypes: ['ed25519', 'ecdsa', 'rsa'] });
      await dropped;
      expect(server.hostKeys).toEqual([
        first,
        expect.stringMatching(/^ecdsa/),
        expect.stringMatching(/^ssh-rsa/),
      ]);
      await server.restart({ newHostKey: true, hostKeyTypes: ['ed25519'] });
      expect(server.hostKeys).toEqual([`ssh-ed25519 ${await shownKey(server)}`]);
      expect(server.hostKeys).not.toContain(first);
    },
  );

  it.each(['bash', 'busybox'])('has a small disk that fills under %s', async (shell) => {
    const server = await serverWith({ shell });
    const disk = await server.smallDisk(65_536);
    const { stderr } = await exec(await logIn(server), `dd if=/dev/zero of=${disk}/big bs=1024 count=100`);
    expect(stderr).toContain('No space left');
    expect(readFileSync(server.inside(`${disk}/big`))).toHaveLength(65_536);
  });
});
