/** A roll-back restores the running state, deals with conflicts, and previews the assistant's undo commands. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { KEPT_MEGABYTES } from '../../main/contract/settings.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { expectRefusal, textOf, treeOf } from '../support/files.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
let app: LetIn;
let asking: LetIn['call'];
beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
  app = await letIn(server);
  const other = await app.connect({ client: { name: 'another-client', version: '1' } });
  await other.acceptRules();
  asking = other.call;
});
afterAll(async () => {
  await app.stop();
  await server.stop();
});

async function done(tool: string, args: Record<string, unknown>) {
  const answer = await app.call(tool, args);
  expect([answer.headers.status, answer.headers.exit_code ?? '0'], answer.text).toEqual(['done', '0']);
  return answer;
}

async function inTask() {
  const task = (await done('task_update', { goal: 'A goal' })).headers.task!;
  return { task, read: () => app.owner('readTask', { task }), ...remoteFolder(server) };
}

describe('with a running nginx', () => {
  const SITE = '/etc/nginx/site.conf';
  const EXTRA = '/etc/nginx/extra.conf';
  const RELOAD = 'nginx -t && nginx -s reload';
  const socketPath = () => join(server.home, 'web.sock');
  const served = () =>
    new Promise<string>((resolve, reject) =>
      get({ socketPath: socketPath(), agent: false }, (answer) => resolve(text(answer))).on('error', reject),
    );
  const expectServed = (words: string) => expect.poll(served, { timeout: 10_000 }).toBe(words);
  const site = () => readFileSync(server.inside(SITE), 'utf8');
  const edit = (more = {}) =>
    done('remote_edit', { path: SITE, old_text: 'old', new_text: 'new', sudo: true, ...more });

  beforeAll(async () => {
    const listen = `server { listen unix:${socketPath()}; include ${SITE}; include ${EXTRA}; }`;
    await server.run(`echo 'pid /run/nginx.pid; events {} http { access_log off; ${listen} }' >/etc/nginx/nginx.conf
      touch ${SITE} ${EXTRA}; nginx >/dev/null 2>&1`);
  });
  beforeEach(async () => {
    await server.run(`echo 'return 200 old;' >${SITE}; : >${EXTRA}; nginx -s reload`);
    await expectServed('old');
  });

  test('the file comes back first, and then the check and the reload run again, under one card', async () => {
    const { task, read } = await inTask();
    await edit({ check: 'nginx -t' });
    await done('remote_exec', { command: 'nginx -s reload', undo: 'nginx -s reload', sudo: true });
    await expectServed('new');

    const { card, headers, text } = await app.approving(asking('remote_undo', { task }));
    expect(card.sections.map(({ label, text }) => `${label}\n${text}`)).toEqual([
      expect.stringMatching(/^Step 1, as root: Undo "Edited[^]*\+return 200 old/),
      expect.stringMatching(/^Step 2, as root: Check.*\nnginx -t$/),
      expect.stringMatching(/^Step 3, as root: Reload.*\nnginx -s reload$/),
    ]);
    expect(headers, text).toMatchObject({ succeeded: 'yes', undone: '2', reloaded: '1', cannot_undo: '0' });
    await expectServed('old');
    expect(await read()).toMatchObject({
      task: { status: 'rolled_back', rollBack: null },
      receipt: { undoable: [], permanent: [], unknown: [], reloads: { length: 2 }, canRollBack: false },
    });
  });

  test('of a command that edits, checks and reloads, only the check and the reload run again', async () => {
    const { task, read } = await inTask();
    await done('remote_exec', { command: `sed -i s/old/new/ ${SITE} && ${RELOAD}`, sudo: true });
    await expectServed('new');
    const { headers } = await done('remote_undo', { task });
    expect(headers).toMatchObject({ succeeded: 'yes', undone: '1', reloaded: '1' });
    await expectServed('old');
    expect([site(), (await read()).task.status]).toEqual(['return 200 old;\n', 'rolled_back']);
  });

  test('a check that fails holds back the reload, leaves the undo in effect, and can be made up for', async () => {
    const { task, read } = await inTask();
    await edit();
    await done('remote_exec', { command: RELOAD, sudo: true });
    await expectServed('new');
    await server.run(`echo 'nonsense;' >${EXTRA}`);

    const { headers, body } = await app.call('remote_undo', { task });
    expect(headers).toMatchObject({ succeeded: 'no', undone: '1', reloaded: '0' });
    expect(body).toMatch(/unknown directive "nonsense"[^]*reload \(nginx -s reload\): not run/);
    expect([site(), await served()]).toEqual(['return 200 old;\n', 'new']);
    const failed = await read();
    expect(failed.receipt.summary).toContain('nginx may still run with the new settings');
    expect(failed.task.rollBack).toMatchObject({ ok: false, message: expect.stringContaining('nginx -t') });

    await server.run(`: >${EXTRA}`);
    expect((await done('remote_undo', { task })).headers).toMatchObject({ succeeded: 'yes', reloaded: '1' });
    await expectServed('old');
    expect(await read()).toMatchObject({
      task: { status: 'rolled_back', rollBack: null },
      receipt: { summary: expect.not.stringContaining('may still run'), canRollBack: false },
    });
  });

  test('after a single undo the receipt says that the reload is missing', async () => {
    const { read } = await inTask();
    const { change } = (await edit()).headers;
    await done('remote_exec', { command: RELOAD, sudo: true });
    await app.owner('undoChange', { change: change! });
    expect((await read()).receipt).toMatchObject({
      summary: expect.stringContaining('nginx may still run'),
      canRollBack: true,
    });
  });

  test('what a failed command was seen to change comes back, without its undo command', async () => {
    const { task, path } = await inTask();
    const command = `sed -i s/return/retrun/ ${SITE} && ${RELOAD}`;
    expect((await app.exec(command, { sudo: true, undo: `touch ${path}/ran` })).headers.exit_code).toBe('1');
    expect((await done('remote_undo', { task })).headers).toMatchObject({ undone: '1', cannot_undo: '0' });
    expect([site(), treeOf(path)]).toEqual(['return 200 old;\n', {}]);
  });
});

describe.each([
  ['a folder upload', 'upload'],
  ['a command', 'command'],
])('files of %s that were changed since', (_, how) => {
  async function changedSince() {
    const folder = await inTask();
    for (const name of ['a', 'b', 'c']) {
      folder.put(name, 'old');
      writeFileSync(join(app.folder, name), 'new');
    }
    const { change } = (
      how === 'command'
        ? await done('remote_exec', { command: 'sed -i s/old/new/ a b c', cwd: folder.path })
        : await done('remote_save', { local_path: app.folder, remote_path: folder.path })
    ).headers;
    writeFileSync(join(folder.path, 'b'), 'theirs');
    return { ...folder, change: change! };
  }

  test('stop an undo, or are skipped, and can then be replaced and had back', async () => {
    const { change, path } = await changedSince();
    expect(await app.owner('previewUndo', { change })).toMatchObject({ ok: false, conflicts: true });
    const undo = (on_conflict?: string) => app.call('remote_undo', { change, on_conflict });
    expectRefusal(await undo(), 'conflict', 'on_conflict');
    expect((await undo('skip')).headers).toMatchObject({ status: 'done', skipped: '1' });
    expect(treeOf(path)).toEqual({ a: 'old', b: 'theirs', c: 'old' });
    expect(await app.owner('readChange', { change })).toMatchObject({
      state: 'partly_undone',
      canUndo: true,
    });
    expect((await undo('skip')).headers).toMatchObject({ refused: 'conflict', skipped: '1' });

    const replaced = await undo('replace');
    expect(treeOf(path)).toEqual({ a: 'old', b: 'old', c: 'old' });
    expect(await app.owner('readChange', { change })).toMatchObject({ state: 'undone' });
    await done('remote_undo', { change: replaced.headers.change });
    expect(treeOf(path)).toEqual({ a: 'old', b: 'theirs', c: 'old' });
  });

  test('leave a roll-back unfinished until they are replaced, which its card shows', async () => {
    const { task, path, read } = await changedSince();
    await done('remote_save', { remote_path: `${path}/later`, content: 'x' });
    expectRefusal(await app.call('remote_undo', { task }), 'conflict');
    const { rollBack } = (await read()).task;
    expect(rollBack).toMatchObject({ ok: false, conflicts: true });
    expect(rollBack?.message.replaceAll(path, '')).not.toMatch(/\b[cjk]\d+\b/);

    const skipping = await done('remote_undo', { task, on_conflict: 'skip' });
    expect(skipping.headers).toMatchObject({ undone: '0', skipped: '1' });
    expect(await read()).toMatchObject({
      task: { status: 'active', rollBack: { partly: true } },
      receipt: { undoable: [{ caveats: [expect.stringContaining(`${path}/b`)] }] },
    });

    const { card } = await app.approving(asking('remote_undo', { task, on_conflict: 'replace' }));
    expect(card.effects.join()).toContain(`replaces ${path}/b, which was changed again later`);
    expect(treeOf(path)).toEqual({ a: 'old', b: 'old', c: 'old' });
    expect((await read()).task).toMatchObject({ status: 'rolled_back', rollBack: null });
  });
});

describe('an undo command that deletes more than its command made', () => {
  async function madeFolder(command: string) {
    const folder = await inTask();
    for (const name of ['a', 'b', 'c', 'd']) folder.put(`www/${name}`, 'precious');
    const { headers } = await done('remote_exec', { command, undo: 'rm -rf www', cwd: folder.path });
    return { ...folder, change: headers.change!, before: treeOf(folder.path) };
  }

  test('is left out of a roll-back if the command changed nothing, and is previewed and kept by itself', async () => {
    const { task, change, path, before, read } = await madeFolder('mkdir -p www');
    expect((await read()).receipt.summary).toMatch(/^Nothing was changed/);
    expectRefusal(await app.call('remote_undo', { task }), 'conflict', 'no change in effect');
    expect(await app.owner('previewUndo', { change })).toMatchObject({
      card: { effects: [expect.stringMatching(/^deletes the folder .*www, with 4 files/)] },
    });
    const undone = await app.approving(asking('remote_undo', { change }));
    expect([undone.card.effects[0], treeOf(path)]).toEqual([
      expect.stringMatching(/^deletes the folder .*www, with 4 files/),
      {},
    ]);
    await done('remote_undo', { change: undone.headers.change });
    expect(treeOf(path)).toEqual(before);
  });

  test('is previewed and kept in a roll-back, and undoing that reopens the task', async () => {
    const { task, path, before, read } = await madeFolder('mkdir -p www && touch www/new');
    const { card, changes } = await app.owner('previewRollBack', { task });
    expect(card.effects).toContainEqual(expect.stringMatching(/^deletes the folder .*www, with 5 files/));
    expect(await app.owner('rollBackTask', { task, changes, warnings: [] })).toMatchObject({ ok: true });
    expect([treeOf(path), (await read()).task.status]).toEqual([{}, 'rolled_back']);
    const [undo] = await app.owner('listChanges', { serverId: app.serverId, before: null, limit: 1 });
    expect(await app.owner('undoChange', { change: undo!.id })).toMatchObject({ ok: true });
    expect([treeOf(path), (await read()).task.status]).toEqual([before, 'paused']);
  });

  async function withSmallBudget() {
    const settings = { serverId: app.serverId, autoRehearse: false };
    await app.owner('setCommandSettings', { ...settings, keptMegabytes: 1 });
    onTestFinished(async () => {
      await app.owner('setCommandSettings', { ...settings, keptMegabytes: KEPT_MEGABYTES });
    });
  }

  test('does not run if an earlier step has brought back more than can be kept', async () => {
    const { task, path, put } = await madeFolder('mkdir -p www && touch www/new');
    const large = put('www/large', Buffer.alloc(2_000_000, 1));
    await done('remote_save', { remote_path: `${path}/www/large`, content: 'small' });
    await withSmallBudget();
    const { card, changes } = await app.owner('previewRollBack', { task });
    expect(await app.owner('rollBackTask', { task, changes, warnings: card.warnings })).toMatchObject({
      ok: false,
      message: expect.stringContaining('lost for good'),
    });
    expect(readFileSync(large)).toHaveLength(2_000_000);
  });

  test('does not run if the files can no longer be kept since the owner looked', async () => {
    const { change, put } = await madeFolder('mkdir -p www');
    await withSmallBudget();
    const large = put('www/large', Buffer.alloc(2_000_000, 1));
    await expect(app.owner('undoChange', { change, warnings: [] })).rejects.toThrow('lost for good');
    expect(existsSync(large)).toBe(true);
  });
});

test('the receipt lists neither reads nor failed commands as work that cannot be undone', async () => {
  const { path, read } = await inTask();
  await app.exec(`rm ${path}/missing`);
  await app.exec('./missing.sh');
  await done('remote_exec', { command: 'python3 -c "print(1)"' });
  expect((await read()).receipt).toMatchObject({
    undoable: [],
    permanent: [],
    unknown: [{ text: 'Ran ./missing.sh', details: ['failed with exit code 127'] }, {}],
  });
});

test("job_read answers for a task's id, and each list of tasks shows the last note", async () => {
  const { task } = await inTask();
  await done('task_update', { notes: 'The cause is the cache.' });
  expect(await app.call('job_read', { job: task })).toMatchObject({
    headers: { task, task_status: 'active' },
    body: expect.stringContaining('The cause is the cache.'),
  });
  expectRefusal(await app.call('job_read', { job: 'k999' }), 'not_found', 'no task');
  expect((await app.call('remote_status', {})).body).toContain('last note: The cause is the cache.');
  expect((await app.call('history_search', { task })).body).toContain('note: The cause is the cache.');
  const [listed] = await app.owner('listTasks', { query: '', before: null, limit: 1 });
  expect(listed?.lastNote).toBe('The cause is the cache.');
});

test('a change whose kept files were emptied is no longer offered as undoable', async () => {
  const { put, read } = await inTask();
  const file = put('log', 'old');
  const { change } = (await done('remote_exec', { command: `sed -i s/old/new/ ${file}` })).headers;
  expect((await read()).receipt.undoable).toMatchObject([{ details: [`changes ${file}`] }]);
  await app.owner('emptyKept', { serverId: app.serverId });
  expect((await read()).receipt).toMatchObject({ undoable: [], permanent: [{}], canRollBack: false });
  expect([(await app.owner('readChange', { change: change! }))?.canUndo, textOf(file)]).toEqual([
    false,
    'new',
  ]);
});
