import { describe, expect, test } from 'vitest';
import { during, formOf, letIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

const asRoot = { sudo: true };

describe.each(['password', 'nopasswd', 'requiretty'] as const)('sudo (%s)', (sudo) => {
  test('runs the whole script as root, and the password goes nowhere else', async () => {
    const server = await during(startServer({ sudo }));
    const app = await during(letIn(server));
    expect((await app.exec('id -un && id -un; echo e >&2; cat', asRoot)).body).toBe(
      'root\nroot\n--- stderr ---\ne\n',
    );
    expect((await app.exec('cat', { ...asRoot, stdin: 'mine\r\n' })).body).toMatch(/^mine\r?\n$/);
    expect(
      (await app.call('remote_inspect', { command: 'ls -d /root/.', ...asRoot })).headers.exit_code,
    ).toBe('0');
    expect((await app.exec('id -un')).body).toBe('deploy\n');
    expect((await app.exec('id -un', { ...asRoot, detach: true })).body).toBe('root\n');

    const { job } = (await app.exec('echo up; sleep 320', { ...asRoot, wait_s: 0 })).headers;
    await app.call('job_read', { job, until: 'up' });
    const everything = await server.run('cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ 2>/dev/null');
    expect(everything.stdout).toContain('GATEHOUSE_JOB');
    expect(everything.stdout + server.log()).not.toContain(server.password);
    expect((await app.call('job_cancel', { job })).headers.status).toBe('cancelled');
    expect(server.processes()).not.toContain('sleep 320');
  });
});

/** Counts the passwords that sudo is given, through a PAM hook. */
async function countingAttempts(server: TestServer) {
  await server.run(`printf '#!/bin/sh\\n[ -n "$(tr -d "\\\\\\\\0")" ] && echo try >> /run/tries\\nexit 0\\n' > /run/count; chmod +x /run/count
sed -i '1i auth optional pam_exec.so seteuid expose_authtok /run/count' /etc/pam.d/sudo`);
  return async () => (await server.run('cat /run/tries')).stdout.split('try').length - 1;
}

test('a wrong sudo password is tried once, and then the owner is asked', async () => {
  const server = await during(startServer());
  const app = await during(letIn(server));
  const attempts = await countingAttempts(server);
  await app.owner('saveServer', {
    serverId: app.serverId,
    form: formOf(server),
    sudoPassword: 'not-the-one',
  });
  for (const result of await Promise.all([app.exec('id', asRoot), app.exec('id -u', asRoot)])) {
    expect(result.text).toMatch(/sudo_failed[^]*did not accept/);
  }
  expect(await attempts()).toBe(1);

  const call = app.exec('id -un', asRoot);
  await app.owner('answerPrompt', {
    id: (await app.nextPrompt()).id,
    value: server.password,
    remember: true,
  });
  expect((await call).body).toBe('root\n');
  await expect.poll(() => Object.values(app.desktop.stored.keychain)).not.toContain('not-the-one');
});

test('a password that stops working is tried once, however many calls run', async () => {
  const server = await during(startServer());
  const app = await during(letIn(server));
  await app.exec('true', asRoot);
  const attempts = await countingAttempts(server);
  await server.run('usermod -L deploy');
  // A call that arrives after the failure would rightly ask the owner, so sudo's verdict waits for all three.
  await server.run(`echo 'until [ -e /run/go ]; do sleep 0.05; done' > /run/wait
sed -i '1a auth optional pam_exec.so /bin/sh /run/wait' /etc/pam.d/sudo`);
  const started = await Promise.all(
    [1, 2, 3].map((index) => app.exec(`true ${index}`, { ...asRoot, wait_s: 1 })),
  );
  await server.run('touch /run/go');
  const results = await Promise.all(started.map(({ headers: { job } }) => app.call('job_read', { job })));
  expect(results.map((result) => result.headers.refused)).toEqual(Array(3).fill('sudo_failed'));
  expect(await attempts()).toBe(1);
});

test('with a key login the owner is asked, and may decline or keep it out of the keychain', async () => {
  const server = await during(startServer());
  const app = await during(letIn(server, { login: 'key', keyFile: server.keyFile }));
  const declined = app.exec('id -un', asRoot);
  await app.owner('answerPrompt', { id: (await app.nextPrompt()).id, value: null, remember: false });
  expect((await declined).headers.refused).toBe('sudo_failed');

  const { job } = (await app.exec('cat /run/kept', { ...asRoot, wait_s: 0 })).headers;
  const { id } = await app.nextPrompt();
  expect((await app.call('job_read', { job, wait_s: 0 })).headers.status).toBe('awaiting_owner');
  await server.run(`echo 'it is ${server.password}' > /run/kept`);
  await app.owner('answerPrompt', { id, value: server.password, remember: false });
  expect((await app.call('job_read', { job })).body).toBe('it is [masked:password]\n');
  expect((await app.exec('id -un', asRoot)).body).toBe('root\n');
  expect(app.desktop.credentials()).toEqual([]);
});

test('an inline sudo gets a hint, and gains nothing from an earlier one', async () => {
  const app = await during(letIn(await during(startServer())));
  await app.exec('true', asRoot);
  expect((await app.exec('sudo id', { detach: true })).headers.note).toContain('sudo: true');
  expect((await app.exec('sudo -E id')).headers).toMatchObject({
    exit_code: '1',
    note: expect.stringContaining('sudo: true'),
  });
});

test('an account that may not use sudo is told so', async () => {
  const app = await during(letIn(await during(startServer({ sudo: 'none' }))));
  expect((await app.exec('id', asRoot)).text).toMatch(/sudo_failed[^]*sudoers/);
});

describe.each(['password', 'requiretty'] as const)('with pam_faillock (%s)', (sudo) => {
  test('a typo counts once, and declining and stopping do not count', async () => {
    const server = await during(startServer({ sudo }));
    await server.run(`cat > /etc/pam.d/sudo <<END
auth required pam_faillock.so preauth nodelay
auth sufficient pam_unix.so nodelay
auth [default=die] pam_faillock.so authfail nodelay
account required pam_faillock.so
account required pam_unix.so
session required pam_unix.so
END`);
    const app = await during(letIn(server, { login: 'key', keyFile: server.keyFile }));
    const failures = async () => {
      await expect.poll(() => server.processes().filter((line) => line.startsWith('sudo '))).toEqual([]);
      return (await server.run('faillock --user deploy')).stdout.match(/ V$/gm)?.length ?? 0;
    };
    const answering = async (value: string | null) => {
      const call = app.exec('id -un', asRoot);
      await app.owner('answerPrompt', { id: (await app.nextPrompt()).id, value, remember: false });
      return call;
    };

    expect((await answering(null)).headers.refused).toBe('sudo_failed');
    const { job } = (await app.exec('id', { ...asRoot, wait_s: 0 })).headers;
    await app.nextPrompt();
    await app.call('job_cancel', { job });
    expect(await failures()).toBe(0);

    expect((await answering('first-typo')).text).toContain('did not accept');
    expect(await failures()).toBe(1);
    await app.owner('testConnection', { serverId: app.serverId });
    await answering('second-typo');
    expect(await failures()).toBe(2);

    expect((await answering(server.password)).body).toBe('root\n');
  });
});
