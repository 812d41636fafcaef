import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { during, letIn, remoteFolder, startGatehouse, type LetIn } from '../support/engine.ts';
import { startRelay } from '../support/relay.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

/** A shell fragment that waits until the test says go. */
function latch() {
  const file = `${remoteFolder(server).path}/go`;
  return { wait: `until [ -e ${file} ]; do sleep 0.05; done`, go: () => server.run(`touch ${file}`) };
}

async function restart(app: LetIn) {
  await app.stop();
  const next = await during(startGatehouse({ dataFolder: app.dataFolder, desktop: app.desktop }));
  const assistant = await next.connect();
  async function open() {
    await next.owner('setLetIn', { serverId: app.serverId, on: true });
    await assistant.acceptRules();
  }
  return { ...next, call: assistant.call, open };
}

describe('reading jobs', () => {
  test('a long call reports progress, and its cursor gives only what is new', async () => {
    const app = await during(letIn(server));
    const { wait, go } = latch();
    const { job } = (await app.exec(`echo one; ${wait}; echo two`, { wait_s: 0 })).headers;
    const { cursor } = (await app.call('job_read', { job, until: 'one' })).headers;
    const progress: string[] = [];
    const rest = app.call(
      'job_read',
      { job, since: Number(cursor) },
      { onProgress: (message) => progress.push(message) },
    );
    await expect.poll(() => progress[0]).toContain(job);
    await go();
    expect(await rest).toMatchObject({ headers: { status: 'done', exit_code: '0' }, body: 'two\n' });
  });

  test('the one error in 200,000 lines is shown, and the rest can be searched, paged and compared', async () => {
    const app = await during(letIn(server));
    const log = (error: string) => `seq 200000 | sed 's/.*/request & served/; 123456s/.*/${error}/'`;
    const { headers, body } = await app.exec(log('ERROR disk quota exceeded'));
    expect(body).toMatch(/request 1 served[^]*ERROR disk quota exceeded[^]*request 200000 served/);
    expect(body).toContain('job_read');
    expect(body.length).toBeLessThan(17_000);
    const read = async (args: object) => (await app.call('job_read', { job: headers.job, ...args })).body;
    expect(await read({ pattern: 'quota', context: 1 })).toMatch(/123455 served\n.*quota.*\n.*123457 served/);
    expect(await read({ lines: '70000-70001' })).toMatch(/70000 served\n.*70001 served/);
    expect(await read({ lines: 1 })).toContain('200000 served');

    const [before, after] = [await app.exec('seq 5'), await app.exec('seq 5 | sed s/3/x/')];
    expect(
      (await app.call('job_read', { job: after.headers.job, compare_to: before.headers.job })).body,
    ).toContain('-3\n+x');
  });

  test('a flood keeps memory bounded, and the result has its head and true tail', async () => {
    const app = await during(letIn(server));
    let peak = 0;
    const before = process.memoryUsage.rss();
    const watch = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 50);
    const flood = "printf START; head -c 700000000 /dev/zero | tr '\\0' x; echo END";
    // No call waits longer than a client would, and a busy computer needs longer than that.
    let answer = await app.exec(flood);
    while (answer.headers.status === 'running')
      answer = await app.call('job_read', { job: answer.headers.job });
    clearInterval(watch);
    const { body, headers } = answer;
    expect(headers).toMatchObject({ status: 'done', exit_code: '0' });
    expect(body).toMatch(/^STARTx[^]*xEND\n/);
    expect(body.length).toBeLessThan(17_000);
    expect(peak - before).toBeLessThan(350e6);
    expect((await app.exec('yes >&2', { timeout_s: 0.5 })).headers.status).toBe('timed_out');
  }, 120_000);

  test("output is decoded by the server's setting, and a loss is stated", async () => {
    const command = "x=1; printf '\\317\\360\\350\\342\\345\\362'";
    expect((await (await during(letIn(server, { encoding: 'cp1251' }))).exec(command)).body).toBe('Привет');
    expect((await (await during(letIn(server))).exec(command)).headers.undecodable).toBeDefined();
  });

  test('a retry is on the card, and stops at success or at its bound', async () => {
    const app = await during(letIn(server, {}, 'ask_here'));
    const count = `${remoteFolder(server).path}/count`;
    const command = `echo x >> ${count}; printf "tries $(wc -l < ${count})"`;
    const { card, headers } = await app.approving(
      app.exec(command, { retry: { attempts: 5, backoff_s: 0, success_pattern: 'tries 3' } }),
    );
    expect(card.sections.find(({ label }) => label === 'How it runs')?.text).toContain('up to 5 times');
    expect(card.unknown).toContainEqual(expect.stringContaining('first attempt'));
    expect(headers).toMatchObject({ attempts: '3', succeeded: 'yes', undo: 'partial' });
    const failing = await app.call('remote_inspect', {
      command: 'ls /nowhere',
      retry: { attempts: 2, backoff_s: 0 },
    });
    expect(failing.headers).toMatchObject({ attempts: '2', succeeded: 'no', exit_code: '2' });
    expect((await app.exec('true', { retry: { attempts: 99 } })).headers.refused).toBe('invalid_arguments');
  });
});

