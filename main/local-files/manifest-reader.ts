import { createHash } from 'node:crypto';
import { closeSync, fstatSync, lstatSync, readFileSync, readlinkSync, readSync, type Stats } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { CHUNK_BYTES, type BridgeParams, type Manifest, type TransferReport } from '../contract/link.ts';
import { fileFailed, withFileErrors } from './file-errors.ts';
import { GitIgnore } from './gitignore.ts';
import { list, openFile } from './reader.ts';
import { entryAt } from './real-path.ts';
import type { Selection } from './selection.ts';

/** A read answers after this long with what it has, so that hashing large files does not hold up other work. */
const TURN_MS = 100;

/** Git does not follow a .gitignore that is a link either. */
function rulesIn(folder: string): string | undefined {
  const path = join(folder, '.gitignore');
  return entryAt(path)?.isFile() ? withFileErrors(path, () => readFileSync(path, 'utf8')) : undefined;
}

/** The .gitignore files between the top of the folder's repository and the folder, as far as they may be read. */
function rulesAbove({ folder, bounds }: Selection): GitIgnore {
  const rules = new GitIgnore();
  for (let above = folder; !entryAt(join(above, '.git'));) {
    if (above === dirname(above)) return new GitIgnore();
    above = dirname(above);
    const text = bounds.allows(above) ? rulesIn(above) : undefined;
    const lead = `${relative(above, folder).replaceAll(sep, '/')}/`;
    if (text !== undefined) rules.files.unshift({ within: '', lead, text });
  }
  return rules;
}

function entryOf(path: string, name: string, stats: Stats): Manifest['entries'][number] {
  const common = { name, mode: stats.mode & 0o777, mtimeMs: Math.floor(stats.mtimeMs / 1000) * 1000 };
  if (stats.isDirectory()) return { ...common, kind: 'folder' };
  if (!stats.isSymbolicLink()) return { ...common, kind: 'file', size: stats.size };
  return { ...common, kind: 'link', target: readlinkSync(path).replaceAll(sep, '/') };
}

/** A folder as a list of its entries, and then the hashes or the contents of the files that are asked for. */
export class ManifestReader {
  readonly manifest: Manifest;
  readonly #listed: { path: string; stats: Stats }[];
  readonly #buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  #pieces: Generator<Buffer, void, undefined> | undefined;
  #leftover: Buffer = Buffer.alloc(0);

  constructor(selection: Selection, gitignore: boolean) {
    const rules = gitignore ? rulesAbove(selection) : new GitIgnore();
    const ignored: string[] = [];
    const enter = (name: string) => {
      const text = rulesIn(selection.pathOf(name));
      if (text !== undefined) rules.files.push({ within: name && `${name}/`, lead: '', text });
    };
    const ignores = (name: string, isFolder: boolean) =>
      rules.ignores(name, isFolder) && ignored.push(name) > 0;
    const listed = list(selection, gitignore ? { enter, ignores } : undefined).map((name) => {
      const path = selection.pathOf(name);
      return { name, path, stats: lstatSync(path) };
    });
    this.#listed = listed;
    const entries = listed.map(({ path, name, stats }) => entryOf(path, name, stats));
    this.manifest = { entries, leftOut: selection.leftOut, ignored, ignoreFiles: rules.files };
  }

  read(want: BridgeParams<'local/read'>['want']): Buffer {
    if (want) {
      this.close();
      this.#pieces = want.of === 'hashes' ? this.#hashes(want.entries) : this.#contents(want.entries);
    }
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const deadline = performance.now() + TURN_MS;
    let size = 0;
    while (size < CHUNK_BYTES && (size === 0 || performance.now() < deadline)) {
      const piece = this.#leftover.length > 0 ? this.#leftover : this.#pieces?.next().value;
      if (!piece) break;
      const taken = piece.copy(chunk, size);
      this.#leftover = piece.subarray(taken);
      size += taken;
    }
    return chunk.subarray(0, size);
  }

  finish(): TransferReport {
    return { files: 0, bytes: 0, leftOut: this.manifest.leftOut };
  }

  close(): void {
    this.#pieces?.return();
    this.#leftover = Buffer.alloc(0);
  }

  *#hashes(entries: number[]): Generator<Buffer, void, undefined> {
    for (const entry of entries) {
      const hash = createHash('sha256');
      for (const piece of this.#contents([entry])) hash.update(piece);
      yield hash.digest();
    }
  }

  /** A piece lasts until the next is asked for. */
  *#contents(entries: number[]): Generator<Buffer, void, undefined> {
    for (const entry of entries) {
      const listed = this.#listed[entry];
      if (!listed) throw new Error(`The folder has no entry ${entry}`);
      const { path, stats } = listed;
      const { fd } = openFile(path);
      try {
        let left = stats.size;
        for (let length = 1; left > 0 && length > 0; left -= length) {
          length = withFileErrors(path, () =>
            readSync(fd, this.#buffer, 0, Math.min(CHUNK_BYTES, left), null),
          );
          yield this.#buffer.subarray(0, length);
        }
        const now = fstatSync(fd);
        if (left > 0 || now.mtimeMs !== stats.mtimeMs || now.size !== stats.size)
          throw fileFailed(path, 'it changed while it was being read');
      } finally {
        closeSync(fd);
      }
    }
  }
}
