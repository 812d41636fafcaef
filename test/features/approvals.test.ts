import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { during, formOf, letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

async function waiting() {
  const app = await during(letIn(server, {}, 'ask_here'));
  const trace = `${remoteFolder(server).path}/trace`;
  return { app, trace, command: `echo ran >> ${trace}` };
}

test('the card says who asks what and why, and approving runs it', async () => {
  const { app, trace, command } = await waiting();
  const { card, headers } = await app.approving(
    app.exec(`${command}; rm -f /tmp/no-such-old`, { reason: 'Tidy up', timeout_s: 9 }),
  );
  expect(card).toMatchObject({
    client: 'Claude Code',
    serverName: 'shop',
    user: 'deploy',
    reason: 'Tidy up',
    undo: { possible: true },
  });
  expect(card.sections.map((section) => section.text)).toEqual([
    `${command}; rm -f /tmp/no-such-old`,
    'Is ended after 9 s.',
    expect.stringContaining('+ran'),
  ]);
  expect(card.effects).toEqual([`creates ${trace}`]);
  expect(headers).toMatchObject({ status: 'done', exit_code: '0' });
  expect(readFileSync(trace, 'utf8')).toBe('ran\n');
  expect(app.desktop.notices).toHaveLength(1);
  expect((await app.owner('readCall', { job: card.job })).call).toMatchObject({
    approvedBy: 'owner',
    exitCode: 0,
  });
});

test('a denial carries the note, and is on record', async () => {
  const { app, trace, command } = await waiting();
  const call = app.exec(command);
  await app.owner('deny', { job: (await app.nextCard()).job, note: 'After closing time' });
  expect(await call).toMatchObject({
    isError: true,
    headers: { refused: 'denied' },
    body: expect.stringContaining('After closing time'),
  });
  expect(existsSync(trace)).toBe(false);
  const [last] = await app.owner('listCalls', { serverId: app.serverId, before: null, limit: 1 });
  expect(last).toMatchObject({ status: 'refused', refusal: 'denied', summary: command });
});

test('an identical retry joins the waiting call, also after the owner has answered', async () => {
  const { app, trace, command } = await waiting();
  const { job } = (await app.exec(command, { wait_s: 0 })).headers;
  await app.nextCard();
  expect((await app.exec(command, { wait_s: 0.1 })).headers).toMatchObject({ status: 'awaiting_owner', job });
  expect((await app.state()).approvals).toHaveLength(1);
  await app.owner('approve', { job: job! });
  await expect.poll(async () => (await app.state()).running).toEqual([]);
  expect((await app.exec(command)).headers).toMatchObject({ status: 'done', job });
  expect(readFileSync(trace, 'utf8')).toBe('ran\n');

  await app.approving(app.exec(command));
  expect(readFileSync(trace, 'utf8')).toBe('ran\nran\n');
});

const endings: [string, (app: LetIn) => Promise<unknown> | void, string][] = [
  ['switching off', (app) => app.owner('setLetIn', { serverId: app.serverId, on: false }), 'not_let_in'],
  ['closing the window', (app) => app.engine.setWindowOpen(false), 'not_let_in'],
  [
    'the time limit',
    (app) => app.owner('setAccess', { serverId: app.serverId, level: 'ask_here', timeLimitMinutes: 0.001 }),
    'conflict',
  ],
  [
    'editing the server',
    (app) => app.owner('saveServer', { serverId: app.serverId, form: formOf(server, { name: 'x' }) }),
    'conflict',
  ],
  [
    'another user',
    (app) => app.owner('saveServer', { serverId: app.serverId, form: formOf(server, { user: 'root' }) }),
    'not_let_in',
  ],
  ['removing the server', (app) => app.owner('removeServer', { serverId: app.serverId }), 'not_let_in'],
  ['Stop everything', (app) => app.owner('stopEverything', {}), 'cancelled'],
];

test.each(endings)('%s while an approval waits runs nothing', async (_name, act, expected) => {
  const { app, trace, command } = await waiting();
  const call = app.exec(command);
  const { job } = await app.nextCard();
  await act(app);
  const { headers } = await call;
  expect(headers.refused ?? headers.status).toBe(expected);
  await expect(app.owner('approve', { job })).rejects.toThrow('no longer waiting');
  expect(existsSync(trace)).toBe(false);
});

test('an approval goes when its call is cancelled, or its bridge ends', async () => {
  const { app, trace, command } = await waiting();
  const cancel = new AbortController();
  const call = app.call('remote_exec', { command }, { signal: cancel.signal });
  await app.nextCard();
  cancel.abort();
  await expect(call).rejects.toThrow();
  await expect.poll(async () => (await app.state()).approvals).toEqual([]);

  await app.exec(command, { wait_s: 0 });
  await app.nextCard();
  await app.assistant.close();
  await expect.poll(async () => (await app.state()).approvals).toEqual([]);
  expect(existsSync(trace)).toBe(false);
});

test('an approval expires after ten minutes, also when the computer slept through them', async () => {
  const { app, trace, command } = await waiting();
  const call = app.exec(command);
  const { job, expiresAt } = await app.nextCard();
  expect(Math.round((expiresAt - Date.now()) / 60_000)).toBe(limits.approvalSeconds / 60);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(expiresAt + 1);
  const late = app.owner('approve', { job });
  clock.mockRestore();
  await late;
  expect((await call).headers.refused).toBe('approval_expired');
  expect(existsSync(trace)).toBe(false);
});

test('access ends with its time limit, while work that runs goes on and is listed', async () => {
  const app = await during(letIn(server));
  const go = `${remoteFolder(server).path}/go`;
  const { job } = (await app.exec(`echo on; until [ -e ${go} ]; do sleep 0.1; done`, { wait_s: 0 })).headers;
  await app.call('job_read', { job, until: 'on' });
  await app.owner('setAccess', { serverId: app.serverId, level: 'ask_here', timeLimitMinutes: 0.002 });
  expect((await app.call('job_read', { job })).headers.refused).toBe('not_let_in');
  expect((await app.state()).running).toMatchObject([{ job, status: 'running' }]);

  await server.run(`touch ${go}`);
  await expect.poll(async () => (await app.owner('readCall', { job: job! })).call.exitCode).toBe(0);
  await expect.poll(() => server.processes().filter((line) => line.startsWith('sshd: deploy'))).toEqual([]);
});
