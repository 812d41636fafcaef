import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { during, letIn, letIntoThisComputer, startGatehouse, type LetIn } from '../support/engine.ts';
import { eventually } from '../support/scratch.ts';
import type { TestServer } from '../support/sshd.ts';
import { onServer, openTerminal, startOver } from './terminal-support.ts';

let app: LetIn;
let server: TestServer;
let stop: () => Promise<void>;
const size = { cols: 80, rows: 24 };

beforeAll(async () => {
  ({ app, server, stop } = await onServer());
  await app.owner('setNamedSecret', { serverId: app.serverId, name: 'SUDO', value: server.password });
});
afterEach(() => startOver(app));
afterAll(() => stop());

const runs = (command: string) => server.processes().includes(command);

describe('reading', () => {
  test('views, cursors and search give each line once', async () => {
    const t = await openTerminal(app);
    await t.send('seq 9000; clear');
    const { cursor } = (await t.send('echo first')).headers;
    await t.send('stty size', { size: { cols: 60, rows: 10 } });
    expect((await t.read({ view: 'new' })).body).toMatch(/^\S+ stty size\n10 60\n\S+\n$/);
    expect((await t.read({ since: Number(cursor) })).body).toMatch(/^\S+ stty size\n10 60\n\S+\n$/);
    expect((await t.read({ view: 'tail', lines: 1 })).body).toMatch(/^10 60\n\S+\n$/);
    expect((await t.read({ pattern: '^4500$', context: 1 })).body).toBe('4500-4499\n4501:4500\n4502-4501\n');
    expect((await t.read({ view: 'screen', pattern: '^first' })).body).toBe('2:first\n');
    const first = await t.read({ view: 'history' });
    const second = await t.read({ view: 'history', since: Number(first.headers.cursor) });
    expect((first.body + second.body).match(/^\d+$/gm)).toEqual(
      Array.from({ length: 9000 }, (_, n) => String(n + 1)),
    );
  });

  test('a secret is masked wherever it falls in a line of thousands of rows', async () => {
    const t = await openTerminal(app, { env: { KEY: '${secret:SUDO}' } });
    const sent = await t.send('for n in {1..4000}; do printf "%s.. " $KEY; done; read');
    for (const { body } of [sent, await t.read(), await t.send(''), await t.read({ view: 'history' })]) {
      expect(body).toContain('[masked:');
      expect(body).not.toMatch(/[0-9a-f]{6}/);
    }
  });

  test('a send that outlasts its wait is a job, which can be awaited or cancelled', async () => {
    const t = await openTerminal(app);
    const slow = await t.send('until [ -e go ]; do sleep 0.05; done; echo went', { wait_s: 0.2 });
    expect(slow.headers).toMatchObject({ status: 'running', terminal: t.terminal });
    writeFileSync(join(server.home, 'go'), '');
    expect(await app.call('job_read', { job: slow.headers.job })).toMatchObject({
      headers: { exit_code: '0' },
      body: expect.stringContaining('\nwent\n'),
    });
    const { job } = (await t.send('sleep 4002', { wait_s: 0 })).headers;
    await expect.poll(() => runs('sleep 4002')).toBe(true);
    expect((await app.call('job_cancel', { job })).headers.status).toBe('cancelled');
    expect(runs('sleep 4002')).toBe(false);
  });

  test('a flood is read in bounds, and the switch and ctrl+c get through it', async () => {
    const t = await openTerminal(app);
    await t.send('yes', { until: '^y$' });
    await eventually(async () => expect(Number((await t.read()).headers.cursor)).toBeGreaterThan(500_000));
    expect((await t.read({ view: 'new' })).text.length).toBeLessThan(20_000);
    await app.owner('setLetIn', { serverId: app.serverId, on: false });
    expect((await t.read()).headers.refused).toBe('not_let_in');
    await t.ownerTypes('\x03');
    await expect.poll(() => runs('yes')).toBe(false);
  });

  test('closing writes a transcript, and the history is there after a restart under an id that is not reused', async () => {
    const first = await during(letIn(server));
    const t = await openTerminal(first);
    await t.send('seq 12000; echo API_TOKEN=$(echo abcdef | sha256sum | cut -c1-40)');
    expect((await t.close({ transcript_path: '/etc/transcript' })).headers.refused).toBe(
      'local_path_forbidden',
    );
    expect((await t.close({ transcript_path: 'out.txt' })).body).toMatch(/12000\nAPI_TOKEN=\[masked/);
    const transcript = join(first.folder, 'out.txt');
    expect(readFileSync(transcript, 'utf8')).toContain(
      Array.from({ length: 12_000 }, (_, n) => n + 1).join('\n'),
    );
    expect(statSync(transcript).mode & 0o777).toBe(0o600);
    expect((await t.send('true')).headers.refused).toBe('not_found');
    await first.stop();

    const second = await during(startGatehouse({ dataFolder: first.dataFolder, desktop: first.desktop }));
    await second.owner('setLetIn', { serverId: first.serverId, on: true });
    const assistant = await second.connect();
    await assistant.acceptRules();
    const found = await assistant.call('terminal_read', { terminal: t.terminal, pattern: '^11999$' });
    expect(found).toMatchObject({ headers: { state: 'closed' }, body: '12000:11999\n' });
    const next = await second.approving(assistant.call('terminal_open'));
    expect(next.headers.terminal).not.toBe(t.terminal);
  });
});

describe('an exit code', () => {
  test('is never that of an earlier command', async () => {
    const t = await openTerminal(app);
    expect((await t.send('true')).headers.exit_code).toBe('0');
    expect((await t.send('# false')).headers.exit_code).toBeUndefined();
    expect((await t.send(')')).headers.exit_code).toBe('2');
    await t.send('echo "open', { quiet_ms: 100 });
    expect((await t.read({ wait_s: 0.1 })).text).not.toMatch(/exit_code|command_end/);
  });

  test('is never that of a prompt hook', async () => {
    const t = await openTerminal(app);
    const hooked = await t.send('PROMPT_COMMAND="true; $PROMPT_COMMAND"; false');
    expect(hooked.headers.exit_code).toBeUndefined();
    expect((await t.send('false')).headers.exit_code).toBe('1');
  });

  test('is that of a line typed ahead, also behind a slow prompt', async () => {
    const t = await openTerminal(app);
    await t.send(`PS1='$(sleep 0.7)> '; echo on; read`, { until: '^on' });
    expect((await t.send('answer\n(exit 6)')).headers.exit_code).toBe('6');
  });
});

describe('limits and faults', () => {
  test('a missing folder, shell or key is named', async () => {
    for (const [args, word] of [
      [{ cwd: '/none' }, '/none'],
      [{ shell: 'nosh' }, 'nosh'],
    ] as const) {
      const { headers, body } = await app.approving(app.call('terminal_open', args));
      expect([headers.refused, body]).toEqual(['not_found', expect.stringContaining(word)]);
    }
    expect((await app.call('terminal_send', { terminal: 't1', keys: ['hyper+x'] })).body).toContain(
      'is no key',
    );
    expect((await app.state()).terminals).toEqual([]);
  });

  test('a shell that marks no prompts is read by its silence', async () => {
    const t = await openTerminal(app, { shell: 'dash' });
    const result = await t.send('echo $((6 * 7))');
    expect(result).toMatchObject({ headers: { ended_by: 'quiet' }, body: expect.stringContaining('\n42\n') });
    expect(result.headers.exit_code).toBeUndefined();
  });

  test('there are at most 50, and one that has ended makes room', async () => {
    const open = () => app.owner('openTerminal', { serverId: app.serverId, size });
    const [first] = await Promise.all(Array.from({ length: limits.terminals }, open));
    expect((await app.call('terminal_open')).headers.refused).toBe('limit_exceeded');
    await app.owner('typeInTerminal', { ...first!, data: 'exit\r' });
    await eventually(open);
    expect((await app.state()).terminals).toHaveLength(limits.terminals);
  });

  test("an assistant's idle shell is closed, while a busy one stays", async () => {
    vi.useFakeTimers({ toFake: ['setInterval'] });
    onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
    const local = await during(letIntoThisComputer());
    await openTerminal(local, { shell: 'bash' });
    const busy = await openTerminal(local, { shell: 'bash' });
    await busy.send('echo on; cat', { until: '^on' });
    const later = performance.now() + (limits.terminalIdleMinutes + 1) * 60_000;
    const clock = vi.spyOn(performance, 'now').mockReturnValue(later);
    vi.advanceTimersByTime(60_000);
    clock.mockRestore();
    expect((await local.state()).terminals.map(({ name }) => name)).toEqual([busy.terminal]);
  });

  test('a lost connection is never a success, and leaves no folder behind', async () => {
    const t = await openTerminal(app);
    const [folder] = /\/\S+gatehouse-terminal\.\w+/.exec((await t.send('echo $PYTHONSTARTUP')).body)!;
    expect(existsSync(folder)).toBe(true);
    const sent = t.send('sleep 4003');
    await expect.poll(() => runs('sleep 4003')).toBe(true);
    await server.restart();
    expect(await sent).toMatchObject({ isError: true, headers: { status: 'outcome_unknown' } });
    expect((await t.view()).ended?.message).toBe('The connection was lost.');
    await expect.poll(() => existsSync(folder)).toBe(false);
  });
});
