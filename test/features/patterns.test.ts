import { existsSync, statSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
let app: LetIn;
beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
  app = await letIn(server, {}, 'client_confirms');
});
afterAll(async () => {
  await app.stop();
  await server.stop();
});

const setPatterns = (never: string[], alwaysAsk: string[] = []) =>
  app.owner('saveServerRules', {
    serverId: app.serverId,
    rules: '',
    patterns: { never, alwaysAsk, secretPaths: [] },
  });

/** The card of a call, which is then denied. */
async function cardOf(command: string, more = {}) {
  await setPatterns([], ['*']);
  const call = app.exec(command, more);
  const card = await app.nextCard();
  await app.owner('deny', { job: card.job, note: '' });
  await call;
  return card;
}

describe("the owner's patterns see the call as it will run", () => {
  test.each([
    ['sudo *', 'touch made', { sudo: true }],
    ['sudo *', 'touch made', { user: 'root' }],
    ['sudo *', 'touch made', { user: 'nobody' }],
    ['sudo *', 'ls', { sudo: true }],
    ['sudo touch *', 'cd . && nice touch made', { sudo: true }],
    ['sudo touch *', "su -c 'touch made'", {}],
    ['sudo touch *', "sudo sh -c 'touch made'", {}],
    ['sudo touch *', 'true', { sudo: true, undo: 'touch made' }],
    ['sudo -u nobody *', 'touch made', { user: 'nobody' }],
    ['*DROP TABLE*', 'touch made; mysql shop', { stdin: 'select 1;\ndrop  table\norders;' }],
    ['*DROP TABLE*', 'touch made; cat | mysql shop', { stdin: 'DROP TABLE orders;' }],
    ['DROP TABLE *', 'touch made; mysql shop', { stdin: 'select 1; DROP TABLE orders;' }],
    ['*DROP TABLE*', 'touch made; mysql -e "$SQL"', { env: { SQL: 'DROP TABLE orders' } }],
    ['touch *', 'sh', { stdin: 'touch made' }],
    ['touch *', '$PROGRAM made', { env: { PROGRAM: 'touch' } }],
  ])('never %j refuses %j with %j', async (pattern, command, more) => {
    const { path } = remoteFolder(server);
    await setPatterns([pattern]);
    const { headers, body } = await app.exec(command, { cwd: path, ...more });
    expect(headers.refused).toBe('denied');
    expect(body).toContain(pattern);
    expect(existsSync(`${path}/made`)).toBe(false);
  });

  test('a pattern about sudo holds for every tool, and for no call without it', async () => {
    const { path, put } = remoteFolder(server);
    await setPatterns(['sudo *']);
    const results = [
      await app.call('remote_inspect', { command: 'id', user: 'nobody' }),
      await app.call('remote_read', { path: put('a', 'a\n'), sudo: true }),
      await app.call('remote_save', { remote_path: `${path}/b`, content: 'b\n', sudo: true }),
      await app.exec('touch made', { cwd: path }),
    ];
    expect(results.map(({ headers }) => headers.refused)).toEqual(['denied', 'denied', 'denied', undefined]);
  });

  test.each([
    ['chmod 777 *', { mode: '0777' }],
    ['chown nobody *', { owner: 'nobody', sudo: true }],
    ['sudo test *', { check: 'test -e /', sudo: true }],
  ])('never %j refuses a file that is saved with %j', async (pattern, more) => {
    const made = `${remoteFolder(server).path}/made`;
    await setPatterns([pattern]);
    const { headers } = await app.call('remote_save', { remote_path: made, content: 'a\n', ...more });
    expect([headers.refused, existsSync(made)]).toEqual(['denied', false]);
  });

  test('an always-ask pattern brings one warning for the sudo argument', async () => {
    await setPatterns([], ['sudo *']);
    const { card, body } = await app.approving(app.exec('id -un', { sudo: true }));
    expect([card.warnings, body]).toEqual([[expect.stringContaining('"sudo *"')], 'root\n']);
  });
});

test.each([
  ['touch /etc/x', {}, false, undefined],
  ['touch /etc/x', { sudo: true }, true, undefined],
  ['touch /etc/x', { user: 'root' }, true, undefined],
  ['sudo touch /etc/x', {}, true, undefined],
  ['echo a | /usr/bin/sudo -n tee /etc/x', {}, true, undefined],
  ['sh', { stdin: 'doas touch /etc/x' }, true, undefined],
  ['echo sudo', {}, false, undefined],
  ['sudo -u www-data id', {}, false, ['www-data']],
  ['id', { user: 'www-data' }, false, ['www-data']],
])('the card for %j with %j names the account', async (command, more, sudo, otherUsers) => {
  const card = await cardOf(command, more);
  expect([card.sudo, card.otherUsers]).toEqual([sudo, otherUsers]);
});

describe('the user argument', () => {
  beforeAll(() => setPatterns([]));

  test('is advised for a switch of account that Gatehouse does not take out', async () => {
    const advice = async (command: string) => (await app.call('remote_inspect', { command })).body;
    for (const command of ['sudo -iu www-data id', 'sudo -E -u www-data id', 'su - www-data -c id']) {
      expect(await advice(command)).toContain('user: "www-data"');
      expect(await advice(command)).not.toMatch(/sudo: true|sudo argument/);
    }
    expect(await advice('sudo -E id -u')).toContain('the sudo argument');
  });

  test('runs an inspection and a detached command as that account', async () => {
    const asNobody = { user: 'nobody', cwd: '/' };
    const inspected = await app.call('remote_inspect', {
      command: 'id -un; head -c 4 /etc/passwd',
      ...asNobody,
    });
    expect(inspected.body).toBe('nobody\nroot');
    expect((await app.exec('id -un', { ...asNobody, sudo: true })).body).toBe('nobody\n');
    expect((await app.exec('id -un', { ...asNobody, detach: true })).body).toBe('nobody\n');
  });

  test('holds for the undo command too', async () => {
    await server.run('mkdir -m 777 /srv/open');
    const { change } = (await app.exec('true', { user: 'nobody', cwd: '/srv/open', undo: 'touch undone' }))
      .headers;
    expect((await app.call('remote_undo', { change })).headers.status).toBe('done');
    expect(statSync(server.inside('/srv/open/undone')).uid).toBe(65_534);
  });
});

test('an inspection that does not end is ended', async () => {
  await setPatterns([]);
  const { inspectionSeconds } = limits;
  onTestFinished(() => void Object.assign(limits, { inspectionSeconds }));
  Object.assign(limits, { inspectionSeconds: 1 });
  const { headers } = await app.call('remote_inspect', { command: 'sleep 317' });
  expect(headers.status).toBe('timed_out');
  expect(server.processes()).not.toContain('sleep 317');
});
