import {
  closeSync,
  existsSync,
  linkSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Level } from '../../main/contract/settings.ts';
import { expectRefusal, fileWorld, hashOf, textOf, treeOf } from '../support/files.ts';
import { scratchFolder } from '../support/scratch.ts';

const world = fileWorld();
const { call, done } = world;

function site(files: Record<string, string>) {
  const { path, put } = world.remote();
  for (const [name, content] of Object.entries(files)) put(name, content);
  return path;
}

async function atLevel(level: Level) {
  const set = (to: Level) =>
    world.app.owner('setAccess', { serverId: world.app.serverId, level: to, timeLimitMinutes: null });
  await set(level);
  onTestFinished(async () => void (await set('client_confirms')));
  await world.app.assistant.acceptRules();
}

describe("the owner's local files", () => {
  test('at Look only, a load overwrites and removes nothing', async () => {
    await atLevel('look_only');
    const remote_path = site({ 'a.txt': 'theirs', 'sub/b.txt': 'b' });
    const cases: [Record<string, string>, string][] = [
      [{ 'notes.txt': 'mine' }, 'replace'],
      [{ 'a.txt': 'mine' }, 'replace'],
      [{ sub: 'mine' }, 'replace'],
      [{ 'sub/b.txt': 'mine' }, 'merge'],
      [{ 'A.TXT': 'mine' }, 'merge'],
    ];
    for (const [files, if_exists] of cases) {
      const local_path = world.local(files);
      const before = treeOf(local_path);
      expectRefusal(
        await call('remote_load', { remote_path, local_path, if_exists }),
        'look_only',
        Object.keys(files)[0],
      );
      expect(treeOf(local_path)).toEqual(before);
    }
    const folder = world.local({ 'a.txt': 'mine', 'real/b.txt': 'mine' });
    const file = { remote_path: `${remote_path}/a.txt`, local_path: join(folder, 'a.txt') };
    expectRefusal(await call('remote_load', file), 'look_only', 'does not exist yet');
    symlinkSync('real', join(folder, 'sub'));
    expectRefusal(
      await call('remote_load', { remote_path, local_path: folder, exclude: ['a.txt'] }),
      'look_only',
    );
    expect(treeOf(folder)).toEqual({ 'a.txt': 'mine', real: '/', 'real/b.txt': 'mine', sub: '-> real' });
  });

  test('at Look only, a load that only adds runs, and can be repeated', async () => {
    await atLevel('look_only');
    const remote_path = site({ 'a.txt': 'a', 'sub/b.txt': 'b' });
    const local_path = world.local({ 'notes.txt': 'mine' });
    await done('remote_load', { remote_path, local_path });
    await done('remote_load', { remote_path, local_path, if_exists: 'replace', exclude: ['notes.txt'] });
    await done('remote_load', { remote_path: `${remote_path}/a.txt`, local_path: join(local_path, 'a.txt') });
    expect(treeOf(local_path)).toEqual({ 'notes.txt': 'mine', 'a.txt': 'a', sub: '/', 'sub/b.txt': 'b' });
  });

  test('at Ask me here, a card lists the local files that a load would remove', async () => {
    await atLevel('ask_here');
    const local_path = world.local({ 'notes.txt': 'mine', a: 'old' });
    const load = { remote_path: site({ a: 'new' }), local_path, if_exists: 'replace' };
    const { card, headers } = await world.app.approving(call('remote_load', load));
    expect(JSON.stringify(card)).toContain('This removes notes.txt from');
    expect(headers.status).toBe('done');
    expect(treeOf(local_path)).toEqual({ a: 'new' });
  });

  test('a client that starts the bridge in the home folder has no allowed folder', async () => {
    const home = scratchFolder();
    const assistant = await world.app.connect({ folder: home, env: { HOME: home } });
    await assistant.acceptRules();
    const load = { remote_path: site({ a: 'a' }), local_path: 'Documents' };
    expectRefusal(await assistant.call('remote_load', load), 'local_path_forbidden', 'Allowed folders: none');
    expect(readdirSync(home)).toEqual([]);
  });
});

