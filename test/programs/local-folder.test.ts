import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { LocalFiles } from '../../main/engine/core/access/local-files.ts';
import type { Job } from '../../main/engine/core/jobs/job.ts';
import { openLocalFolder } from '../../main/engine/features/files/transfer/local-folder.ts';
import { Transfers } from '../../main/local-files/transfers.ts';
import { Bounds } from '../../mcp-bridge/local/bounds.ts';
import { hashOf } from '../support/files.ts';
import { scratchFolder } from '../support/scratch.ts';

const top = scratchFolder();

function folderWith(files: Record<string, string | Buffer>, folder = mkdtempSync(join(top, 'f'))) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** An older bridge drops the parameters that it does not know. */
function open(path: string, { gitignore = false, isOlder = false } = {}) {
  const bounds = new Bounds({ folder: top, roots: [], ownerFolders: [], ownFile: '/none' });
  const { methods } = new Transfers(() => Promise.resolve(bounds));
  const local = Object.fromEntries(
    Object.entries(methods).map(([name, method]) => [
      name,
      async (params: object) => method(isOlder ? { ...params, manifest: undefined } : params),
    ]),
  ) as LocalFiles;
  const job = { signal: new AbortController().signal } as Job;
  const source = { path, ownerFolders: [], exclude: [] };
  return openLocalFolder({ job, local, source, folder: folderWith({}) }, gitignore);
}

test.each([false, true])('files are hashed and copied byte for byte (older bridge: %s)', async (isOlder) => {
  const files = { a: 'one', empty: '', 'sub/large': Buffer.alloc(1_200_000, 'xyz'), z: 'last' };
  const folder = await open(folderWith(files), { isOlder });
  const [hashes, copies] = [await folder.hashes(), await folder.copy(Object.keys(files))];
  for (const [name, content] of Object.entries(files)) {
    const { file, offset, size } = copies.get(name)!;
    const copied = readFileSync(file).subarray(offset, offset + size);
    expect([hashes.get(name)?.sha256, hashOf(copied)]).toEqual([hashOf(content), hashOf(content)]);
  }
});

test('only the files that are asked for are copied, and not if they have changed', async () => {
  const path = folderWith({ a: 'one', b: 'two' });
  const folder = await open(path);
  await folder.hashes();
  expect([...(await folder.copy(['a'])).keys()]).toEqual(['a']);
  writeFileSync(`${path}/b`, 'other');
  await expect(folder.copy(['b'])).rejects.toThrow('changed while it was being read');
});

test('an older bridge refuses gitignore', async () => {
  await expect(open(folderWith({ a: '' }), { gitignore: true, isOlder: true })).rejects.toThrow(
    'cannot honour gitignore',
  );
});

const FILES = ['a', 'x.log', 'X.LOG', '#c', '!d', 'e f', '[g]'];
const FOLDERS = ['', 'build/', 'src/', 'src/build/', 'src/[g] h/', 'src/build/deep/'];
const PATTERNS = String.raw`a /a *.log build build/ /build src/build src/* **/deep build/** src/**/a * */ ?.log [a-x].log \#c #c \!d \[g] deep/a`;
const rules = fc
  .tuple(
    fc.constantFrom('', '\ufeff'),
    fc.array(
      fc.tuple(fc.constantFrom('', '', '!'), fc.constantFrom(...PATTERNS.split(' '), 'e f', 'a  ', '')),
      { maxLength: 4 },
    ),
    fc.constantFrom('\n', '\r\n'),
  )
  .map(([mark, lines, end]) => mark + lines.map((line) => line.join('')).join(end));

test('what is left out, and what replace spares, is what git check-ignore names', async () => {
  const names = FOLDERS.flatMap((folder) => FILES.map((name) => folder + name));
  const repository = folderWith(Object.fromEntries(names.map((name) => [`site/${name}`, ''])));
  const site = join(repository, 'site');
  execFileSync('git', ['init', '-q', repository]);
  const property = fc.asyncProperty(rules, rules, rules, rules, async (above, own, src, build) => {
    const files = {
      '../.gitignore': `${above}\n!/site`,
      '.gitignore': own,
      'src/.gitignore': src,
      'src/build/.gitignore': build,
    };
    folderWith(files, site);
    const asked = [...names, ...FOLDERS.map((folder) => `${folder}absent.log`)];
    const git = spawnSync('git', ['check-ignore', '-z', '--stdin'], { cwd: site, input: asked.join('\0') });
    const ignored = git.stdout.toString().split('\0').slice(0, -1);
    const opening = open(site, { gitignore: true });
    if (names.every((name) => ignored.includes(name))) {
      await expect(opening).rejects.toThrow('every file');
      return;
    }
    const folder = await opening;
    const sent = new Set(folder.items.map(({ name }) => name));
    expect(asked.filter((name) => folder.ignores(name, false))).toEqual(ignored);
    expect(names.filter((name) => !sent.has(name))).toEqual(ignored.filter((name) => names.includes(name)));
  });
  await fc.assert(property, { seed: 19, numRuns: 80 });
});

test('a folder that the repository ignores as a whole is still sent when it is named', async () => {
  const repository = folderWith({
    '.git/HEAD': '',
    '.gitignore': 'dist/\n.env\n',
    'dist/a': '',
    'dist/.env': '',
  });
  const { items } = await open(`${repository}/dist`, { gitignore: true });
  expect(items.map(({ name }) => name)).toEqual(['a']);
});
