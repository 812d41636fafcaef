import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';

const world = fileWorld();
const { call, done } = world;
const save = async (remote_path: string, content: string, more = {}) =>
  (await done('remote_save', { remote_path, content, ...more })).headers.change!;
const backups = () => join(world.server.home, '.gatehouse/backups');
const changes = () =>
  world.app.owner('listChanges', { serverId: world.app.serverId, before: null, limit: 2 });

/** A change of a file from `old` to `new`, with the folder of its backup. */
async function changed() {
  const earlier = existsSync(backups()) ? readdirSync(backups()) : [];
  const file = world.remote().put('file', 'old');
  const change = await save(file, 'new');
  return {
    file,
    change,
    backup: join(
      backups(),
      readdirSync(backups()).find((name) => !earlier.includes(name))!,
    ),
  };
}
const age = (path: string, days: number) => utimesSync(path, 0, Date.now() / 1000 - days * 86_400);

describe('remote_undo', () => {
  test("brings back a root's file with its mode and owner, and can itself be undone", async () => {
    await world.server.run('echo old >/etc/app.conf; chown 12:34 /etc/app.conf; chmod 640 /etc/app.conf');
    const file = world.server.inside('/etc/app.conf');
    const state = () => [textOf(file), modeOf(file), statSync(file).uid, statSync(file).gid];
    expectRefusal(
      await call('remote_save', { remote_path: '/etc/app.conf', content: 'new' }),
      'file_failed',
      'sudo: true',
    );
    const change = await save('/etc/app.conf', 'new', { sudo: true, mode: '600' });
    const undone = await done('remote_undo', { change });
    expect(state()).toEqual(['old\n', '640', 12, 34]);
    expect((await changes()).map((one) => one.state)).toEqual(['applied', 'undone']);
    expectRefusal(await call('remote_undo', { change }), 'conflict', 'not in effect');
    await done('remote_undo', { change: undone.headers.change });
    expect(state()).toEqual(['new', '600', 12, 34]);
    expect(modeOf(world.server.inside('/root/.gatehouse'))).toBe('700');
  });

  test('removes a created file and its new folders, but none that holds something else', async () => {
    const { path } = world.remote();
    await done('remote_undo', { change: await save(`${path}/a/b/file`, 'x') });
    expect(treeOf(path)).toEqual({});
    const change = await save(`${path}/a/b/file`, 'x');
    writeFileSync(`${path}/a/theirs`, 'y');
    expect((await done('remote_undo', { change })).body).toContain(`keeps the folder ${path}/a,`);
    expect(treeOf(path)).toEqual({ a: '/', 'a/theirs': 'y' });
  });

  test('refuses after somebody changed the content or the mode', async () => {
    const { file, change } = await changed();
    chmodSync(file, 0o600);
    expectRefusal(await call('remote_undo', { change }), 'conflict', 'was changed after');
    chmodSync(file, 0o644);
    writeFileSync(file, 'theirs');
    expectRefusal(await call('remote_undo', { change }), 'conflict', 'was changed after');
    expect(textOf(file)).toBe('theirs');
  });

  test('refuses when the backup is damaged or gone, or the change is unknown', async () => {
    const { file, change, backup } = await changed();
    writeFileSync(`${backup}/0`, 'rot');
    expectRefusal(await call('remote_undo', { change }), 'not_found', 'gone or damaged');
    rmSync(backup, { recursive: true });
    expectRefusal(await call('remote_undo', { change }), 'not_found', 'gone or damaged');
    expectRefusal(await call('remote_undo', { change: 'c9999' }), 'not_found');
    expect(textOf(file)).toBe('new');
  });

  test("runs a command's undo, and the command again to undo that", async () => {
    const { path } = world.remote();
    const ran = await done('remote_exec', { command: 'touch made', undo: 'rm made', cwd: path });
    const undone = await done('remote_undo', { change: ran.headers.change });
    expect(treeOf(path)).toEqual({});
    expectRefusal(await call('remote_undo', { change: ran.headers.change }), 'conflict');
    await done('remote_undo', { change: undone.headers.change });
    expect(treeOf(path)).toEqual({ made: '' });
  });
});

