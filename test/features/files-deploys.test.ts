import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';

type World = ReturnType<typeof fileWorld>;

function siteOn(world: World, files: Record<string, string>) {
  const { path } = world.remote();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  execFileSync('chown', ['-R', `${world.server.uid}:${world.server.gid}`, path]);
  return path;
}

const ODD = ['odd/-it\'s "so" $(id) *', 'odd/line\nbreak and back\\slash'];
const PAIRS = ['linked', 'locked', 'disk', 'mounted'].flatMap((folder) => [`${folder}/a`, `${folder}/b`]);

/** Enough files to be kept and replaced a folder at a time. */
const many = (text: string, more: string[] = []) =>
  Object.fromEntries(
    [...Array.from({ length: 260 }, (_, index) => `${index % 2}/f${index}`), ...more].map((name) => [
      name,
      `${text} ${name}`,
    ]),
  );

describe.each(['bash', 'busybox'] as const)('a large upload with %s', (shell) => {
  const world = fileWorld({ shell });
  const { call, done } = world;
  const newestBackup = (earlier: string[]) => backups().find((path) => !earlier.includes(path))!;
  function backups() {
    const folder = join(world.server.home, '.gatehouse/backups');
    return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  }

  test('keeps all that each file is, also through a failed check and an undo', async () => {
    const { uid, gid, run, inside } = world.server;
    const remote_path = siteOn(world, many('old', [...ODD, ...PAIRS, 'gone/a', 'gone/b']));
    const at = (name: string) => inside(join(remote_path, name));
    const outside = world.remote();
    const [twin, source] = [join(outside.path, 'twin'), outside.put('source', 'old mounted/a')];
    linkSync(join(remote_path, 'linked/a'), twin);
    chmodSync(at('0/f0'), 0o600);
    chmodSync(at('locked'), 0o555);
    if (shell === 'bash') execFileSync('setfacl', ['-m', 'u:33:r', at('0/f2')]);
    const mounting = `cd ${remote_path} && mount --bind ${source} mounted/a && mount -t tmpfs -o uid=${uid} disk disk &&
      printf 'old disk/a' >disk/a && printf 'old disk/b' >disk/b && chown ${uid}:${gid} disk/*`;
    expect(await run(mounting)).toMatchObject({ code: 0 });
    const traits = () => [
      ...['0/f0', '0/f4', 'disk/a'].map((name) => [modeOf(at(name)), statSync(at(name)).uid]),
      String(execFileSync('getfacl', ['-cnp', at('0/f2')])),
    ];
    const state = () => [treeOf(at('')), traits(), textOf(twin), textOf(source)];
    const [before, traitsBefore] = [state(), traits()];
    const local_path = world.local(
      many('new', [...ODD, ...PAIRS, '0/added', '0/too', 'disk/added', 'disk/too']),
    );
    const upload = { remote_path, local_path, if_exists: 'replace' };

    expectRefusal(await call('remote_save', { ...upload, check: 'false' }), 'check_failed');
    expect(state()).toEqual(before);
    const { change } = (await done('remote_save', upload)).headers;
    expect(state()).toEqual([treeOf(local_path), traitsBefore, 'new linked/a', 'new mounted/a']);
    await done('remote_undo', { change });
    expect(state()).toEqual(before);
  });

  test('gives every file to `owner` with a rename for many, and restore.sh spares what it must', async () => {
    const remote_path = siteOn(world, many('old', ['few/changed', 'few/damaged', 'few/sound']));
    const [before, earlier] = [treeOf(remote_path), world.server.inside('/root/.gatehouse/backups')];
    const local_path = world.local(many('new', ['few/changed', 'few/damaged', 'few/sound', 'new/file']));
    await done('remote_save', { remote_path, local_path, owner: '12:34', sudo: true });
    const owners = (names: string[]) => names.map((name) => statSync(join(remote_path, name)).uid);
    expect(owners(['0/f0', '1/f259', 'new', 'new/file', '0'])).toEqual([12, 12, 12, 12, world.server.uid]);

    const backup = `/root/.gatehouse/backups/${readdirSync(earlier)[0]!}`;
    truncateSync(world.server.inside(`${backup}/files${remote_path}/few/damaged`), 2);
    writeFileSync(`${remote_path}/few/changed`, 'theirs');
    const { code, stderr } = await world.server.run(`sh ${backup}/restore.sh`);
    expect([code, ...stderr.trim().split('\n')]).toEqual([
      1,
      `${remote_path}/few/changed has changed since, and was left alone.`,
      `The backup of ${remote_path}/few/damaged is gone or damaged, so it was not used.`,
    ]);
    expect(treeOf(remote_path)).toEqual({
      ...before,
      'few/changed': 'theirs',
      'few/damaged': 'new few/damaged',
    });
    expect(owners(['0/f0', 'few/sound'])).toEqual([world.server.uid, world.server.uid]);
  });

  if (shell === 'busybox') return;

  /** Has the server run `script` after each call of the program, for the time of the work. */
  async function afterEach<Result>(program: string, script: string, work: () => Promise<Result>) {
    const wrapper = world.server.inside(`/usr/local/bin/${program}`);
    mkdirSync(dirname(wrapper), { recursive: true });
    writeFileSync(wrapper, `#!/bin/sh\n/usr/bin/${program} "$@" || exit\n${script}\n`, { mode: 0o755 });
    return work().finally(() => world.server.run(`rm /usr/local/bin/${program}`));
  }

  test('replaces nothing if one file arrives damaged', async () => {
    const remote_path = siteOn(world, many('old'));
    const [before, local_path] = [treeOf(remote_path), world.local(many('new'))];
    const answer = await afterEach('tar', 'echo x >1/f259', () =>
      call('remote_save', { remote_path, local_path }),
    );
    expectRefusal(answer, 'file_failed', /Nothing was changed.*1\/f259 did not arrive whole/);
    expect(treeOf(remote_path)).toEqual(before);
  });

  test('takes a few renames, and is put back if one of them fails', async () => {
    const remote_path = siteOn(world, many('old'));
    const [before, local_path] = [treeOf(remote_path), world.local(many('new'))];
    const losing = `case "$*" in *'/1/.gatehouse-'*) rm ${remote_path}/1/.gatehouse-*/f* ;; esac`;
    const failed = await afterEach('mv', losing, () => call('remote_save', { remote_path, local_path }));
    expectRefusal(failed, 'file_failed', 'Nothing was changed');
    expect(treeOf(remote_path)).toEqual(before);

    const log = world.remote().put('log', '');
    await afterEach('mv', `printf x >>${log}`, () => done('remote_save', { remote_path, local_path }));
    expect([textOf(log), treeOf(remote_path)]).toEqual(['xxxx', treeOf(local_path)]);
  });

  const SERVER_ONLY = { 'uploads/1/a.jpg': 'a', 'uploads/b.jpg': 'b', 'local.ini': 'c', 'old.html': 'd' };
  const setLevel = (level: 'look_only' | 'ask_here' | 'client_confirms') =>
    world.app.owner('setAccess', { serverId: world.app.serverId, level, timeLimitMinutes: null });

  test('a dry run lists the difference at Look only, and tells nothing of a secret', async () => {
    const remote_path = siteOn(world, { ...SERVER_ONLY, same: '1', page: 'old', '.env': 'A=1' });
    const [before, earlier] = [treeOf(remote_path), backups()];
    const dryRun = (args: object) => done('remote_save', { remote_path, dry_run: true, ...args });
    const guess = (secret: string) =>
      dryRun({
        local_path: world.local({ same: '1', page: 'new', added: '', '.env': secret }),
        if_exists: 'replace',
      });
    const single = (name: string, content: string) =>
      dryRun({ remote_path: `${remote_path}/${name}`, content });
    await setLevel('look_only');
    const [right, wrong] = [await guess('A=1'), await guess('A=2')];
    expect(right.headers).toMatchObject({
      dry_run: 'yes',
      new: '1',
      replaced: '1',
      removed: '6',
      not_compared: '1',
    });
    expect(right.body).toMatch(
      /Removed \(6\):\nlocal.ini[^]*Replaced \(1\):\npage\n\nNew \(1\):\nadded[^]*\.env[^]*uploaded files/,
    );
    expect(wrong.body).toBe(right.body);
    expect((await single('.env', 'A=1')).body).toBe((await single('.env', 'A=2')).body);
    expect((await single('page', 'old')).body).toContain('has this content already');
    expect((await single('page', 'new')).headers).toMatchObject({ replaced: '1', new: '0' });
    expect((await single('a/b', 'new')).headers).toMatchObject({ replaced: '0', new: '2' });
    await setLevel('client_confirms');
    expect([treeOf(remote_path), newestBackup(earlier)]).toEqual([before, undefined]);
  });

  test("removing the server's own data asks in the window at any level, and removing an old build does not", async () => {
    const upload = { local_path: world.local({ page: '' }), if_exists: 'replace' };
    const built = { 'static/media/logo.svg': '', 'assets/settings-B3x_9fQa.js': '', 'old.html': '' };
    await done('remote_save', { ...upload, remote_path: siteOn(world, built) });
    const { card } = await world.app.approving(
      done('remote_save', { ...upload, remote_path: siteOn(world, SERVER_ONLY) }),
    );
    expect(card.warnings).toEqual([
      'This removes 4 files and 2 folders that are on the server and not in the uploaded folder. That includes what looks like uploaded files (2 in uploads/) and settings (local.ini). Your site may need them.',
    ]);
  });

  test('an edit while the card waits is a conflict only in a file that would be written', async () => {
    const same = { a: '1', b: '2', c: '3' };
    const remote_path = siteOn(world, { ...same, 'sub/page': 'old' });
    const local_path = world.local({ ...same, 'sub/page': 'new' });
    async function editing(name: string) {
      const upload = call('remote_save', { remote_path, local_path });
      const { job } = await world.app.nextCard();
      writeFileSync(join(remote_path, name), 'theirs');
      await world.app.owner('approve', { job });
      return upload;
    }
    await setLevel('ask_here');
    expectRefusal(await editing('sub/page'), 'conflict');
    expect(textOf(`${remote_path}/sub/page`)).toBe('theirs');
    expect((await editing('a')).headers).toMatchObject({ status: 'done', replaced: '1' });
    await setLevel('client_confirms');
    expect(treeOf(remote_path)).toEqual({ ...treeOf(local_path), a: 'theirs' });
  });

  test("an undo says when root's file comes back as the account's", async () => {
    const remote_path = siteOn(world, { page: 'old' });
    writeFileSync(join(remote_path, 'roots.html'), 'theirs');
    const upload = { remote_path, local_path: world.local({ page: 'new' }), if_exists: 'replace' };
    const { change } = (await done('remote_save', upload)).headers;
    expect((await done('remote_undo', { change })).body).toContain("roots.html back as this account's");
    expect(treeOf(remote_path)).toEqual({ page: 'old', 'roots.html': 'theirs' });
  });

  test('gitignore leaves out what is ignored, and replace spares it', async () => {
    const remote_path = siteOn(world, { ...SERVER_ONLY, 'sub/x.log': 'theirs', 'sub/keep.log': 'old' });
    const rules = { '.gitignore': 'uploads/\n*.log\n*.ini\n', 'sub/.gitignore': '!keep.log\n' };
    const local_path = world.local({ ...rules, page: '', 'local.ini': 'mine', 'sub/y.log': '' });
    const upload = { remote_path, local_path, if_exists: 'replace', gitignore: true };
    expect((await done('remote_save', upload)).body).toContain(
      'Left out by .gitignore:\nlocal.ini\nsub/y.log',
    );
    expect(
      Object.fromEntries(Object.entries(treeOf(remote_path)).filter(([, what]) => what !== '/')),
    ).toEqual({
      ...rules,
      page: '',
      'uploads/1/a.jpg': 'a',
      'uploads/b.jpg': 'b',
      'local.ini': 'c',
      'sub/x.log': 'theirs',
    });
    const file = { ...upload, local_path: `${local_path}/local.ini` };
    expectRefusal(await call('remote_save', file), 'invalid_arguments', 'for a folder');
    const built = world.local({ '.gitignore': '*\n!.gitignore\n', 'index.html': 'new' });
    expectRefusal(
      await call('remote_save', { ...upload, local_path: built }),
      'invalid_arguments',
      'every file',
    );
  });
});
