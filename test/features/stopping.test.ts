import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { during, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { startRelay } from '../support/relay.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
});
afterAll(() => server.stop());

/** A script whose child sleeps. The number of seconds tells the child from those of other tests. */
function sleeper(seconds: number, on = server) {
  const script = remoteFolder(on).put('backup.sh', `#!/bin/sh\nsleep ${seconds} &\nwait\n`, 0o755);
  const runs = () => on.processes().includes(`sleep ${seconds}`);
  return { script, runs, begun: () => expect.poll(runs).toBe(true) };
}

describe('Stop everything', () => {
  test.each([
    ['a command', 401, {}],
    ['a detached command', 402, { detach: true }],
  ])('ends what %s started as root through a sudo of its own', async (_, seconds, more) => {
    const app = await during(letIn(server));
    const { script, runs, begun } = sleeper(seconds);
    await app.exec(`sudo ${script}`, { wait_s: 0, ...more });
    await begun();
    expect(await app.owner('stopEverything', {})).toEqual({ ok: true, message: 'The job has ended.' });
    expect(runs()).toBe(false);
    expect((await app.state()).leftovers).toEqual([]);
  });

  test.each([
    ['a command', 417, {}],
    ['a detached command', 418, { detach: true }],
  ])('ends a daemon that %s started through a sudo of its own', async (_, seconds, more) => {
    const app = await during(letIn(server));
    const { script, runs, begun } = sleeper(seconds);
    await app.exec(`sudo setsid -f ${script} >/dev/null 2>&1; sleep 400`, { wait_s: 0, ...more });
    await begun();
    expect(await app.owner('stopEverything', {})).toEqual({ ok: true, message: 'The job has ended.' });
    expect(runs()).toBe(false);
  });

  test("ends root's children of an assistant's terminal", async () => {
    const app = await during(letIn(server));
    const { script, runs, begun } = sleeper(403);
    const { terminal } = (await app.approving(app.call('terminal_open'))).headers;
    await app.call('terminal_send', { terminal, text: `sudo nohup ${script} >/dev/null`, wait_s: 0 });
    await begun();
    expect(await app.owner('stopEverything', {})).toMatchObject({ ok: true });
    expect(runs()).toBe(false);
  });

  test('lists what it may not end, through a restart, and ends it once it may', async () => {
    const strict = await during(startServer({ sudo: 'none' }));
    const app = await during(letIn(strict));
    const script = remoteFolder(strict).put('backup.sh', "#!/bin/sh\ntrap '' TERM HUP\nsleep 404\n", 0o755);
    await strict.run(`echo 'deploy ALL=(root) NOPASSWD: ${script}' >/etc/sudoers.d/backup`);
    const { job } = (await app.exec(`sudo ${script}`, { wait_s: 0 })).headers;
    await expect.poll(strict.processes).toContain('sleep 404');
    const stopping = app.owner('stopEverything', {});
    expect(await stopping).toMatchObject({ ok: false, message: expect.stringContaining(script) });
    await app.stop();

    const next = await during(startGatehouse({ dataFolder: app.dataFolder, desktop: app.desktop }));
    expect((await next.state()).leftovers).toMatchObject([{ job, why: expect.stringContaining('sleep') }]);
    await strict.run(`echo 'deploy ALL=(ALL) ALL' >/etc/sudoers.d/all`);
    expect(await next.owner('stopJob', { job })).toMatchObject({ ok: true });
    expect(strict.processes()).not.toContain('sleep 404');
    expect((await next.state()).leftovers).toEqual([]);
  });

  test.each([
    ['Stop everything', 405, ''],
    ['Stop everything', 406, 'sudo'],
    ['job_cancel', 407, 'sudo'],
  ])('%s ends a command whose connection dropped (%s %s)', async (how, seconds, sudo) => {
    const relay = await during(startRelay(server.port));
    const app = await during(letIn(server, { port: relay.port }));
    const { script, runs, begun } = sleeper(seconds);
    const { job } = (await app.exec(`echo on; ${sudo} ${script}`, { wait_s: 0 })).headers;
    await app.call('job_read', { job, until: 'on' });
    await begun();
    relay.cut();
    expect((await app.call('job_read', { job })).headers.status).toBe('outcome_unknown');
    expect((await app.state()).leftovers).toMatchObject([{ job, serverName: 'shop' }]);
    expect(runs()).toBe(true);

    if (how === 'job_cancel')
      expect((await app.call('job_cancel', { job })).headers.cancel).toContain('none of its processes');
    else expect(await app.owner('stopEverything', {})).toEqual({ ok: true, message: 'The job has ended.' });
    expect(runs()).toBe(false);
    expect((await app.state()).leftovers).toEqual([]);
  });

  test('ends a command that was running when the app quit, and says so while the server is out of reach', async () => {
    const relay = await during(startRelay(server.port));
    const app = await during(letIn(server, { port: relay.port }));
    const { script, runs, begun } = sleeper(408);
    const { job } = (await app.exec(`echo on; ${script}`, { wait_s: 0 })).headers;
    await app.call('job_read', { job, until: 'on' });
    await begun();
    await app.stop();

    const next = await during(startGatehouse({ dataFolder: app.dataFolder, desktop: app.desktop }));
    relay.cutNextHandshake();
    expect(await next.owner('stopEverything', {})).toMatchObject({ ok: false });
    expect((await next.state()).leftovers).toMatchObject([
      { job, why: expect.stringContaining('could not check') },
    ]);
    expect(await next.owner('stopEverything', {})).toMatchObject({ ok: true });
    expect(runs()).toBe(false);
  });

  test.each([
    ['nohup', 409, {}],
    ['setsid', 410, { sudo: true }],
    ['sudo', 411, {}],
    ['nohup', 412, { detach: true }],
  ])(
    'names what was left in the background by %s, and leaves it to the owner (%s)',
    async (how, seconds, more) => {
      const app = await during(letIn(server));
      const { script, runs, begun } = sleeper(seconds);
      const { job, exit_code } = (await app.exec(`${how} ${script} >/dev/null 2>&1 & exit 3`, more)).headers;
      await begun();
      expect([exit_code, (await app.state()).leftovers]).toEqual(['3', []]);

      expect(await app.owner('stopEverything', {})).toMatchObject({
        ok: false,
        message: expect.stringContaining(script),
      });
      expect((await app.state()).leftovers).toMatchObject([
        { job, why: expect.stringContaining('background') },
      ]);
      expect(runs()).toBe(true);
      expect(await app.owner('stopJob', { job })).toMatchObject({ ok: true });
      expect(runs()).toBe(false);
    },
  );

  test('does not name background work that has ended, or that the owner chose to leave', async () => {
    const app = await during(letIn(server));
    const pid = (await app.exec('sleep 413 >/dev/null 2>&1 & echo $!')).body;
    const { job } = (await app.exec('sleep 414 >/dev/null 2>&1 &')).headers;
    await server.run(`kill ${pid}`);
    await app.owner('stopEverything', {});
    expect((await app.state()).leftovers).toMatchObject([{ job }]);
    await app.owner('dismissLeftover', { job });
    expect(await app.owner('stopEverything', {})).toEqual({ ok: true, message: 'Nothing was running.' });
    expect(server.processes()).toContain('sleep 414');
  });
});

