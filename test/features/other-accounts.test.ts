import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { letIn, type LetIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

describe.each([
  ['a root login', 'root', 'none'],
  ['passwordless sudo', 'deploy', 'nopasswd'],
  ['sudo with a password', 'deploy', 'password'],
] as const)('user, with %s', (_, login, sudo) => {
  let server: TestServer;
  let app: LetIn;
  const web = { user: 'www-data' };

  beforeAll(async () => {
    server = await startServer({ sudo });
    await server.run(`chmod 700 /root ${server.home}; mkdir /srv/site; chown www-data /srv/site`);
    app = await letIn(server, { user: login });
  });
  afterAll(() => app.stop().then(() => server.stop()));

  test('runs as an account that has no login shell, and only for that call', async () => {
    const script = 'id -un; id -nG; echo "$HOME $A"; cat > made; stat -c %U made';
    const result = await app.exec(script, { ...web, cwd: '/srv/site', env: { A: 'b' }, stdin: 'x' });
    expect(result.body).toBe('www-data\nwww-data\n/var/www b\nwww-data\n');
    expect((await app.call('remote_inspect', { command: 'id -un', ...web })).body).toBe('www-data\n');
    expect((await app.exec('id -un', { user: 'root' })).body).toBe('root\n');
    expect((await app.exec('id -un', { user: 'deploy' })).body).toBe('deploy\n');
    expect((await app.exec('id -un')).body).toBe(`${login}\n`);
  });

  test('an unknown account, or a folder that the account cannot enter, runs nothing', async () => {
    expect((await app.exec('id', { user: 'wwwdata' })).text).toMatch(/not_found[^]*no account "wwwdata"/);
    expect((await app.exec('id', { ...web, cwd: '/root' })).text).toMatch(/not_found[^]*cannot be entered/);
  });

  test("where the account cannot enter the login's home, a relative path fails and leads nowhere else", async () => {
    expect((await app.exec('ls -d /srv/site srv', web)).body).toMatch(/^\/srv\/site\n[^]*Permission denied/);
  });

  test('a job of that account is stopped, also a detached one', async () => {
    for (const detach of [false, true]) {
      const started = await app.exec('id -un; sleep 321', { ...web, detach, wait_s: 0 });
      const { job } = started.headers;
      const read = await app.call('job_read', { job, until: 'www-data' });
      expect(started.text + read.text).toMatch(/^www-data$/m);
      expect((await app.call('job_cancel', { job })).headers.status).toBe('cancelled');
      expect(server.processes()).not.toContain('sleep 321');
    }
  });
});