describe('what arrives', () => {
  const standIn = (program: string) => join(world.server.home, `${program}.sh`);

  beforeAll(async () => {
    await world.server.run('mkdir -p /usr/local/bin');
    for (const program of ['tar', 'cat']) {
      const script = `#!/bin/sh\n[ ! -f ${standIn(program)} ] || . ${standIn(program)}\nexec /bin/${program} "$@"\n`;
      writeFileSync(world.server.inside(`/usr/local/bin/${program}`), script, { mode: 0o755 });
    }
    await world.server.restart();
  });

  /** Runs these lines on the server ahead of the program, until the test ends. */
  function before(program: string, lines: string) {
    writeFileSync(standIn(program), lines);
    onTestFinished(() => rmSync(standIn(program)));
  }

  test.each(['always', 'never'])(
    'a sparse file from bsdtar is the same bytes, with compression %s',
    async (compression) => {
      // As on macOS, attributes are packed as files unless COPYFILE_DISABLE is set.
      before('tar', `[ "$1" != -c ] || [ -n "$COPYFILE_DISABLE" ] || echo x >._app.db\nexec bsdtar "$@"`);
      const long = `${'n'.repeat(120)}/ü ${'m'.repeat(120)}`;
      const remote_path = site({ 'app.db': 'start', [long]: 'long', '._real': 'real', 'x.log': '' });
      const database = join(remote_path, 'app.db');
      truncateSync(database, 3_000_000);
      const fd = openSync(database, 'r+');
      writeSync(fd, 'middle', 2_000_000);
      closeSync(fd);
      linkSync(join(remote_path, long), join(remote_path, 'linked'));
      const local_path = world.local();
      const { headers } = await done('remote_load', {
        remote_path,
        local_path,
        compression,
        exclude: ['*.log'],
      });
      expect(headers.unverified).toBeUndefined();
      expect(readdirSync(local_path).sort()).toEqual(['._real', 'app.db', 'linked', 'n'.repeat(120)]);
      expect(hashOf(readFileSync(join(local_path, 'app.db')))).toBe(hashOf(readFileSync(database)));
      expect([long, 'linked'].map((name) => textOf(join(local_path, name)))).toEqual(['long', 'long']);
    },
  );

  test.each([
    ['changes a byte', '/bin/tar "$@" | sed s/precious/precioux/; exit', 'a arrived with another hash'],
    ['leaves a file out', 'exec /bin/tar --exclude=b "$@"', 'b did not arrive'],
    ['adds a file', 'exec /bin/tar "$@" -C /etc passwd', 'passwd arrived, but is no file'],
  ])('a folder is not loaded if tar %s', async (_, lines, words) => {
    before('tar', lines);
    const local_path = world.local({ a: 'mine' });
    const load = { remote_path: site({ a: 'precious', b: 'b' }), local_path, compression: 'never' };
    expectRefusal(await call('remote_load', load), 'file_failed', words);
    expect(treeOf(local_path)).toEqual({ a: 'mine' });
  });

  test('a file that bsdtar cannot read is named', async () => {
    before('tar', 'exec bsdtar "$@"');
    const { path, put } = world.remote();
    put('locked', 'x', 0o000);
    const refused = await call('remote_load', { remote_path: path, local_path: world.local() });
    expectRefusal(refused, 'file_failed', /locked.*Permission denied/);
  });

  test('a file that arrives cut short is not loaded', async () => {
    before('cat', 'case $1 in */big) exec head -c 1000 "$1" ;; esac');
    const remote_path = world.remote().put('big', 'line\n'.repeat(300_000));
    const local_path = join(world.local(), 'big');
    expectRefusal(await call('remote_load', { remote_path, local_path }), 'file_failed', 'another hash');
    expect(existsSync(local_path)).toBe(false);
  });

  test('a file that changes during the load is delivered, and named as not verified', async () => {
    // What tar reads is neither the old content nor the new.
    before('tar', '[ "$1" != -c ] || { /bin/tar "$@" | sed s/first/fixed/; echo more >>app.log; exit; }');
    const remote_path = site({ 'app.log': 'first\n', still: 's' });
    const local_path = world.local();
    const { headers, body } = await done('remote_load', { remote_path, local_path });
    expect(headers.unverified).toBe('1');
    expect(body).toMatch(/Not verified.*\n.*app\.log$/);
    expect(treeOf(local_path)).toEqual({ 'app.log': 'fixed\n', still: 's' });
  });

  test('a file that is made anew for each reader can be loaded', async () => {
    const local_path = join(world.local(), 'uptime');
    await done('remote_load', { remote_path: '/proc/uptime', local_path });
    expect(textOf(local_path)).toMatch(/^\d+\.\d+ /);
  });
});

describe('a file that is one long line', () => {
  test('has cards and a history that show only the text around each change', async () => {
    await atLevel('ask_here');
    const words = Array.from({ length: 430_000 }, (_, index) => `w${100_000 + index},`).join(' ');
    const path = world.remote().put('app.min.js', words);
    const { dataFolder } = world.app;
    const historyBytes = () =>
      readdirSync(dataFolder)
        .filter((name) => name.startsWith('history.sqlite'))
        .reduce((sum, name) => sum + readFileSync(join(dataFolder, name)).length, 0);
    const bytesBefore = historyBytes();
    const calls: [string, object][] = [
      ['remote_edit', { path, old_text: 'w300000', new_text: 'tulip' }],
      [
        'remote_save',
        { remote_path: path, content: words.replace('w100500', 'tulip').replace('w500000', 'daisy') },
      ],
    ];
    for (const [tool, args] of calls) {
      const { card, headers, body } = await world.app.approving(call(tool, args));
      expect(headers.status).toBe('done');
      const shown = JSON.stringify(card);
      expect(shown).toMatch(/\+…[\w, ]*tulip/);
      expect(Math.max(shown.length, body.length)).toBeLessThan(3000);
    }
    expect(historyBytes() - bytesBefore).toBeLessThan(2_000_000);
  });
});
