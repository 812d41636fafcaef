import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import type { FileAction, LogCursor } from '../../main/contract/file-manager.ts';
import { fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';

const own = fileWorld();
const place = (path: string, sudo = false) => ({ serverId: own.app.serverId, path, sudo });

async function preview(path: string, action: FileAction) {
  const answer = await own.app.owner('previewFileAction', { ...place(path), action });
  if ('ok' in answer) throw new Error(answer.message);
  return answer;
}
const run = (path: string, action: FileAction, replaces: string[] = []) =>
  own.app.owner('runFileAction', { ...place(path), action, cautions: [], replaces });

async function undo(change: string | undefined) {
  expect(await own.app.owner('undoChange', { change: change! })).toMatchObject({ ok: true });
}

async function save(path: string, edit: (text: string) => string) {
  const view = await own.app.owner('openPath', place(path));
  const base = view.kind === 'file' ? view.text! : '';
  const text = edit(base);
  const review = await own.app.owner('reviewEdit', { ...place(path), base, text });
  return 'ok' in review ? review : own.app.owner('saveEdit', { ...place(path), text, sha256: review.sha256 });
}

test('a name is only a name, whatever it holds', async () => {
  const { path, put } = own.remote();
  const names = ['-rf', `it's "$(touch x)" *`, 'two\nlines', '.env'];
  for (const name of names) put(name, name);
  put('kept/a', 'a');
  const before = treeOf(path);
  expect(await preview(path, { kind: 'delete', names: names.slice(0, 2) })).toMatchObject({ cautions: [] });
  const action: FileAction = { kind: 'move', names, to: 'kept' };
  const { cautions } = await preview(path, action);
  const moved = await own.app.owner('runFileAction', { ...place(path), action, cautions, replaces: [] });
  expect(moved).toMatchObject({ ok: true, message: `Moved 4 items in ${path} to ${path}/kept.` });
  expect(Object.keys(treeOf(`${path}/kept`)).sort()).toEqual([...names, 'a'].sort());
  await undo(moved.change);
  expect(treeOf(path)).toEqual(before);
});

test('a rename replaces only the file that the owner was asked about, and never a folder', async () => {
  const { path, put } = own.remote();
  put('a', 'new');
  put('folder/inner', '');
  const action: FileAction = { kind: 'rename', name: 'a', to: 'b' };
  expect(await preview(path, action)).toMatchObject({ replaces: [], cautions: [] });
  const late = put('b', 'precious');
  const before = treeOf(path);
  expect(await run(path, action)).toMatchObject({
    ok: false,
    message: expect.stringContaining('exists already'),
  });
  expect(await run(path, { ...action, to: 'folder' }, [`${path}/folder`])).toMatchObject({ ok: false });
  expect(await run(path, { kind: 'move', names: ['folder'], to: 'folder' })).toMatchObject({ ok: false });
  expect(treeOf(path)).toEqual(before);

  const replaced = await run(path, action, [late]);
  expect(textOf(late)).toBe('new');
  await undo(replaced.change);
  expect(treeOf(path)).toEqual(before);
});

test('a deletion without a full undo runs only once the owner has been told so', async () => {
  const { path, put } = own.remote();
  const file = put('big', 'bytes');
  const action: FileAction = { kind: 'delete', names: ['big'], freeSpace: true };
  expect(await run(path, action)).toMatchObject({ ok: false });
  expect(existsSync(file)).toBe(true);
  const { cautions } = await preview(path, action);
  expect(cautions.join()).toMatch(/no copy is kept/);
  await own.app.owner('runFileAction', { ...place(path), action, cautions, replaces: [] });
  expect(existsSync(file)).toBe(false);
});

test('a change that the server allows only in part says so, offers root and can be undone', async () => {
  const { path, put } = own.remote();
  const mine = put('mine', '');
  writeFileSync(join(path, 'roots'), '');
  const mode = modeOf(mine);
  const report = await run(path, {
    kind: 'mode',
    names: ['mine', 'roots'],
    set: 0o100,
    clear: 0,
    inside: false,
  });
  expect(report).toMatchObject({ ok: false, needsRoot: true, output: expect.stringContaining('roots') });
  expect(modeOf(mine)).not.toBe(mode);
  await undo(report.change);
  expect(modeOf(mine)).toBe(mode);
});

test("a folder that root makes in the account's folder belongs to the account", async () => {
  const { path } = own.remote();
  const action: FileAction = { kind: 'folder', name: 'new' };
  const made = await own.app.owner('runFileAction', {
    ...place(path, true),
    action,
    cautions: [],
    replaces: [],
  });
  expect(statSync(`${path}/new`).uid).toBe(own.server.uid);
  await undo(made.change);
  expect(treeOf(path)).toEqual({});
});

test.each([
  ['UTF-8 with a BOM and CRLF', (text: string) => Buffer.from(`\ufeff${text}`)],
  ['Latin-1', (text: string) => Buffer.from(text, 'latin1')],
  ['UTF-16', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')],
])('an edit of a file in %s changes no other byte', async (_, bytesOf) => {
  const file = own.remote().put('menu', '');
  writeFileSync(file, bytesOf('café\r\nprice=1\r\nend'));
  expect(await save(file, (text) => text.replace('1', '2\nnew'))).toMatchObject({ ok: true });
  expect(readFileSync(file)).toEqual(bytesOf('café\r\nprice=2\r\nnew\r\nend'));
});

test('a placeholder, a character outside the encoding and a stale review are not saved', async () => {
  const file = own.remote().put('settings', '');
  writeFileSync(file, 'é=1\n', 'latin1');
  expect((await save(file, (text) => `${text}€`)).message).toMatch(/lacks a character.*: €$/);
  const review = await own.app.owner('reviewEdit', { ...place(file), base: 'é=1\n', text: 'é=2\n' });
  const saveAs = (text: string) =>
    own.app.owner('saveEdit', { ...place(file), text, sha256: 'ok' in review ? null : review.sha256 });
  expect((await saveAs('é=[masked:password]')).message).toMatch(/where a secret was hidden/);
  writeFileSync(file, 'theirs');
  expect((await saveAs('é=2\n')).message).toMatch(/was changed on the server/);
  expect(textOf(file)).toBe('theirs');
});

test('a folder goes up and comes down whole, and neither way replaces anything unasked', async () => {
  const remote = `${own.remote().path}/site`;
  const local = own.local({ 'site/.git/HEAD': 'main', 'site/pages/index.html': 'hello' });
  const upload = { ...place(remote), localPath: `${local}/site` };
  execFileSync('mkfifo', [`${local}/site/pipe`]);
  expect(await own.app.owner('upload', upload)).toMatchObject({
    ok: true,
    partly: true,
    message: expect.stringContaining('Left out:\npipe: a pipe'),
  });
  writeFileSync(`${local}/site/pages/index.html`, 'local work');
  expect(await own.app.owner('upload', upload)).toMatchObject({ ok: false });
  const tree = treeOf(remote);
  symlinkSync('/etc/passwd', `${remote}/outside`);

  const report = await own.app.owner('download', { ...place(remote), localPath: local, into: true });
  expect(report).toMatchObject({
    ok: true,
    partly: true,
    message: expect.stringContaining('outside: a link'),
  });
  expect(treeOf(`${local}/${basename(remote)} (2)`)).toEqual(tree);
  expect(await own.app.owner('download', upload)).toMatchObject({ ok: false });
  expect(textOf(`${local}/site/pages/index.html`)).toBe('local work');
});

test('a log is followed through rotation, truncation and a flood', async () => {
  const file = own.remote().put('app.log', 'one\r\ntw');
  let cursor: LogCursor | null = null;
  async function news() {
    const read = await own.app.owner('readLog', { ...place(file), cursor });
    cursor = read.cursor;
    const told = read.parts.flatMap((part) => ('lines' in part ? part.lines : `<${part.event}>`));
    return [
      ...told,
      ...(read.unfinished ? [`${read.unfinished}…`] : []),
      ...(read.missing ? ['<missing>'] : []),
    ];
  }
  expect(await news()).toEqual(['one', 'tw…']);
  appendFileSync(file, 'o\n');
  expect(await news()).toEqual(['two']);
  expect(await news()).toEqual([]);

  appendFileSync(file, 'last\n');
  renameSync(file, `${file}.1`);
  expect(await news()).toEqual(['<missing>']);
  writeFileSync(file, 'fresh\n');
  expect(await news()).toEqual(['last', '<rotated>', 'fresh']);
  writeFileSync(file, 'emptied and longer than before\n');
  expect(await news()).toEqual(['<truncated>', 'emptied and longer than before']);

  appendFileSync(file, `${'flood\n'.repeat(100_000)}end\n`);
  expect([...new Set(await news())]).toEqual(['<skipped>', 'flood', 'end']);
  appendFileSync(file, '\x1b[32mcalm\x1b[0m\n');
  expect(await news()).toEqual(['calm']);
  rmSync(file);
  expect(await news()).toEqual(['<missing>']);
});
