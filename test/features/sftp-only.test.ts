import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { FileAction } from '../../main/contract/file-manager.ts';
import { SftpSession } from '../../main/engine/platform/hosts/ssh/sftp-session.ts';
import { OldVersions } from '../../main/engine/platform/store/old-versions.ts';
import { during, letIn } from '../support/engine.ts';
import { expectRefusal, fileWorld, hashOf, modeOf, textOf, treeOf } from '../support/files.ts';
import { startRelay } from '../support/relay.ts';
import { scratchFolder } from '../support/scratch.ts';
import { addSftpAccounts, SFTP_ONLY } from '../support/sftp-accounts.ts';

const world = fileWorld(SFTP_ONLY);
const { call, done } = world;
let jail: string;
beforeAll(async () => {
  jail = await addSftpAccounts(world.server);
});

const REASON = 'only to transfer files (SFTP)';
const undo = (change: string | undefined, more = {}) => done('remote_undo', { change, ...more });
const stateOf = (folder: string) =>
  Object.entries(treeOf(folder)).map(([name, content]) => `${name} ${modeOf(join(folder, name))} ${content}`);

async function setRoom(keptMegabytes: number) {
  const { owner, serverId } = world.app;
  const set = (room: number) =>
    owner('setCommandSettings', { serverId, keptMegabytes: room, autoRehearse: false });
  await set(keptMegabytes);
  onTestFinished(async () => void (await set(5000)));
}

describe('recognition', () => {
  test('the test, the window and remote_status name it, and all that needs a shell gives the true reason', async () => {
    const { owner, serverId, serverState } = world.app;
    const report = await owner('testConnection', { serverId });
    expect(report).toMatchObject({ ok: true, found: { sftpOnly: true } });
    expect(report.message).toContain(REASON);
    expect((await serverState(serverId)).sftpOnly).toBe(true);
    expect((await call('remote_status', {})).body).toContain('SFTP only');

    const path = world.remote().put('a', 'one');
    const edit = { path, old_text: 'one', new_text: 'two' };
    for (const [tool, args] of [
      ['remote_exec', { command: 'ls' }],
      ['remote_inspect', { command: 'ls' }],
      ['terminal_open', {}],
      ['server_overview', {}],
      ['remote_read', { path, sudo: true }],
      ['remote_edit', { ...edit, check: 'true' }],
      ['remote_edit', { ...edit, guard_s: 60 }],
      ['remote_save', { remote_path: path, content: 'two', owner: 'root' }],
    ] as const)
      expectRefusal(await call(tool, args), 'unavailable', REASON);
    await expect(owner('openTerminal', { serverId, size: { cols: 80, rows: 24 } })).rejects.toThrow(REASON);
    expect(textOf(path)).toBe('one');
  });

  test.each([
    ['a chroot', 'jailed', 'automatic'],
    ["a nologin shell, through the system's ssh", 'noshell', 'system'],
  ] as const)('%s takes a folder with a link, an edit, and their undos', async (_, user, sshClient) => {
    const app = await during(letIn(world.server, { user, sshClient }));
    const site = join(user === 'jailed' ? jail : world.server.home, 'site');
    writeFileSync(join(app.folder, 'index.php'), 'one');
    symlinkSync('index.php', join(app.folder, 'link'));
    const saved = await app.call('remote_save', { local_path: app.folder, remote_path: '~/site' });
    const edited = await app.call('remote_edit', { path: 'site/link', old_text: 'one', new_text: 'two' });
    expect(treeOf(site), saved.text + edited.text).toEqual({ 'index.php': 'two', link: '-> index.php' });
    for (const { headers } of [edited, saved]) await app.call('remote_undo', { change: headers.change });
    expect(existsSync(site)).toBe(false);
  });
});

