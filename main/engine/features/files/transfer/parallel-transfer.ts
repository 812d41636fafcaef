/**
 * A channel carries at most 2 MiB in one round trip, so a large file travels in blocks that several
 * shells take in turn.
 */
import { open, type FileHandle } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import type { Remote, Shell } from '../../../platform/hosts/host.ts';
import { capture } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { requireUploaded } from '../server/errors.ts';
import { streamOutput } from '../server/stream-output.ts';
import { shellFunctions } from '../server/shell-functions.ts';

const BLOCK = 2 * 1024 * 1024;
const PIECE = BLOCK / 8;
/** With the transaction's shell, this leaves two of OpenSSH's ten channels for other calls. */
const SHELLS = 7;
/** Below this, opening the shells takes longer than they save. */
const MIN_BYTES = 4 * BLOCK;
const DD = `dd bs=${BLOCK} iflag=fullblock`;

/** The shells for a file of this size, which the caller releases. None where it should go as one stream. */
export async function openParallelShells({ host, facts, access }: Remote, size: number): Promise<Shell[]> {
  if (size < MIN_BYTES || access.sudo || !facts.programs.has('dd')) return [];
  const shells = await host.spareShells(SHELLS);
  if (shells.length > 2) return shells;
  for (const shell of shells) shell.release();
  return [];
}

/** Takes exact amounts from a stream. */
class ChunkReader {
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  #leftover: Buffer | undefined;

  constructor(chunks: AsyncIterable<Buffer, undefined>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Returns whether there were that many. */
  async *take(bytes: number): AsyncGenerator<Buffer, boolean> {
    for (let left = bytes; left > 0;) {
      const chunk = this.#leftover ?? (await this.#chunks.next()).value;
      if (!chunk) return false;
      this.#leftover = chunk.length > left ? chunk.subarray(left) : undefined;
      yield chunk.subarray(0, left);
      left -= chunk.length;
    }
    return true;
  }

  async text(bytes: number): Promise<string> {
    let text = '';
    for await (const chunk of this.take(bytes)) text += chunk.toString();
    return text;
  }
}

const INODE_BYTES = 24;

/** Prints the file's inode from before and after opening it, and then this shell's blocks up to the first short one. */
const readingScript = (path: string, index: number, shellCount: number) => `set -f
inode() { set -- $(ls -Lid ${quote(path)}); printf '%-${INODE_BYTES}s' "$1"; }
inode; exec 3<${quote(path)} 4>&1; inode
skip=${index}
while report=$(${DD} count=1 skip=$skip 2>&1 <&3 >&4); do
  case $report in *'1+0 records in'*) skip=${shellCount - 1} ;; *) exit 0 ;; esac
done
printf '%s\\n' "$report" | head -n 1 >&2; exit 1`;

/**
 * The file up to its end, wherever that blocksWritten out to be. Returns false, having given nothing, if the path
 * was replaced while the shells opened it: their blocks would then be of different files.
 */
export async function* fetchInParallel(
  remote: Remote,
  path: string,
  shells: Shell[],
): AsyncGenerator<Buffer, boolean> {
  const ended = new AbortController();
  try {
    const readers = shells.map((shell, index) => {
      const text = readingScript(path, index, shells.length);
      return new ChunkReader(streamOutput(remote, path, { text, signal: ended.signal, shell }));
    });
    const inodes = await Promise.all(readers.map((reader) => reader.text(2 * INODE_BYTES)));
    if (new Set(inodes.join(' ').trim().split(/ +/)).size > 1) return false;
    for (;;) for (const reader of readers) if (!(yield* reader.take(BLOCK))) return true;
  } finally {
    ended.abort();
  }
}

/** Prints a line for each block that it has written. */
const writingScript = (path: string, index: number, shellCount: number, blocks: number) => `block=${index}
while [ $block -lt ${blocks} ]; do
  ${DD} count=1 seek=$block conv=notrunc status=none of=${quote(path)} || exit
  echo; block=$((block + ${shellCount}))
done`;

/** Hashes the file on the disk as it grows: one more block for each line of input, and then all the rest. */
const hashingScript = (path: string) => `: >>${quote(path)} && exec 3<${quote(path)} || exit
if openssl dgst -sha256 </dev/null >/dev/null 2>&1; then sum() { openssl dgst -sha256; }; fi
{ while read -r _; do ${DD} count=1 status=none <&3; done; cat <&3; } | sum`;

interface Upload {
  file: string;
  size: number;
  path: string;
  count: (bytes: number) => void;
  signal: AbortSignal;
}

async function* blocksOf(handle: FileHandle, { size, count }: Upload, index: number, shellCount: number) {
  const buffer = Buffer.allocUnsafe(PIECE);
  for (let start = index * BLOCK; start < size; start += shellCount * BLOCK) {
    for (let at = start; at < Math.min(start + BLOCK, size); at += PIECE) {
      const piece = buffer.subarray(0, Math.min(PIECE, size - at));
      const { bytesRead } = await handle.read(piece, 0, piece.length, at);
      if (bytesRead < piece.length) throw new Error('The copy of the file on this computer is incomplete');
      yield piece;
      count(piece.length);
    }
  }
}

/** Returns the SHA-256 of the file that arrived, as the server has read it back. */
export async function sendInParallel(
  remote: Remote,
  [hasher, ...writers]: Shell[],
  upload: Upload,
): Promise<string | undefined> {
  if (!hasher) return undefined;
  const { path } = upload;
  const blocks = Math.ceil(upload.size / BLOCK);
  const ended = new AbortController();
  const signal = AbortSignal.any([upload.signal, ended.signal]);
  const blocksWritten = new PassThrough();
  const written = writers.map(() => 0);
  let hashed = 0;
  function noteWritten(index: number, more: number) {
    written[index] = (written[index] ?? 0) + more;
    for (; (written[hashed % writers.length] ?? 0) > Math.floor(hashed / writers.length); hashed++)
      blocksWritten.write('\n');
  }

  const handle = await open(upload.file);
  try {
    const writing = writers.map((shell, index) =>
      capture(shell, {
        text: writingScript(path, index, writers.length, blocks),
        input: blocksOf(handle, upload, index, writers.length),
        stdout: (lines) => noteWritten(index, lines.length),
        signal,
      }).then((result) => requireUploaded(remote, result)),
    );
    const [hashing] = await Promise.all([
      capture(hasher, {
        text: shellFunctions(remote.facts) + hashingScript(path),
        input: blocksWritten,
        signal,
      }),
      Promise.all(writing).then(() => blocksWritten.end()),
    ]);
    return /\b[0-9a-f]{64}\b/.exec(requireUploaded(remote, hashing).toString())?.[0];
  } finally {
    ended.abort();
    blocksWritten.end();
    await handle.close();
  }
}