describe('backups', () => {
  test('restore.sh works without Gatehouse, and twice', async () => {
    const { file, backup } = await changed();
    expect((await world.server.run(`sh ${backup}/restore.sh && sh ${backup}/restore.sh`)).code).toBe(0);
    expect([treeOf(join(file, '..')), statSync(file).uid]).toEqual([{ file: 'old' }, world.server.uid]);
  });

  test('a later change clears out those past 30 days, but an undo does not', async () => {
    const [young, old, wanted] = [await changed(), await changed(), await changed()];
    age(young.backup, 29.9);
    for (const { backup } of [old, wanted]) age(backup, 32);
    await done('remote_undo', { change: wanted.change });
    expect(textOf(wanted.file)).toBe('old');
    await changed();
    expect([young, old].map(({ backup }) => existsSync(backup))).toEqual([true, false]);
  });

  test('with no room for one, nothing changes', async () => {
    const { path, put } = world.remote();
    const file = put('file', 'x'.repeat(100_000));
    mkdirSync(backups(), { recursive: true });
    await world.server.run(`mount -t tmpfs -o size=32k,uid=${world.server.uid} disk ${backups()}`);
    const refused = await call('remote_save', { remote_path: file, content: 'new' });
    const left = readdirSync(world.server.inside(backups()));
    await world.server.run(`umount ${backups()}`);
    expectRefusal(refused, 'file_failed', /No backup could be made: the disk is full/);
    expect([treeOf(path), left]).toEqual([{ file: 'x'.repeat(100_000) }, []]);
  });
});

describe('the owner, with the switch off', () => {
  const own = fileWorld();
  const place = (path: string) => ({ serverId: own.app.serverId, path, sudo: false });

  test('browses, and sees files unmasked', async () => {
    await own.app.owner('setLetIn', { serverId: own.app.serverId, on: false });
    const { path, put } = own.remote();
    const text = `password = ${own.server.password}\n`;
    expect(await own.app.owner('openPath', place(put('.env', text)))).toMatchObject({
      kind: 'file',
      text,
      truncated: false,
    });
    expect(await own.app.owner('openPath', place(put('bin', '\0')))).toMatchObject({ text: null });
    expect(await own.app.owner('openPath', place(path))).toMatchObject({
      entries: [{ name: '.env' }, { name: 'bin' }],
    });
    expect(await own.app.owner('openPath', place('/root'))).toEqual({ kind: 'denied', path: '/root' });
    expect(await own.app.owner('openPath', { ...place('/root'), sudo: true })).toMatchObject({
      kind: 'folder',
    });
  });

  test('uploads, downloads and undoes', async () => {
    const file = own.remote().put('file', 'old');
    const content = 'new '.repeat(600_000);
    const local = own.local({ up: content });
    expect(
      await own.app.owner('upload', { ...place(file), localPath: `${local}/up`, replace: true }),
    ).toMatchObject({
      ok: true,
    });
    expect(await own.app.owner('download', { ...place(file), localPath: `${local}/down` })).toMatchObject({
      ok: true,
    });
    expect(textOf(`${local}/down`) === content).toBe(true);

    const [change] = await own.app.owner('listChanges', {
      serverId: own.app.serverId,
      before: null,
      limit: 1,
    });
    expect(change).toMatchObject({ client: 'You', canUndo: true });
    expect(await own.app.owner('undoChange', { change: change!.id })).toEqual({
      ok: true,
      message: 'Undone.',
    });
    expect(textOf(file)).toBe('old');
    expect(
      await own.app.owner('download', { ...place(`${file}x`), localPath: `${local}/none` }),
    ).toMatchObject({ ok: false });
    expect(readdirSync(local)).toEqual(['down', 'up']);
  });
});
