import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { CHUNK_BYTES } from '../../main/contract/link.ts';
import { Bounds } from '../../mcp-bridge/local/bounds.ts';
import { Transfers } from '../../main/local-files/transfers.ts';

vi.mock('../../main/contract/limits.ts', () => ({ limits: { folderEntries: 40 } }));

let folder, methods;
const sh = (script, input?) => execSync(script, { cwd: folder, input, encoding: 'utf8' });

beforeEach(() => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-reading-')));
  vi.stubEnv('HOME', join(folder, 'home'));
  const bounds = new Bounds({ folder, roots: [folder], ownerFolders: [], ownFile: join(folder, 'bridge') });
  ({ methods } = new Transfers(() => Promise.resolve(bounds)));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

async function read(path, exclude: string[] = [], afterChunk = () => undefined) {
  const transfer = await methods['local/startRead']({ path, ownerFolders: [], exclude });
  const chunks: Buffer[] = [];
  for (let data; (data = methods['local/read'](transfer).data).length > 0; afterChunk()) {
    chunks.push(data);
  }
  expect(chunks.every((chunk) => chunk.length <= CHUNK_BYTES)).toBe(true);
  return { data: Buffer.concat(chunks), report: methods['local/finish'](transfer) };
}

const namesIn = (archive) => sh('tar -tf -', archive).split('\n').filter(Boolean);

test.each([0, 1, CHUNK_BYTES, CHUNK_BYTES + 1, 3 * CHUNK_BYTES - 1])(
  'a file of %i bytes is read exactly',
  async (size) => {
    const content = randomBytes(size);
    writeFileSync(join(folder, 'file'), content);
    const { data, report } = await read('file');
    expect(data.equals(content)).toBe(true);
    expect(report).toEqual({ files: 1, bytes: size, leftOut: [] });
  },
);

test('a missing file is not_found', async () => {
  await expect(read('nothing')).rejects.toMatchObject({ code: 'not_found' });
});

test.each(['site/big', 'site'])('reading %s fails if the file shrinks meanwhile', async (path) => {
  sh('mkdir site && head -c 3000000 /dev/zero > site/big');
  const shrink = () => {
    truncateSync(join(folder, 'site/big'), 10);
  };
  await expect(read(path, [], shrink)).rejects.toThrow('changed while it was being read');
});

test('a folder lists parents first, has no hard links, and reports what it leaves out', async () => {
  sh(
    'mkdir -p site/a/.git site/empty && cd site && echo 1 > a/one && ln a/one two && ln -s a l && mkfifo pipe',
  );
  sh(`touch site/a/.git/config site/CLAUDE.md "site/$(printf 'caf\\351')"`);
  const { data, report } = await read('site');
  expect(namesIn(data)).toEqual(['a/', 'a/one', 'empty/', 'l', 'two']);
  expect(sh('tar -tvf - | cut -c1 | tr -d "\\n"', data)).toBe('d-dl-');
  expect(report).toMatchObject({ files: 2, bytes: 4 });
  expect(report.leftOut.map((line) => line.split(':')[0])).toEqual([
    'CLAUDE.md',
    'a/.git',
    'caf\uFFFD',
    'pipe',
  ]);
});

test.each(['tar', 'busybox tar'])('%s unpacks awkward names, links, modes and times', async (tar) => {
  const deep = `${'d'.repeat(120)}/${'é'.repeat(100)}`;
  sh(`mkdir -p site/${deep} copy && ln -s ${deep} site/link`);
  for (const name of ['-rf', 'a "b" \'c\'', 'line\nbreak', 'строка\nвторая', 'back\\slash', `${deep}/x`]) {
    writeFileSync(join(folder, 'site', name), name);
  }
  writeFileSync(join(folder, 'site/run'), randomBytes(CHUNK_BYTES + 700), { mode: 0o700 });
  sh('touch -d @1500000000 site/run');
  sh(`${tar} -xf - -C copy`, (await read('site')).data);
  expect(sh('diff -r --no-dereference site copy')).toBe('');
  expect(statSync(join(folder, 'copy/run'))).toMatchObject({ mode: 0o100700, mtimeMs: 1_500_000_000_000 });
  expect(readFileSync(join(folder, 'copy/link/x'), 'utf8')).toBe(`${deep}/x`);
});

test.each([
  [['*.log'], ['a/', 'a/build/', 'a/build/y', 'build/', 'build/x']],
  [['build/'], ['.hidden.log', 'a/', 'a/b.log']],
  [
    ['a/build', '.*'],
    ['a/', 'a/b.log', 'build/', 'build/x'],
  ],
  [
    ['/build', './a/*', '!nothing', '/'],
    ['.hidden.log', 'a/'],
  ],
])('excluding %j leaves %j, and reports nothing', async (exclude, names) => {
  sh('mkdir -p site/a/build site/build && cd site && touch .hidden.log a/b.log build/x a/build/y');
  const { data, report } = await read('site', exclude);
  expect(namesIn(data)).toEqual(names);
  expect(report.leftOut).toEqual([]);
});

test('too many entries are refused at the start, unless they are excluded', async () => {
  sh('mkdir -p site/many && cd site/many && touch $(seq 40)');
  await expect(read('site')).rejects.toMatchObject({ code: 'limit_exceeded' });
  expect((await read('site', ['many'])).report.files).toBe(0);
});