describe('reading', () => {
  test('secrets are masked, and a link to a secret file asks the owner', async () => {
    const { path, put } = world.remote();
    const config = await done('remote_read', { path: put('app.ini', 'password = Xk29fjq8Lm3zz\n') });
    expect(config.body).toMatch(/^password = \[masked:/);
    put('private/.env', 'A=1\n');
    symlinkSync('private', join(path, 'folder'));
    symlinkSync('folder/../folder/.env', join(path, 'notes'));
    const read = await world.app.approving(call('remote_read', { path: join(path, 'notes') }));
    expect(read.headers.path).toBe(join(path, 'private/.env'));
    const load = await world.app.approving(
      call('remote_load', { remote_path: path, local_path: join(world.local(), 'l'), exclude: ['.env'] }),
    );
    expect(JSON.stringify(load.card)).toContain('app.ini holds what look like secrets');
    expect(load.headers.status, load.text).toBe('done');
  });

  test('bad paths get their cause', async () => {
    const { path, put } = world.remote();
    symlinkSync('loop', join(path, 'loop'));
    const read = (name: string) => call('remote_read', { path: `${path}/${name}` });
    put('closed', 'x', 0o000);
    expectRefusal(await read('loop'), 'file_failed', 'loop of links');
    expectRefusal(await read('gone'), 'not_found', 'does not exist');
    expectRefusal(await read('closed/below'), 'not_found', 'is not a folder');
    expectRefusal(await read('gone/../closed'), 'not_found', 'a folder that does not exist');
    expectRefusal(await read('closed'), 'file_failed', /Permission denied\.$/);
  });

  test('a large file is read by range, loaded and saved whole', async () => {
    const text = Array.from({ length: 50_000 }, (_, at) => `${at + 1} ${'.'.repeat(90)}`).join('\n');
    const path = world.remote().put('big.log', text);
    const range = await done('remote_read', { path, offset: 49_999, limit: 1 });
    expect(range.headers).toMatchObject({ lines: '49999-49999 of 50000', sha256: hashOf(text) });
    expect(range.body).toMatch(/^49999 /);
    const local_path = join(world.local(), 'copy');
    await done('remote_load', { remote_path: path, local_path });
    await done('remote_save', { remote_path: `${path}.2`, local_path });
    expect(hashOf(readFileSync(`${path}.2`))).toBe(hashOf(text));
  });
});

describe('changing', () => {
  test('an edit keeps the mode, leaves nothing on the server, and keeps the old version here in private', async () => {
    const { path, put } = world.remote();
    const file = put('page.php', 'the first version', 0o640);
    const { headers } = await done('remote_edit', { path: file, old_text: 'first', new_text: 'next' });
    expect(stateOf(path)).toEqual(['page.php 640 the next version']);
    expect(existsSync(join(world.server.home, '.gatehouse'))).toBe(false);
    const kept = join(world.app.dataFolder, 'old-versions');
    const copy = join(kept, readdirSync(kept).sort().at(-1)!, '0');
    expect([textOf(copy), modeOf(copy), modeOf(kept)]).toEqual(['the first version', '600', '700']);

    const undone = await undo(headers.change);
    expect(stateOf(path)).toEqual(['page.php 640 the first version']);
    await undo(undone.headers.change);
    writeFileSync(copy, 'damaged');
    expectRefusal(await call('remote_undo', { change: headers.change }), 'not_found', 'gone or damaged');
    expect(textOf(file)).toBe('the next version');
  });

  test('a folder has a dry run, replaces every kind of entry, loads, and is undone', async () => {
    const { path, put } = world.remote();
    for (const name of ['same', 'changed', 'extra/deep/file', 'becomes-folder', 'becomes-file/inside'])
      put(name, 'old', 0o600);
    symlinkSync('extra', join(path, 'was-link'));
    const before = stateOf(path);
    const local = world.local({
      same: 'old',
      changed: 'new',
      empty: '',
      'becomes-file': 'new',
      'becomes-folder/a/b': 'new',
      'was-link/deep/file': 'new',
    });
    const args = { local_path: local, remote_path: path, if_exists: 'replace' };
    expect((await done('remote_save', { ...args, dry_run: true })).body).toContain('extra/deep/file');
    expect(stateOf(path)).toEqual(before);
    const { headers } = await done('remote_save', args);
    expect(treeOf(path)).toEqual(treeOf(local));
    expect(modeOf(join(path, 'changed'))).toBe('600');
    const copy = join(world.local(), 'copy');
    await done('remote_load', { remote_path: path, local_path: copy });
    expect(treeOf(copy)).toEqual(treeOf(local));
    await undo(headers.change);
    expect(stateOf(path)).toEqual(before);
  });

  test("hard links and another account's ownership survive", async () => {
    const { path, put } = world.remote();
    const [linked, foreign] = [put('linked', 'a long text'), put('foreign', 'a long text')];
    linkSync(linked, join(path, 'other'));
    chownSync(foreign, 33, world.server.gid);
    chmodSync(foreign, 0o664);
    for (const remote_path of [linked, foreign]) await done('remote_save', { remote_path, content: 'short' });
    expect(treeOf(path)).toEqual({ linked: 'short', other: 'short', foreign: 'short' });
    expect(lstatSync(foreign).uid).toBe(33);
  });

  test('a file that changes while the card waits is a conflict', async () => {
    const { path, put } = world.remote();
    const file = put('.env', 'A=1\n');
    const saving = call('remote_save', { remote_path: file, content: 'A=2\n' });
    const { job } = await world.app.nextCard();
    writeFileSync(file, 'A=3\n');
    await world.app.owner('approve', { job });
    expectRefusal(await saving, 'conflict', 'changed on the server');
    expect(treeOf(path)).toEqual({ '.env': 'A=3\n' });
  });

  test('a failure halfway puts everything back, and a full disk changes nothing', async () => {
    const { path, put } = world.remote();
    put('shut/stays', 'old');
    put('a/b/goes', 'old');
    chmodSync(join(path, 'shut'), 0o555);
    const before = stateOf(path);
    const args = { local_path: world.local({ fresh: 'new' }), remote_path: path, if_exists: 'replace' };
    expectRefusal(await call('remote_save', args), 'file_failed', /Nothing was changed.*Permission denied/);
    expect(stateOf(path)).toEqual(before);

    const disk = await world.server.smallDisk(64 * 1024);
    await done('remote_save', { remote_path: `${disk}/a`, content: 'old' });
    const tooLarge = await call('remote_save', { remote_path: `${disk}/a`, content: '. '.repeat(100_000) });
    expectRefusal(tooLarge, 'file_failed', /Nothing was changed.*is full/);
    expect(treeOf(world.server.inside(disk))).toEqual({ a: 'old' });
  });

  test('a plan covers its own folder, and its task rolls back', async () => {
    const { path, put } = world.remote();
    const { owner, serverId, approving } = world.app;
    const setLevel = (level: 'ask_here' | 'client_confirms') =>
      owner('setAccess', { serverId, level, timeLimitMinutes: null });
    await setLevel('ask_here');
    onTestFinished(async () => void (await setLevel('client_confirms')));
    await world.app.assistant.acceptRules();
    const file = put('a', 'one');
    const { headers } = await approving(call('task_plan', { goal: 'Edit', steps: ['Edit'], paths: [path] }));
    await done('remote_edit', { path: file, old_text: 'one', new_text: 'two' });
    await done('remote_save', { remote_path: `${path}/new/b`, content: 'b' });
    const back = await approving(call('remote_undo', { task: headers.task }));
    expect(treeOf(path), back.text).toEqual({ a: 'one' });
  });

  test('an old version that would not fit raises a card, and nothing promises an undo', async () => {
    await setRoom(0);
    const remote_path = world.remote().put('a', 'old');
    const saved = await world.app.approving(call('remote_save', { remote_path, content: 'new' }));
    expect(JSON.stringify(saved.card)).toMatch(/lost for good/);
    expect(saved.card).toMatchObject({ undo: { possible: false } });
    expect([saved.headers.undo, saved.headers.change, saved.body]).toEqual(['none', undefined, 'Saved.']);
    const edit = { serverId: world.app.serverId, path: remote_path, sudo: false, text: 'mine' };
    const own = await world.app.owner('saveEdit', { ...edit, sha256: hashOf('new') });
    expect(own.message).toContain('could not be undone');
    expect(textOf(remote_path)).toBe('new');
  });

  test('old versions go after 30 days', async () => {
    const versions = new OldVersions(scratchFolder());
    const [young, old] = [await versions.begin('s'), await versions.begin('s')];
    const aged = old.replace(/^\d+/, String(Date.now() - 31 * 86_400_000));
    renameSync(versions.pathOf(old), versions.pathOf(aged));
    await versions.prune();
    expect(readdirSync(versions.pathOf(''))).toEqual([young]);
  });

  test('wherever the connection is cut, the file is whole and the answer is true', async () => {
    const relay = await during(startRelay(world.server.port));
    const app = await during(letIn(world.server, { port: relay.port }));
    const { path, put } = world.remote();
    const file = put('wp.php', 'old');
    const stale = join(path, `.gatehouse-${randomBytes(16).toString('hex')}`);
    mkdirSync(stale);
    utimesSync(stale, 0, 0);
    const save = (content: string) => app.call('remote_save', { remote_path: file, content });
    await save('version 100');
    const start = relay.bytes.up;
    await save('version 101');
    const cost = relay.bytes.up - start;

    // The last requests are the rename and the removal of the stage, and each holds the stage's path.
    const statuses = [];
    for (const early of [cost / 2, stale.length + 150, 20]) {
      const [old, content] = ['version 102', 'version 103'];
      // Also gets the new login out of the way.
      expect((await save(old)).headers.status).toBe('done');
      relay.cutAfter(Math.floor(cost - early), 'up');
      const { headers, text } = await save(content);
      const status = headers.refused ? 'refused' : headers.status!;
      statuses.push(status);
      const possible = { done: [content], refused: [old], outcome_unknown: [old, content] };
      expect(Reflect.get(possible, status), text).toContain(textOf(file));
      if (status === 'outcome_unknown') expect(headers.change).toBeDefined();
      expect(readdirSync(path)).toEqual(['wp.php']);
    }
    expect(statuses).toEqual(['refused', 'outcome_unknown', 'done']);
  });
});

describe("the owner's actions", () => {
  async function act(path: string, action: FileAction) {
    const request = { serverId: world.app.serverId, path, sudo: false, action };
    const preview = await world.app.owner('previewFileAction', request);
    if ('ok' in preview) return preview;
    return world.app.owner('runFileAction', { ...request, ...preview });
  }

  test.each<[FileAction, string]>([
    [{ kind: 'folder', name: 'new' }, 'new 755 /'],
    [{ kind: 'rename', name: 'dir', to: 'else' }, 'else/b 644 inner'],
    [{ kind: 'rename', name: 'a', to: 'b' }, 'b 600 first'],
    [{ kind: 'move', names: ['a', 'link'], to: 'dir' }, 'dir/a 600 first'],
    [{ kind: 'move', names: ['b', 'link'], to: 'dir' }, 'dir/b 644 second'],
    [{ kind: 'delete', names: ['dir', 'link', 'a'] }, 'b 644 second'],
    [{ kind: 'mode', names: ['dir'], set: 0o030, clear: 0o005, inside: true }, 'dir/b 660 inner'],
  ])('%j is made, undone, and made again by undoing the undo', async (action, line) => {
    const { path, put } = world.remote();
    put('a', 'first', 0o600);
    put('b', 'second');
    put('dir/b', 'inner');
    symlinkSync('a', join(path, 'link'));
    const before = stateOf(path);
    const report = await act(path, action);
    expect(report).toMatchObject({ ok: true });
    expect(report.partly).toBeUndefined();
    const after = stateOf(path);
    expect(after).toContain(line);
    expect(after).not.toEqual(before);
    const undone = await undo(report.change);
    expect(stateOf(path)).toEqual(before);
    await undo(undone.headers.change);
    expect(stateOf(path)).toEqual(after);
  });

  test('the undo of a rename never overwrites what has taken the old name', async () => {
    const { path, put } = world.remote();
    put('a', 'first');
    const { change } = await act(path, { kind: 'rename', name: 'a', to: 'b' });
    put('a', 'newer');
    for (const on_conflict of ['stop', 'replace'])
      expectRefusal(await call('remote_undo', { change, on_conflict }), 'conflict');
    expect(treeOf(path)).toEqual({ a: 'newer', b: 'first' });
    rmSync(join(path, 'a'));
    await undo(change);
    expect(treeOf(path)).toEqual({ a: 'first' });
  });

  /** Drops the connection once the next request of this kind has been carried out. */
  function cutAfter(request: 'remove' | 'replace' | 'write', path: string) {
    const real = Reflect.get(SftpSession.prototype, request) as (...words: unknown[]) => Promise<void>;
    const spy = vi.spyOn(SftpSession.prototype, request);
    spy.mockImplementation(async function (this: SftpSession, ...words: unknown[]) {
      await real.apply(this, words);
      if (!words.includes(path)) return;
      this.connection.close();
      await this.connection.closed;
    });
    onTestFinished(() => spy.mockRestore());
  }

  test.each([
    ['replace', 'b', { a: 'moved', b: 'moved', twin: 'old' }],
    ['remove', 'a', { b: 'moved', twin: 'old' }],
  ] as const)(
    'a move that is cut after its %s loses neither the file nor a hard link',
    async (request, name, left) => {
      await setRoom(0);
      const { path, put } = world.remote();
      put('a', 'moved');
      linkSync(put('b', 'old'), join(path, 'twin'));
      cutAfter(request, join(path, name));
      await act(path, { kind: 'rename', name: 'a', to: 'b' });
      expect(treeOf(path)).toEqual(left);
    },
  );

  test('a cut between taking a file away and putting a link in its place is undone without a conflict', async () => {
    const { path, put } = world.remote();
    symlinkSync('elsewhere', join(path, 'a'));
    cutAfter('remove', put('b', 'old'));
    const before = treeOf(path);
    const { change } = await act(path, { kind: 'rename', name: 'a', to: 'b' });
    expect(readdirSync(path)).toEqual(['a']);
    await undo(change);
    expect(treeOf(path)).toEqual(before);
  });

  test('the owner is told which file a cut may have left half written', async () => {
    const { path, put } = world.remote();
    const file = put('a', 'old');
    linkSync(file, join(path, 'twin'));
    cutAfter('write', file);
    const edit = {
      serverId: world.app.serverId,
      path: file,
      sudo: false,
      text: 'new',
      sha256: hashOf('old'),
    };
    expect((await world.app.owner('saveEdit', edit)).message).toContain(`${file} may be half written`);
  });

  test('permissions that have closed a folder are undone', async () => {
    const { path, put } = world.remote();
    put('dir/deeper/run', 'x', 0o755);
    const before = stateOf(path);
    const { change } = await act(path, { kind: 'mode', names: ['dir'], set: 0, clear: 0o111, inside: true });
    expect(modeOf(join(path, 'dir'))).toBe('644');
    await undo(change);
    expect(stateOf(path)).toEqual(before);
  });

  test('the editor saves, and a file travels down and up', async () => {
    const { owner, serverId } = world.app;
    const { path, put } = world.remote();
    const file = { serverId, sudo: false, path: put('a', 'old') };
    const localPath = join(scratchFolder(), 'a');
    await owner('saveEdit', { ...file, text: 'new', sha256: hashOf('old') });
    await owner('download', { ...file, localPath });
    await owner('upload', { ...file, path: `${path}/b`, localPath });
    expect(treeOf(path)).toEqual({ a: 'new', b: 'new' });
  });

  test('a refusal does not offer root', async () => {
    const report = await act('/etc', { kind: 'folder', name: 'new' });
    expect(report).toMatchObject({ ok: false, needsRoot: false });
    expect(report.message).toContain('Permission denied');
  });
});

test('an account that gets a shell later can still undo what it did without one', async () => {
  const { server } = world;
  const app = await during(letIn(server, { user: 'noshell' }));
  const path = world.remote().put('a', 'one', 0o640);
  const { headers } = await app.call('remote_edit', { path, old_text: 'one', new_text: 'two' });
  await server.run("sed -i '/^noshell:/s,/usr/sbin/nologin,/bin/bash,' /etc/passwd");
  expect((await app.owner('testConnection', { serverId: app.serverId })).found?.posix).toBe(true);
  const undone = await app.call('remote_undo', { change: headers.change });
  expect([textOf(path), modeOf(path)], undone.text).toEqual(['one', '640']);
});
