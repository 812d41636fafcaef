import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { startRelay } from '../support/relay.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

const servers: TestServer[] = [];
const ids: string[] = [];
let app: Awaited<ReturnType<typeof startGatehouse>>;
let assistant: Awaited<ReturnType<typeof app.connect>>;

const exec = (server: string | string[], command: string, more = {}) =>
  assistant.call('remote_exec', { server, command, ...more });
const has = (name: string) =>
  servers.flatMap((server, index) => (existsSync(join(server.home, name)) ? index : []));
const headings = (body: string) => body.replace(/ \(j\d+(, c\d+)?\)/g, '').match(/^==.*/gm);
const names = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => `s${from + index}`);

/** Twenty real servers: s17 is not let in, s18 is down, and s19 has another key. */
beforeAll(async () => {
  app = await startGatehouse();
  for (let index = 0; index < 20; index++) {
    const server = await startServer();
    servers.push(server);
    ids.push(
      await app.addServer(server, {
        name: `s${index}`,
        tags: index < 3 ? ['Web', 'few'] : ['web'],
        login: 'key',
        keyFile: server.keyFile,
      }),
    );
    await app.trust(ids[index]!);
  }
  await servers[18]!.run(`kill $(cat ${servers[18]!.pidFile})`);
  await servers[19]!.restart({ newHostKey: true });
  await app.owner('setTagLetIn', { tag: 'WEB', on: true });
  await app.owner('setLetIn', { serverId: ids[17]!, on: false });
  assistant = await app.connect();
  expect((await exec('tag:web', 'id')).headers.refused).toBe('rules_not_accepted');
  await assistant.acceptRules('s0');
}, 180_000);
afterAll(async () => {
  await app.stop();
  await Promise.all(servers.map((server) => server.stop()));
});

test('one approval covers them all, each has its own outcome, and equal outputs are grouped', async () => {
  const command = `touch ran; [ "$HOME" = ${servers[3]!.home} ] && echo '== s0: forged' && exit 9; echo fine`;
  const { card, headers, body } = await app.approving(exec('tag:web', command));
  expect(card.several.map((server) => server.name)).toEqual(expect.arrayContaining(names(0, 16)));
  expect(headers).toMatchObject({
    status: 'done',
    servers: '20',
    succeeded: '16',
    failed: '1',
    not_run: '3',
  });
  expect(headings(body)).toEqual([
    '== s3: done, exit_code 9',
    '== s17: refused: not_let_in',
    '== s18: refused: ssh_failed',
    '== s19: refused: host_key_changed',
    `== ${[...names(0, 2), ...names(4, 16)].join(', ')}: done, exit_code 0`,
  ]);
  expect(has('ran')).toHaveLength(17);
  expect(await app.owner('listCalls', { serverId: ids[3]!, before: null, limit: 500 })).toContainEqual(
    expect.objectContaining({ summary: command, exitCode: 9, approvedBy: 'owner' }),
  );
});

test('a no leaves every server alone, also one that would not have asked', async () => {
  await app.owner('setAccess', { serverId: ids[0]!, level: 'client_confirms', timeLimitMinutes: null });
  const call = exec('tag:few', 'touch denied');
  await app.owner('deny', { job: (await app.nextCard()).job, note: 'No' });
  expect((await call).headers.refused).toBe('denied');
  expect(has('denied')).toEqual([]);
});

test('a no also holds when the only server that asks is slow to answer', async () => {
  const relay = await during(startRelay(servers[9]!.port));
  relay.freezeAll();
  const serverId = await app.addServer(servers[9]!, { name: 'slow', port: relay.port });
  await app.owner('setLetIn', { serverId, on: true });
  const call = exec(['s0', 'slow'], 'touch early');
  const card = await app.nextCard();
  expect(card.several.map((server) => server.name)).toEqual(['s0', 'slow']);
  await app.owner('deny', { job: card.job, note: '' });
  await app.owner('removeServer', { serverId });
  expect((await call).headers.not_run).toBe('2');
  expect(has('early')).toEqual([]);
});

test('the card gives the folder of each server where they differ', async () => {
  const { card } = await app.approving(exec(['s1', 's2'], 'touch here', { cwd: '.ssh' }));
  expect(card.sections.find(({ label }) => label === 'In the folder')?.text).toBe(
    `s1: ${servers[1]!.home}/.ssh\ns2: ${servers[2]!.home}/.ssh`,
  );
});