test("the stop of another account's detached job is not taken for a full disk", async () => {
  const app = await during(letIn(server));
  const more = { user: 'nobody', cwd: '/', detach: true, wait_s: 0 };
  const { job } = (await app.exec('echo on; sleep 419', more)).headers;
  await expect.poll(server.processes).toContain('sleep 419');
  const { headers, body } = await app.call('job_cancel', { job });
  expect([headers.status, body.trim()]).toEqual(['cancelled', 'on']);
});

describe("a client's time limit", () => {
  test('leaves the change running, and a repeated call joins it', async () => {
    const app = await during(letIn(server));
    const { path } = remoteFolder(server);
    const command = `echo x >>${path}/runs; until [ -e ${path}/go ]; do sleep 0.05; done; touch ${path}/end`;
    const impatient = new AbortController();
    const call = app.call('remote_exec', { command }, { signal: impatient.signal });
    await expect.poll(() => existsSync(`${path}/runs`)).toBe(true);
    impatient.abort(new Error('MCP error -32001: Request timed out'));
    await expect(call).rejects.toThrow();
    // A busy engine reads all that the bridge has sent in one go.
    execFileSync('sleep', ['0.5']);
    expect((await app.call('remote_status')).body).toMatch(/open jobs:\n.*running/);

    await server.run(`touch ${path}/go`);
    await expect.poll(() => existsSync(`${path}/end`)).toBe(true);
    expect((await app.exec(command)).headers).toMatchObject({ exit_code: '0', joined: expect.any(String) });
    expect(readFileSync(`${path}/runs`, 'utf8')).toBe('x\n');
  });

  test("differs from the user's own cancel, which ends the command", async () => {
    const app = await during(letIn(server));
    const { script, runs, begun } = sleeper(415);
    const escape = new AbortController();
    const call = app.call('remote_exec', { command: script }, { signal: escape.signal });
    await begun();
    escape.abort();
    await expect(call).rejects.toThrow();
    await expect.poll(runs).toBe(false);
  });
});

test('at Look only the assistant can end an inspection, but not a change', async () => {
  const app = await during(letIn(server));
  const { script, runs, begun } = sleeper(416);
  const { job } = (await app.exec(script, { wait_s: 0 })).headers;
  await begun();
  await app.owner('setAccess', { serverId: app.serverId, level: 'look_only', timeLimitMinutes: null });
  expect((await app.call('job_cancel', { job })).headers.refused).toBe('look_only');
  expect(runs()).toBe(true);

  const following = await app.call('remote_inspect', { command: `tail -f ${script}`, wait_s: 0 });
  await app.call('job_read', { job: following.headers.job, until: 'wait' });
  expect((await app.call('job_cancel', { job: following.headers.job })).headers.status).toBe('cancelled');
  await app.owner('stopEverything', {});
});
