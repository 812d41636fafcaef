import { existsSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { END_TREE } from '../../main/engine/core/processes/tree.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { startServer, type ServerOptions, type TestServer } from '../support/sshd.ts';

const servers: [string, ServerOptions][] = [
  ['bash', {}],
  ['fish with a greeting', { shell: 'fish', greeting: 'Welcome aboard' }],
  ['zsh', { shell: 'zsh' }],
  ['BusyBox under Dropbear', { shell: 'busybox', daemon: 'dropbear' }],
];

function steps(options: ServerOptions) {
  let server: TestServer;
  let app: LetIn;
  beforeAll(async () => {
    server = await startServer(options);
    app = await letIn(server);
  });
  afterAll(async () => {
    await app.stop();
    await server.stop();
  });

  test('both streams and the exit code come back, and nothing else', async () => {
    const result = await app.exec('echo a; echo b >&2; exit 3');
    expect(result).toMatchObject({ isError: false, body: 'a\n--- stderr ---\nb\n' });
    expect(result.headers).toEqual({
      status: 'done',
      server: 'shop',
      job: expect.any(String),
      exit_code: '3',
      undo: 'none',
      changed: 'nothing',
    });
  });

  test('a signal is told from an exit code', async () => {
    const killed = (await app.exec('kill -9 $$')).headers;
    expect(killed.signal).toBe('SIGKILL');
    expect(killed.exit_code).toBeUndefined();
    expect((await app.exec('exit 137')).headers.exit_code).toBe('137');
    expect((await app.exec('echo x; kill 0')).headers).toMatchObject({ status: 'done', signal: 'SIGTERM' });
  });

  test('a background child does not hold the call, and lives on', async () => {
    expect((await app.exec('sleep 61 & echo started')).body).toBe('started\n');
    await app.exec('true');
    expect(server.processes()).toContain('sleep 61');
  });

  test('standard input is at its end unless it is given', async () => {
    expect((await app.exec('cat; read x; echo "[$x]"')).body).toBe('[]\n');
    const stdin = `-n 100% 'q' \\n €\n\0${'x'.repeat(100_000)}`;
    expect((await app.exec('wc -c', { stdin })).body.trim()).toBe(String(Buffer.byteLength(stdin)));
    expect((await app.exec('echo unread', { stdin: 'touch x\n'.repeat(50_000) })).body).toBe('unread\n');
  });

  test.each([
    ['cat <<\'EOF\'\n$a `b` "c"\nEOF', '$a `b` "c"\n'],
    ["echo hi # a comment with ' and (", 'hi\n'],
    ['x=1; printf x', 'x'],
    ["x=1; echo \"it's!\" 'a\\b' $#", "it's! a\\b 0\n"],
    [`${'x=1 # €€ padding\n'.repeat(12_000)}echo end`, 'end\n'],
    ["x=1; printf '\\342\\202'; sleep 0.4; printf '\\254'", '€'],
  ])('script %# runs as a shell would run it', async (command, body) => {
    expect((await app.exec(command)).body).toBe(body);
  });

  test('cwd and env are data, and no pager starts', async () => {
    const folder = remoteFolder(server).put("it's $(here)/f", '').slice(0, -2);
    const result = await app.exec('pwd; printf "%s|" "$A" "$PAGER" "$GIT_PAGER"', {
      cwd: folder,
      env: { A: "'; `x`\n$y" },
    });
    expect(result.body).toBe(`${folder}\n'; \`x\`\n$y|cat|cat|`);
    expect((await app.exec('touch x', { cwd: '~/nowhere' })).headers.refused).toBe('not_found');
  });

  test('a time-out ends the whole tree, whatever it ignores', async () => {
    const late = `${remoteFolder(server).path}/late`;
    await app.exec('sleep 62 &');
    const tree = `trap '' TERM HUP INT; echo early; setsid sleep 301 & (env -i sleep 302 &); sleep 303; touch ${late}`;
    const result = await app.exec(tree, { timeout_s: 1 });
    expect(result).toMatchObject({ headers: { status: 'timed_out' }, body: 'early\n' });
    expect(result.headers.exit_code).toBeUndefined();
    expect(server.processes().filter((line) => /sleep 30\d|_gh/.test(line))).toEqual([]);
    expect(existsSync(late)).toBe(false);
    expect(server.processes()).toContain('sleep 62');
  });

  test("a job that is ended from another connection takes no other job's processes with it", async () => {
    await app.exec('sleep 63 &');
    const { job } = (await app.exec('echo "$GATEHOUSE_JOB $$."; sleep 305', { wait_s: 0 })).headers;
    const { body } = await app.call('job_read', { job, until: '\\.' });
    expect((await server.run(`${END_TREE} end_tree ${body.replace('.', '')}`)).stdout).toBe('\n');
    expect(server.processes()).not.toContain('sleep 305');
    expect(server.processes()).toContain('sleep 63');
  });

  test('a long call becomes a job that can be read and cancelled', async () => {
    const { headers } = await app.exec('echo one; sleep 304; echo two', { wait_s: 0 });
    expect(headers.status).toBe('running');
    const read = await app.call('job_read', { job: headers.job, until: ['never', 'one'] });
    expect(read).toMatchObject({ headers: { status: 'running', matched: 'one' }, body: 'one\n' });
    const cancelled = await app.call('job_cancel', { job: headers.job });
    expect(cancelled).toMatchObject({ headers: { status: 'cancelled' }, body: 'one\n' });
    expect(server.processes()).not.toContain('sleep 304');
  });

  test('a detached job gives its output and exit code, and leaves nothing behind', async () => {
    const result = await app.exec('echo out; echo err >&2; cat; exit 4', { detach: true, stdin: 'in\n' });
    expect(result).toMatchObject({
      headers: { status: 'done', exit_code: '4' },
      body: 'out\nin\n--- stderr ---\nerr\n',
    });
    expect((await server.run(`ls ${server.home}/.gatehouse/jobs`)).stdout).toBe('');
  });
}

// The servers work side by side, since the tests wait for real time-outs.
describe.concurrent.each(servers)('commands on %s', (_name, options) => {
  describe('step by step', { concurrent: false }, () => steps(options));
});