describe('detached jobs', () => {
  const jobsFolder = () => join(server.home, '.gatehouse', 'jobs');

  test('one survives a cut connection', async () => {
    const relay = await during(startRelay(server.port));
    const app = await during(letIn(server, { port: relay.port }));
    const { wait, go } = latch();
    const { job } = (await app.exec(`echo one; ${wait}; echo two; kill -9 $$`, { detach: true, wait_s: 0 }))
      .headers;
    await app.call('job_read', { job, until: 'one' });
    relay.cut();
    await go();
    expect(await app.call('job_read', { job })).toMatchObject({
      headers: { status: 'done', signal: 'SIGKILL' },
      body: 'one\ntwo\n',
    });
  });

  test('a folder that could not be removed at its end goes later', async () => {
    const app = await during(letIn(server));
    const { wait, go } = latch();
    const { job } = (await app.exec(`echo on; ${wait}`, { detach: true, wait_s: 0 })).headers;
    await app.call('job_read', { job, until: 'on' });
    chmodSync(jobsFolder(), 0o500);
    await go();
    const { headers } = await app.call('job_read', { job });
    expect([headers.exit_code, readdirSync(jobsFolder()).length]).toEqual(['0', 1]);
    chmodSync(jobsFolder(), 0o700);
    await expect.poll(() => readdirSync(jobsFolder())).toEqual([]);
  });

  test('after a restart one is read on, while an ordinary job is of unknown outcome', async () => {
    const app = await during(letIn(server));
    const { wait, go } = latch();
    const script = `echo one; ${wait}; echo two; exit 7`;
    const ended = (await app.exec('echo kept')).headers.job;
    const jobs = [];
    for (const detach of [true, false]) {
      jobs.push((await app.exec(script, { detach, wait_s: 0 })).headers.job);
      await app.call('job_read', { job: jobs.at(-1), until: 'one' });
    }
    const next = await restart(app);
    await go();
    expect((await next.serverState(app.serverId)).letIn).toBe(false);
    expect((await next.state()).running).toMatchObject([{ job: jobs[0] }]);
    await next.open();
    expect(await next.call('job_read', { job: jobs[0] })).toMatchObject({
      headers: { exit_code: '7' },
      body: 'one\ntwo\n',
    });
    expect((await next.call('job_read', { job: jobs[1] })).headers.status).toBe('outcome_unknown');
    expect((await next.call('job_read', { job: ended })).body).toBe('kept\n');
    expect(readdirSync(jobsFolder())).toEqual([]);
  });

  test('the server ends one on time by itself, and Stop everything reaches one with the switch off', async () => {
    const app = await during(letIn(server));
    const jobs = [];
    for (const [seconds, timeout_s] of [
      [331, 2],
      [332, undefined],
    ]) {
      jobs.push(
        (await app.exec(`echo on; sleep ${seconds}`, { detach: true, wait_s: 0, timeout_s })).headers.job,
      );
      await app.call('job_read', { job: jobs.at(-1), until: 'on' });
    }
    const next = await restart(app);
    await expect.poll(() => server.processes()).not.toContain('sleep 331');
    expect(server.processes()).toContain('sleep 332');
    expect((await next.owner('stopEverything', {})).ok).toBe(true);
    expect(server.processes()).not.toContain('sleep 332');
    await next.open();
    expect(await next.call('job_read', { job: jobs[1] })).toMatchObject({
      headers: { status: 'cancelled' },
      body: 'on\n',
    });
    expect(readdirSync(jobsFolder())).toEqual([]);
    expect(
      (await next.call('remote_exec', { command: 'sleep 333', detach: true, timeout_s: 1 })).headers.status,
    ).toBe('timed_out');
  });

  test('its files are private and bounded, and hold neither script nor variables', async () => {
    const app = await during(letIn(server));
    const [start, end] = [latch(), latch()];
    const script = `echo first; ${start.wait}; head -c 100000000 /dev/zero | tr '\\0' y; echo; echo last; sleep 334 & ${end.wait}`;
    const { job } = (await app.exec(script, { detach: true, wait_s: 0, env: { MARK: 'in-the-env' } }))
      .headers;
    await app.call('job_read', { job, until: 'first' });
    await app.owner('setLetIn', { serverId: app.serverId, on: false });
    await start.go();
    await expect.poll(() => server.processes()).toContain('sleep 334');

    const folder = join(jobsFolder(), readdirSync(jobsFolder())[0]!);
    const files = readdirSync(folder).map((name) => join(folder, name));
    for (const path of [folder, ...files]) expect(statSync(path).mode & 0o077).toBe(0);
    const content = Buffer.concat(files.map((file) => readFileSync(file)));
    expect(content.length).toBeLessThan(limits.detachedOutputBytes / 2);
    expect(content.includes('in-the-env') || content.includes('sleep')).toBe(false);
    await end.go();
    await app.owner('setLetIn', { serverId: app.serverId, on: true });
    expect(await app.call('job_read', { job })).toMatchObject({
      headers: { exit_code: '0' },
      body: expect.stringMatching(/^first[^]*last\n/),
    });
    expect((await app.call('job_read', { job, pattern: 'left out' })).body).toContain(
      'the server keeps no more',
    );
    expect(server.processes()).toContain('sleep 334');
  });
});