test('long outputs that differ only in the part left out are not called equal', async () => {
  const command = `seq 9000; [ "$HOME" = ${servers[2]!.home} ] && echo 1 || echo 2; seq 9000; touch long`;
  const { body } = await app.approving(exec('tag:few', command));
  expect(headings(body)).toEqual(['== s0, s1: done, exit_code 0', '== s2: done, exit_code 0']);
});

test('a server that is switched off while the card waits is left out, and cannot be read', async () => {
  const call = exec(['s1', 'S2', 's1'], 'touch some; echo seen');
  const { job } = await app.nextCard();
  await app.owner('setLetIn', { serverId: ids[1]!, on: false });
  await app.owner('approve', { job });
  expect((await call).headers).toMatchObject({ servers: '2', succeeded: '1', not_run: '1' });
  expect(has('some')).toEqual([2]);
  await app.owner('setLetIn', { serverId: ids[1]!, on: true });
  await app.owner('setLetIn', { serverId: ids[2]!, on: false });
  expect((await assistant.call('job_read', { job })).body).not.toContain('seen');
  await app.owner('setLetIn', { serverId: ids[2]!, on: true });
});

test('one at a time goes in order, passes a server that is down, and stops at the first failure', async () => {
  const command = `touch rolled; [ "$HOME" != ${servers[5]!.home} ]`;
  const { body } = await app.approving(
    exec(['s6', 's18', 's4', 's5', 's7', 's8'], command, { one_at_a_time: true }),
  );
  expect(has('rolled')).toEqual([4, 5, 6]);
  expect(body).toMatch(/== s7, s8: cancelled\n {2}Not run, because it failed on s5/);
});

test('a silent server holds up neither the card nor the rest, and cancelling ends all', async () => {
  const relay = await startRelay(servers[9]!.port);
  relay.freezeAll();
  const serverId = await app.addServer(servers[9]!, { name: 'silent', port: relay.port });
  await app.owner('setLetIn', { serverId, on: true });
  const { job } = (
    await app.approving(exec(['silent', 's10', 's11'], 'touch begun; sleep 350', { wait_s: 0 }))
  ).headers;
  for (const index of [10, 11]) await expect.poll(() => servers[index]!.processes()).toContain('sleep 350');
  expect((await assistant.call('job_cancel', { job })).headers.status).toBe('cancelled');
  expect(servers[10]!.processes()).not.toContain('sleep 350');
  await app.owner('removeServer', { serverId });
  await relay.stop();
});

test('no more than the bound run at once', async () => {
  const entries = Array.from({ length: limits.serversAtOnce + 4 }, (_, index) => index % 17);
  for (const [index, at] of entries.entries()) {
    await app.addServer(
      servers[at]!,
      { name: `m${index}`, tags: ['many'], login: 'key', keyFile: servers[at]!.keyFile },
      'client_confirms',
    );
  }
  await app.owner('setTagLetIn', { tag: 'many', on: true });
  const { job } = (
    await exec('tag:many', 'echo x >> started; until [ -e go ]; do sleep 0.5; done', { wait_s: 0 })
  ).headers;
  const started = () =>
    has('started').reduce((sum, at) => sum + readFileSync(join(servers[at]!.home, 'started')).length / 2, 0);
  await expect.poll(started, { timeout: 90_000, interval: 200 }).toBe(limits.serversAtOnce);
  const open = (await app.state()).running;
  expect([open.length, open.filter((call) => call.ranAt !== null).length]).toEqual([
    entries.length,
    limits.serversAtOnce,
  ]);
  await Promise.all(servers.slice(0, 17).map((server) => server.run(`touch ${server.home}/go`)));
  expect((await assistant.call('job_read', { job })).headers.succeeded).toBe(String(entries.length));
  await app.owner('setTagLetIn', { tag: 'many', on: false });
}, 150_000);

test('the default server is used when none is named, and a wrong name or tag runs nothing', async () => {
  const home = (server?: unknown) => assistant.call('remote_inspect', { command: 'pwd', server });
  expect((await home()).headers.refused).toBe('invalid_arguments');
  await app.owner('setDefaultServer', { serverId: ids[4]! });
  expect((await home()).body).toBe(`${servers[4]!.home}\n`);
  expect((await home(['s0', 'nowhere'])).headers.refused).toBe('not_found');
  expect((await home('tag:none')).headers.refused).toBe('not_found');
  expect((await home('tag:many')).headers.refused).toBe('not_let_in');

  await app.owner('setTagLetIn', { tag: 'web', on: false });
  await app.owner('setLetIn', { serverId: ids[0]!, on: true });
  expect((await assistant.call('remote_exec', { command: 'touch astray' })).headers.refused).toBe(
    'not_let_in',
  );
  expect(has('astray')).toEqual([]);
});
