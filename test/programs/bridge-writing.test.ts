import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { Header } from 'tar';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Bounds } from '../../mcp-bridge/local/bounds.ts';
import { Transfers } from '../../main/local-files/transfers.ts';

vi.mock('../../main/contract/limits.ts', () => ({ limits: { folderEntries: 40 } }));

const TIME = 1_500_000_000_000;
let folder, methods, umask;

beforeEach(() => {
  umask = process.umask(0o022);
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-writing-')));
  vi.stubEnv('HOME', join(folder, 'home'));
  vi.stubEnv('XDG_CONFIG_HOME', '');
  const grants = { folder, roots: [folder], ownerFolders: [], ownFile: join(folder, 'bridge') };
  ({ methods } = new Transfers(() => Promise.resolve(new Bounds(grants))));
});
afterEach(() => {
  process.umask(umask);
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

const run = (script) => execSync(script, { cwd: folder, maxBuffer: 1e8 });
const sh = (script) => run(script).toString().trim();
const stat = (path) => statSync(join(folder, path));
const tree = (path = '.') =>
  sh(`find ${path} -mindepth 1 -printf '%P\\n' | LC_ALL=C sort`).split('\n').filter(Boolean);
const state = (path = '.') =>
  sh(`find ${path} ! -type d -printf '%p %m %i %s %l\\n' -o -printf '%p %m\\n' | sort`);
const leftOutNames = ({ leftOut }) => leftOut.map((line) => line.split(':')[0]).sort();

async function send(path, data, { chunk = 100_000, ...options } = {}) {
  const defaults = { kind: 'folder', replace: false, exclude: [], preserveTimes: true, mode: 0o777 };
  const transfer = await methods['local/startWrite']({
    path,
    ownerFolders: [],
    mtimeMs: TIME,
    ...defaults,
    ...options,
  });
  for (let at = 0; at < data.length; at += chunk) {
    methods['local/write']({ ...transfer, data: data.subarray(at, at + chunk) });
  }
  return transfer;
}
const load = async (path, data, options?) => methods['local/finish'](await send(path, data, options));
const loadFile = (path, text, options?) => load(path, Buffer.from(text), { kind: 'file', ...options });

/** Entries are written as `folder/`, `file`, `link -> target` or `hard link => original`. */
function archive(...entries) {
  const blocks = entries.flatMap((entry) => {
    const [path, arrow, linkpath] = entry.split(' ');
    const type = { '->': 'SymbolicLink', '=>': 'Link', device: 'CharacterDevice' }[arrow] ?? 'File';
    const size = type === 'File' && !path.endsWith('/') ? 3 : 0;
    const header = new Header({ path, type, linkpath, size, mode: 0o6777, uid: 4321, mtime: new Date(TIME) });
    header.encode();
    return size ? [header.block, Buffer.concat([Buffer.from('new')], 512)] : [header.block];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

async function expectRefusal(data, code, words, options?) {
  const before = state();
  await expect(load('site', data, options)).rejects.toMatchObject({
    code,
    message: expect.stringContaining(words),
  });
  expect(state()).toBe(before);
}

describe('a file', () => {
  test('appears only at the finish, with its parents, its time and its mode less the umask', async () => {
    const content = randomBytes(250_001);
    const transfer = await send('a/b/file', content, { kind: 'file', mode: 0o4777 });
    expect(tree()).not.toContain('a');
    expect(methods['local/finish'](transfer)).toEqual({ files: 1, bytes: 250_001, leftOut: [] });
    expect(readFileSync(join(folder, 'a/b/file')).equals(content)).toBe(true);
    expect(stat('a/b/file')).toMatchObject({ mode: 0o100755, mtimeMs: TIME });
    expect(tree()).toEqual(['a', 'a/b', 'a/b/file']);
  });

  test('is written through a link, which stays, and keeps the mode that it had', async () => {
    sh('echo old > real && chmod 600 real && ln -s real link');
    await loadFile('link', '', { preserveTimes: false });
    expect(sh('readlink link')).toBe('real');
    expect(stat('real')).toMatchObject({ mode: 0o100600, size: 0 });
    expect(stat('real').mtimeMs).toBeGreaterThan(TIME);
  });

  test('that is aborted leaves nothing, and cannot be finished', async () => {
    const transfer = await send('a/file', Buffer.from('x'), { kind: 'file' });
    methods['local/abort'](transfer);
    expect(() => methods['local/finish'](transfer)).toThrow('has ended');
    expect(tree()).toEqual([]);
  });

  test('never replaces a folder, nor goes below a file', async () => {
    sh('mkdir site && touch file');
    await expect(loadFile('site', 'x', { replace: true })).rejects.toThrow('it is a folder');
    await expect(loadFile('file/x', 'x')).rejects.toThrow('is not a folder');
    expect(tree()).toEqual(['file', 'site']);
  });

  test('is refused if its path has come to lead elsewhere during the load', async () => {
    const transfer = await send('a/config', Buffer.from('x'), { kind: 'file' });
    sh('mkdir .git && ln -s .git a');
    expect(() => methods['local/finish'](transfer)).toThrow('always out of bounds');
    expect(tree()).toEqual(['.git', 'a']);
  });
});

describe('a folder', () => {
  test.each(['tar --format=gnu', 'tar --format=pax', 'busybox tar'])('from %s arrives whole', async (tar) => {
    const deep = `${'d'.repeat(120)}/${'é'.repeat(60)}`;
    sh(`mkdir -p src/${deep} src/empty && ln -s ${deep} src/link && ln -s ../../run src/${deep}/up`);
    for (const name of ['-rf', 'a "b"', 'line\nbreak', `${deep}/строка\nвторая`, 'back\\slash']) {
      writeFileSync(join(folder, 'src', name), name);
    }
    writeFileSync(join(folder, 'src/run'), randomBytes(70_000), { mode: 0o700 });
    sh('ln src/run src/again && touch -d @1500000000 src/run src/empty');
    const report = await load('new/site', run(`${tar} -cf - -C src .`), { chunk: 333 });
    expect(report).toMatchObject({ files: 7, leftOut: [] });
    expect(sh('diff -r --no-dereference src new/site')).toBe('');
    expect(stat('new/site/run')).toMatchObject({ mode: 0o100700, mtimeMs: TIME, nlink: 2 });
    expect([stat('new/site/empty').mtimeMs, stat('new/site').mtimeMs]).toEqual([TIME, TIME]);
    expect(sh('ls -A . new').split(/\s+/)).toEqual(['.:', 'new', 'src', 'new:', 'site']);
  });

  test('may be empty', async () => {
    expect(await load('site', archive(), { mode: 0o770 })).toEqual({ files: 0, bytes: 0, leftOut: [] });
    expect(stat('site').mode).toBe(0o40750);
  });

  test('brings no setuid bit and no owner', async () => {
    await load('site', archive('bin/', 'bin/tool'));
    expect(stat('site/bin/tool')).toMatchObject({ mode: 0o100755, uid: process.getuid() });
    expect(stat('site/bin').mode).toBe(0o40755);
  });

  test('is merged into the working folder itself without anything being made outside it', async () => {
    sh('echo old > a && echo mine > b');
    const transfer = await send('.', archive('a', 'c/d'));
    expect(tree().some((name) => name.startsWith('.gatehouse-'))).toBe(true);
    methods['local/finish'](transfer);
    expect(tree()).toEqual(['a', 'b', 'c', 'c/d']);
    expect(sh('cat a b')).toBe('newmine');
  });

  test('is merged through a local link that stays inside it', async () => {
    sh('mkdir -p site/v2 && ln -s v2 site/current');
    await load('site', archive('current/', 'current/a'));
    expect(tree('site')).toEqual(['current', 'v2', 'v2/a']);
  });

  test('with replace removes what the server lacks, but not what is excluded, out of bounds or left out', async () => {
    sh('mkdir -p site/old/.git site/gone/deep site/was-folder/x outside && touch outside/keep');
    sh('cd site && touch old/a old/.git/HEAD gone/deep/b debug.log was-file shared && ln -s ../outside out');
    const data = archive('was-folder', 'was-file/a', 'out/a', 'server.log', 'shared -> /srv/shared');
    await load('site', data, { replace: true, exclude: ['*.log'] });
    expect(tree('site').join(' ')).toBe(
      'debug.log old old/.git old/.git/HEAD out out/a shared was-file was-file/a was-folder',
    );
    expect(tree('outside')).toEqual(['keep']);
  });

  test('takes the place of a file only with replace', async () => {
    sh('touch site');
    await expectRefusal(archive('a'), 'file_failed', 'it is a file');
    await load('site', archive('a'), { replace: true });
    expect(tree()).toEqual(['site', 'site/a']);
  });

  test('is not merged where a file meets a folder, nor replaced at the cost of a .git', async () => {
    sh('mkdir -p site/folder/.git && touch site/file');
    await expectRefusal(archive('a', 'folder'), 'file_failed', 'it is a folder, and a file on the server');
    await expectRefusal(archive('a', 'file/x'), 'file_failed', 'it is a file, and a folder on the server');
    await expectRefusal(archive('folder'), 'file_failed', 'entries that must stay', { replace: true });
  });

  test.each([false, true])('is put back when a late step fails (replace: %s)', async (replace) => {
    sh('mkdir -p site/old && echo old > site/a && touch site/old/b');
    sh(`mkdir -p src/new && touch src/a src/new/z`);
    const data = run(`tar -cf - -C src --transform s/z/${'n'.repeat(300)}/ a new`);
    await expectRefusal(data, 'file_failed', 'a name is too long. The destination is as it was.', {
      replace,
    });
  });
});

describe('an archive from a server', () => {
  test.each([
    [['../escape']],
    [['a/../../escape']],
    [['{folder}/escape']],
    [['l -> ..', 'l/escape']],
    [['l -> {folder}/outside', 'l/deep/escape']],
    [['l -> ../outside/file', 'l']],
    [['l/escape', 'l -> ../outside']],
    [['h => ../outside/file']],
    [['h => {folder}/outside/file']],
    [['. -> ../outside']],
    [['out/escape']],
    [['out-file']],
    [['dangling/escape']],
    [['repository/config']],
  ])('with %j is refused whole', async (entries) => {
    sh('mkdir -p site/.git outside && touch outside/file && cd site && ln -s ../outside out');
    sh('cd site && ln -s ../outside/file out-file && ln -s ../none dangling && ln -s .git repository');
    const data = archive('harmless', ...entries.map((entry) => entry.replace('{folder}', folder)));
    await expectRefusal(data, 'local_path_forbidden', 'Nothing was loaded');
  });

  test('has its outward links, devices and out-of-bounds names left out and reported', async () => {
    sh('mkdir -p site/abs && ln -s .. site/local');
    const links = [
      'abs -> /srv',
      'up -> ../x',
      'via -> up',
      'sly -> here/..',
      'by -> local/x',
      'git -> .git/config',
    ];
    const names = ['null device', '.GIT/hooks/a', '.GIT/hooks/b', 'sub/.mcp.json', 'copy => sub/.mcp.json'];
    const report = await load(
      'site',
      archive('here -> .', 'sub/ok -> ../here', 'a.log', ...links, ...names),
      { exclude: ['*.log'] },
    );
    expect(leftOutNames(report).join(' ')).toBe('.GIT abs by copy git null sly sub/.mcp.json up via');
    expect(tree('site')).toEqual(['abs', 'here', 'local', 'sub', 'sub/ok']);
  });

  test('cannot reach start-up files or keys in the home folder, even by a link above them', async () => {
    const report = await load(
      '~',
      archive('.ssh/authorized_keys', '.bashrc', '.config -> x', 'x/autostart/a'),
    );
    expect(leftOutNames(report)).toEqual(['.bashrc', '.config', '.ssh']);
    sh('ln -s x home/.config');
    await load('~', archive('notes'), { replace: true });
    expect(tree('home')).toEqual(['.config', 'notes', 'x', 'x/autostart', 'x/autostart/a']);
  });

  test('has a name that is not UTF-8 reported rather than changed', async () => {
    const report = await load(
      'site',
      run(`mkdir src && touch "src/$(printf 'caf\\351')" && tar -cf - -C src .`),
    );
    expect(report.leftOut).toEqual(['caf\uFFFD: its name is not UTF-8']);
  });

  test.each([0, 100, 512, 514, 1024, 2048, 2560])(
    'that is cut after %i bytes is an error',
    async (length) => {
      await expectRefusal(archive('a', 'b').subarray(0, length), 'file_failed', 'cut short');
    },
  );

  test('that is damaged fails the chunks that follow, and the finish', async () => {
    const transfer = await send('site', archive('a').subarray(0, 1024));
    const write = (data) => () => methods['local/write']({ ...transfer, data });
    expect(write(Buffer.alloc(512, 'Welcome! '))).toThrow('is damaged');
    expect(write(Buffer.alloc(1024))).toThrow('is damaged');
    expect(() => methods['local/finish'](transfer)).toThrow('is damaged');
    expect(tree()).toEqual([]);
  });

  test('may not hold more entries than the limit, folders that it only implies included', async () => {
    await expectRefusal(archive(`${'d/'.repeat(40)}a`), 'limit_exceeded', 'more than 40 entries');
  });

  test('never changes anything outside the destination, or leaves a link that leads there', async () => {
    sh('mkdir -p pen/outside && touch pen/outside/a');
    const path = (parts) =>
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }).map((p) => p.join('/'));
    const [name, target] = [path(['a', 'b', 'c']), path(['a', 'b', '.', '..', 'outside'])];
    const linked = fc.tuple(name, fc.constantFrom('->', '->', '=>'), target).map((parts) => parts.join(' '));
    const loads = fc.array(
      fc.tuple(fc.array(fc.oneof(name, linked, linked), { maxLength: 4 }), fc.boolean()),
      { maxLength: 3 },
    );
    const outside = () => state('pen -path pen/site -prune -o');
    const before = outside();
    const property = fc.asyncProperty(loads, async (steps) => {
      rmSync(join(folder, 'pen/site'), { recursive: true, force: true });
      for (const [entries, replace] of steps) {
        await load('pen/site', archive(...entries), { replace }).catch((error) => {
          expect(['local_path_forbidden', 'file_failed']).toContain(error.code);
        });
      }
      expect(outside()).toBe(before);
      const ends = sh('find pen -type l -exec realpath -m {} +').split('\n').filter(Boolean);
      expect(ends.filter((end) => !end.startsWith(join(folder, 'pen/site')))).toEqual([]);
    });
    await fc.assert(property, { seed: 7, numRuns: 100 });
  }, 60_000);
});
