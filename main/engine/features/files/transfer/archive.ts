import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readSync } from 'node:fs';
import { pipeline, type Transform } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { Header, Parser, type ReadEntry } from 'tar';
import { namesOf, paxNames, type PaxNames } from '../../../../contract/pax-names.ts';
import { errorOf } from '../../../../contract/refusal.ts';
import type { FileEntry } from '../../../../contract/views.ts';

/** A stretch of a file on this computer. */
export interface Content {
  file: string;
  offset: number;
  size: number;
}

export type Item = { name: string; mode: number; mtimeMs: number } & (
  { kind: 'folder' } | { kind: 'link'; target: string } | ({ kind: 'file' } & Content)
);

const BLOCK = 512;
const PIECE_BYTES = 128 * 1024;
const ZEROS = Buffer.alloc(2 * BLOCK);
const TYPES = { folder: 'Directory', link: 'SymbolicLink', file: 'File' } as const;

/**
 * GNU's record for a name that does not fit the header. Every tar takes it byte for byte. A pax record is
 * converted to the server's locale, and bsdtar fails on a name that the locale lacks.
 */
function longName(type: 'NextFileHasLongPath' | 'NextFileHasLongLinkpath', name: string): Buffer {
  const size = Buffer.byteLength(name) + 1;
  const blocks = Buffer.alloc(BLOCK * (1 + Math.ceil(size / BLOCK)));
  new Header({ path: '././@LongLink', type, size, mode: 0o644, uid: 0, gid: 0, mtime: new Date(0) }).encode(
    blocks,
  );
  blocks.write(name, BLOCK);
  return blocks;
}

/** Read at once: for a small file, a stream would cost fifty times as much. */
export function* readChunks({ file, offset, size }: Content): Generator<Buffer> {
  const fd = openSync(file, 'r');
  try {
    for (let done = 0; done < size;) {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - done));
      const length = readSync(fd, piece, 0, piece.length, offset + done);
      if (length === 0) throw new Error('The copy of a file on this computer is incomplete');
      done += length;
      yield piece.subarray(0, length);
    }
  } finally {
    closeSync(fd);
  }
}

function* blocksOf(items: Item[], count?: (bytes: number) => void): Generator<Buffer> {
  for (const item of items) {
    const fields = {
      path: item.kind === 'folder' ? `${item.name}/` : item.name,
      size: item.kind === 'file' ? item.size : 0,
      ...(item.kind === 'link' && { linkpath: item.target }),
    };
    const mtime = new Date(Math.max(0, item.mtimeMs));
    const header = new Header({ ...fields, type: TYPES[item.kind], mode: item.mode, mtime, uid: 0, gid: 0 });
    const block = Buffer.allocUnsafe(BLOCK).fill(0);
    if (header.encode(block)) {
      yield longName('NextFileHasLongPath', fields.path);
      if (item.kind === 'link') yield longName('NextFileHasLongLinkpath', item.target);
    }
    yield block;
    if (item.kind !== 'file' || item.size === 0) continue;
    for (const chunk of readChunks(item)) {
      yield chunk;
      count?.(chunk.length);
    }
    yield ZEROS.subarray(0, (BLOCK - (item.size % BLOCK)) % BLOCK);
  }
  yield ZEROS;
}

/** The items as a tar stream, with no owners. `count` is told of the files' bytes. */
export async function* pack(items: Item[], count?: (bytes: number) => void): AsyncGenerator<Buffer> {
  const gathered: Buffer[] = [];
  let bytes = 0;
  for (const piece of blocksOf(items, count)) {
    gathered.push(piece);
    bytes += piece.length;
    if (bytes < PIECE_BYTES) continue;
    yield Buffer.concat(gathered.splice(0));
    bytes = 0;
    // Other calls get their turn, however fast the reader is.
    await setImmediate();
  }
  yield Buffer.concat(gathered);
}

/** The chunks after a transform such as gzip. An error on either side ends both. */
export function pipeThrough(chunks: AsyncIterable<Buffer>, transform: Transform): AsyncIterable<Buffer> {
  return pipeline(chunks, transform, () => undefined);
}

export interface Member {
  entry: ReadEntry;
  /** Relative, with no leading `./` or trailing slash. */
  name: string;
  sha256: string;
}

/** Passes a tar stream through, and meanwhile hashes each member and shows it its content. */
export async function* inspectArchive(
  chunks: AsyncIterable<Buffer>,
  visit: { content?: (entry: ReadEntry, chunk: Buffer) => void; done: (member: Member) => void },
): AsyncGenerator<Buffer> {
  let failure: Error | undefined;
  const guarded = (work: () => void) => {
    try {
      work();
    } catch (error) {
      failure ??= errorOf(error);
    }
  };
  let names: PaxNames = {};
  const parser = new Parser({
    onReadEntry: (entry) => {
      const hash = createHash('sha256');
      Object.assign(entry, namesOf(entry, names));
      names = {};
      const name = entry.path.replace(/^\.\/|\/$/g, '');
      entry.on('end', () => guarded(() => visit.done({ entry, name, sha256: hash.digest('hex') })));
      entry.on('data', (chunk) => {
        hash.update(chunk);
        guarded(() => visit.content?.(entry, chunk));
      });
    },
  });
  parser.on('meta', (text: string) => (names = paxNames(text)));
  parser.on('error', (error: Error) => (failure ??= error));
  let empty = true;
  for await (const chunk of chunks) {
    empty &&= chunk.every((byte) => byte === 0);
    parser.write(chunk);
    if (failure) throw failure;
    yield chunk;
  }
  // The parser takes an archive with no members for no archive at all.
  if (empty) return;
  const ended = once(parser, 'end');
  parser.end();
  await ended;
  if (failure) throw failure;
}

const COMPRESSED =
  /\.(7z|avif|br|bz2|deb|gif|gz|jar|jpe?g|mkv|mov|mp[34]|pdf|png|rpm|tgz|web[mp]|woff2?|xz|zip|zst|bin|iso)$/i;

/** `auto` compresses when there is enough to gain: over 64 KiB, mostly in formats that are not packed already. */
export function shouldCompress(
  compression: 'auto' | 'always' | 'never',
  files: Pick<FileEntry, 'name' | 'size'>[],
): boolean {
  if (compression !== 'auto') return compression === 'always';
  const bytes = (some: typeof files) => some.reduce((sum, file) => sum + file.size + BLOCK, 0);
  const loose = bytes(files.filter((file) => !COMPRESSED.test(file.name)));
  return loose > 65_536 && loose > bytes(files) / 2;
}
