import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs';
import { posix, sep } from 'node:path';
import { Header, Pax, type HeaderData } from 'tar';
import { CHUNK_BYTES, type TransferReport } from '../contract/link.ts';
import { withFileErrors, fileFailed } from './file-errors.ts';
import type { Selection } from './selection.ts';

const BLOCK = 512;

type Pieces = Generator<Buffer, void, undefined>;

export function openFile(path: string): { fd: number; stats: Stats } {
  // The flags cover a link or a pipe that took the file's place since it was checked.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const stats = fstatSync(fd);
  if (stats.isFile()) return { fd, stats };
  closeSync(fd);
  throw fileFailed(path, 'it is no longer a file');
}

function* headerOf(name: string, stats: Stats, details: HeaderData): Pieces {
  const mtime = new Date(Math.floor(stats.mtimeMs / 1000) * 1000);
  const data = { path: name, size: 0, mtime, ...details };
  const block = Buffer.alloc(BLOCK);
  const needsPax = new Header({ ...data, mode: stats.mode & 0o777, uid: 0, gid: 0 }).encode(block);
  if (needsPax) yield new Pax(data).encode();
  yield block;
}

interface Filter {
  /** Called for a folder ahead of its entries. */
  enter(name: string): void;
  ignores(name: string, isFolder: boolean): boolean;
}

/** Lists parents before their children. */
export function list(selection: Selection, filter?: Filter, parent = '', names: string[] = []): string[] {
  filter?.enter(parent);
  const entries = readdirSync(selection.pathOf(parent), { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const name = posix.join(parent, entry.name);
    if (selection.excludes(name) || filter?.ignores(name, entry.isDirectory())) continue;
    selection.count();
    const isOrdinary = entry.isFile() || entry.isDirectory() || entry.isSymbolicLink();
    const skipReason = isOrdinary ? selection.skipReason(name) : 'a pipe, a socket or a device';
    if (skipReason) {
      selection.leaveOut(name, skipReason);
      continue;
    }
    names.push(name);
    if (entry.isDirectory()) list(selection, filter, name, names);
  }
  return names;
}

/** A file as its bytes, or a folder as a tar stream. Nothing is read before it is asked for. */
export class LocalReader {
  readonly #report: TransferReport = { files: 0, bytes: 0, leftOut: [] };
  readonly #pieces: Pieces;
  #leftover: Buffer = Buffer.alloc(0);

  constructor(source: string | Selection) {
    if (typeof source === 'string') {
      // A file that cannot be read is refused at the start, before the server is touched.
      closeSync(openFile(source).fd);
      this.#pieces = this.#file(source);
    } else {
      this.#report.leftOut = source.leftOut;
      this.#pieces = this.#folder(source, list(source));
    }
  }

  read(): Buffer {
    const pieces = this.#leftover.length > 0 ? [this.#leftover] : [];
    let size = this.#leftover.length;
    while (size < CHUNK_BYTES) {
      const piece = this.#pieces.next();
      if (piece.done) break;
      pieces.push(piece.value);
      size += piece.value.length;
    }
    const all = (pieces.length === 1 ? pieces[0] : undefined) ?? Buffer.concat(pieces);
    this.#leftover = all.subarray(CHUNK_BYTES);
    return all.subarray(0, CHUNK_BYTES);
  }

  finish(): TransferReport {
    return this.#report;
  }

  close(): void {
    this.#pieces.return();
  }

  *#folder(selection: Selection, names: string[]): Pieces {
    for (const name of names) {
      const path = selection.pathOf(name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) yield* headerOf(`${name}/`, stats, { type: 'Directory' });
      else if (stats.isSymbolicLink()) {
        const linkpath = readlinkSync(path).replaceAll(sep, '/');
        yield* headerOf(name, stats, { type: 'SymbolicLink', linkpath });
      } else yield* this.#file(path, name);
    }
    yield Buffer.alloc(2 * BLOCK);
  }

  /** With a name, the file is an entry of an archive. */
  *#file(path: string, name?: string): Pieces {
    const { fd, stats } = openFile(path);
    try {
      if (name !== undefined) yield* headerOf(name, stats, { type: 'File', size: stats.size });
      // Alone, a file is read to its end, since some report no size. In an archive the header is binding.
      const limit = name === undefined ? Infinity : stats.size;
      let done = 0;
      while (done < limit) {
        const piece = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, limit - done));
        const length = withFileErrors(path, () => readSync(fd, piece));
        if (length === 0) break;
        done += length;
        this.#report.bytes += length;
        yield piece.subarray(0, length);
      }
      const now = fstatSync(fd);
      if (now.mtimeMs !== stats.mtimeMs || now.size !== stats.size || (name && done < limit)) {
        throw fileFailed(path, 'it changed while it was being read');
      }
      this.#report.files += 1;
      if (name !== undefined) yield Buffer.alloc((BLOCK - (done % BLOCK)) % BLOCK);
    } finally {
      closeSync(fd);
    }
  }
}
