/**
 * A channel carries at most 2 MiB in one round trip, so a large file travels in blocks that several
 * shells take in turn.
 */
import { open, type FileHandle } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import type { Remote, Shell } from '../../../platform/hosts/host.ts';
import { capture, query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { requireUploaded } from '../server/errors.ts';
import { shellFunctions } from '../server/shell-functions.ts';
import { BlockReader } from './block-reader.ts';

const BLOCK = 2 * 1024 * 1024;
/** `dd` copies a block in pieces too: memory for a whole one would cost it more than the copying. */
const PIECES = 8;
const PIECE = BLOCK / PIECES;
/** With the transaction's shell, this leaves two of OpenSSH's ten channels for other calls. */
const SHELLS = 7;
/** Below this, opening the shells takes longer than they save. */
export const LARGE_BYTES = 4 * BLOCK;
const DD = `dd bs=${PIECE} count=${PIECES} iflag=fullblock`;

/** The shells for a file of this size, which the caller releases. None where it should go as one stream. */
export async function openParallelShells({ host, facts, access }: Remote, size: number): Promise<Shell[]> {
  if (size < LARGE_BYTES || access.sudo || !facts.programs.has('dd')) return [];
  const shells = await host.spareShells(SHELLS);
  if (shells.length > 2) return shells;
  for (const shell of shells) shell.release();
  return [];
}

const INODE_BYTES = 24;

/**
 * Prints the file's inode from before and after opening it, and then this shell's blocks up to the first short one.
 * After each block it waits for a line.
 */
const readingScript = (path: string, index: number, shellCount: number) => `set -f
inode() { set -- $(ls -Lid ${quote(path)}); printf '%-${INODE_BYTES}s' "$1"; }
inode; exec 3<${quote(path)} 4>&1; inode
skip=${index * PIECES}
while report=$(${DD} skip=$skip 2>&1 <&3 >&4); do
  case $report in *'${PIECES}+0 records in'*) skip=${(shellCount - 1) * PIECES} ;; *) exit 0 ;; esac
  read -r _ || exit
done
printf '%s\\n' "$report" | head -n 1 >&2; exit 1`;

/**
 * The file up to its end, wherever that turns out to be. Returns false, having given nothing, if the path
 * was replaced while the shells opened it: their blocks would then be of different files. A chunk is overwritten once the
 * next is asked for.
 */
export async function* fetchInParallel(
  remote: Remote,
  path: string,
  shells: Shell[],
): AsyncGenerator<Buffer, boolean> {
  const ended = new AbortController();
  const signal = AbortSignal.any([remote.access.signal, ended.signal]);
  try {
    const readers = shells.map((shell, index) => {
      const text = readingScript(path, index, shells.length);
      const reader = new BlockReader(remote, shell, {
        text,
        path,
        signal,
        aheadBytes: 2 * (BLOCK + INODE_BYTES),
      });
      reader.askForBlock();
      return reader;
    });
    const inodes = await Promise.all(readers.map((reader) => reader.text(2 * INODE_BYTES)));
    if (new Set(inodes.join(' ').trim().split(/ +/)).size > 1) return false;
    for (;;) {
      for (const reader of readers) {
        if (!(yield* reader.take(BLOCK))) return true;
        reader.askForBlock();
      }
    }
  } finally {
    ended.abort();
  }
}

/** Prints a line for each block that it has written. */
const writingScript = (path: string, index: number, shellCount: number, blocks: number) => `block=${index}
while [ $block -lt ${blocks} ]; do
  ${DD} seek=$((block * ${PIECES})) conv=notrunc status=none of=${quote(path)} || exit
  echo; block=$((block + ${shellCount}))
done`;

/** `openssl` uses the processor's instructions for SHA-256, which many a `sha256sum` does not. */
const FAST_SUM =
  'if openssl dgst -sha256 </dev/null >/dev/null 2>&1; then sum() { openssl dgst -sha256; }; fi';

const hashIn = (output: Buffer) => /\b[0-9a-f]{64}\b/.exec(output.toString())?.[0];

/** Undefined for anything but a readable file. */
export async function hashLargeFile({ host, access, facts }: Remote, path: string) {
  const script = `${FAST_SUM}\n[ ! -L ${quote(path)} ] && [ -f ${quote(path)} ] && sum <${quote(path)}`;
  return hashIn((await query(host, access, shellFunctions(facts) + script)).stdout);
}

/** Hashes the file on the disk as it grows: one more block for each line of input, and then all the rest. */
const hashingScript = (path: string) => `: >>${quote(path)} && exec 3<${quote(path)} || exit
${FAST_SUM}
{ while read -r _; do ${DD} status=none <&3; done; cat <&3; } | sum`;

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
    return hashIn(requireUploaded(remote, hashing));
  } finally {
    ended.abort();
    blocksWritten.end();
    await handle.close();
  }
}
