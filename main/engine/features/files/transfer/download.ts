import { createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { FileEntry } from '../../../../contract/views.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { pack, pipeThrough, type Item } from './archive.ts';
import { findCommand, listWhole, portablePatterns } from '../server/listing.ts';
import * as sftp from '../sftp/contents.ts';
import { fetchInParallel, openParallelShells } from './parallel-transfer.ts';
import { streamOutput } from '../server/stream-output.ts';

/**
 * A stream to the end of the file, whatever its size was said to be: the size only chooses the method. With a size, a
 * chunk may be overwritten once the next is asked for.
 */
export async function* fetchFile(remote: Remote, path: string, size = 0): AsyncGenerator<Buffer> {
  remote.access.voided?.throwIfAborted();
  if (remote.facts.sftpOnly) return yield* sftp.fetchFile(remote, path);
  const shells = await openParallelShells(remote, size);
  try {
    if (shells.length > 0 && (yield* fetchInParallel(remote, path, shells))) return;
  } finally {
    for (const shell of shells) shell.release();
  }
  yield* streamOutput(remote, path, { text: `cat ${quote(path)}` });
}

/**
 * Packs each file as its plain bytes. GNU tar takes further options from TAR_OPTIONS, and on macOS bsdtar adds a
 * `._` file of attributes. bsdtar's own format also holds a sparse file as a map of its holes, under another name.
 * Its gnutar format fills the holes, but the parser rejects its links with long names, so a second tar converts it back.
 */
const tarScript = (folder: string, compress: string, excludes: string) => `cd ${quote(folder)} || exit
unset TAR_OPTIONS; export COPYFILE_DISABLE=1
case $(tar --version 2>&1) in
  *bsdtar*) exec 3>&1
    code=$({ { tar -c --format=gnutar -f - ${excludes} .; echo $? >&4; } | tar -c ${compress} -f - @- >&3; } 4>&1) &&
      exit "$code" ;;
  *) tar -c ${compress} -f - ${excludes} . ;;
esac`;

export function fetchByTar(
  remote: Remote,
  folder: string,
  exclude: string[],
  compress: boolean,
): AsyncIterable<Buffer> {
  const excludes = portablePatterns(exclude).map((pattern) => quote(`--exclude=${pattern}`));
  const text = tarScript(folder, compress ? '-z' : '', excludes.join(' '));
  const archive = streamOutput(remote, folder, {
    text,
    harmless: /file changed as we read it|socket ignored/,
  });
  return compress ? pipeThrough(archive, createGunzip({ chunkSize: 256 * 1024 })) : archive;
}

/** For a server with no tar: the files come one by one to a scratch folder, and are packed here. */
export async function* fetchEach(
  remote: Remote,
  folder: string,
  entries: FileEntry[],
  scratch: string,
  count: (bytes: number) => void,
): AsyncGenerator<Buffer> {
  const copyOf = (index: number) => join(scratch, String(index));
  const files = entries.flatMap((entry, index) =>
    entry.kind === 'file'
      ? { local: copyOf(index), remote: posix.join(folder, entry.name), size: entry.size }
      : [],
  );
  const sized = files.filter((file) => file.size > 0);
  const copied = !remote.access.sudo && (await remote.host.download(sized, count, remote.access.signal));
  for (const file of files) {
    if (copied && file.size > 0) continue;
    await pipeline(fetchFile(remote, file.remote), createWriteStream(file.local));
    count(file.size);
  }
  const items: Item[] = [];
  for (const [index, { name, kind, mode, mtimeMs, target }] of entries.entries()) {
    const common = { name, mode: parseInt(mode, 8), mtimeMs };
    if (kind === 'folder') items.push({ ...common, kind });
    if (kind === 'link') items.push({ ...common, kind, target: target ?? '' });
    if (kind === 'file')
      items.push({ ...common, kind, file: copyOf(index), offset: 0, size: (await stat(copyOf(index))).size });
  }
  yield* pack(items);
}

const CANDIDATE_BYTES = 8_000_000;
/** Words near a secret, a password in an address, or a long run that may be a token. The masker decides. */
const CANDIDATE = 'pass|pwd|secret|token|key|credential|auth|://[^/]*:.*@|[a-z0-9_-]{20}';

const SEARCHED_BYTES = 1024 * 1024;

/** The server cannot search, so each file comes here for it. */
async function candidateLinesOverSftp(remote: Remote, folder: string, exclude: string[]) {
  const paths = (await listWhole(remote, folder, exclude)).flatMap(({ name, kind, size }) =>
    kind === 'file' && size < SEARCHED_BYTES ? posix.join(folder, name) : [],
  );
  const candidate = new RegExp(CANDIDATE, 'i');
  const byFile = new Map<string, string>();
  let characters = 0;
  await sftp.readEach(remote, paths, SEARCHED_BYTES, (path, content) => {
    if (content.includes(0) || characters >= CANDIDATE_BYTES) return;
    const starts = content
      .toString()
      .split('\n')
      .map((line) => line.slice(0, 1000));
    const lines = starts
      .filter((line) => candidate.test(line))
      .slice(0, 200)
      .join('\n');
    characters += lines.length;
    if (lines) byFile.set(posix.relative(folder, path), `${lines}\n`);
  });
  return characters < CANDIDATE_BYTES ? byFile : undefined;
}

/** For each of a folder's text files under 1 MiB, the lines that may hold a secret. Undefined if they are too many. */
export async function secretCandidateLines(remote: Remote, folder: string, exclude: string[]) {
  if (remote.facts.sftpOnly) return candidateLinesOverSftp(remote, folder, exclude);
  const search = `-type f -size -2048 -exec grep -HIiE -m 200 ${quote(CANDIDATE)} {} +`;
  const script = `cd ${quote(folder)} && ${findCommand(portablePatterns(exclude))} ${search} 2>/dev/null | cut -c 1-1000 | head -c ${CANDIDATE_BYTES}`;
  const { code, stdout } = await query(remote.host, remote.access, script);
  if (code !== 0 || stdout.length >= CANDIDATE_BYTES) return undefined;
  const byFile = new Map<string, string>();
  for (const [, name = '', line = ''] of stdout.toString().matchAll(/^(?:\.\/)?([^:\n]*):([^\n]*)/gm))
    byFile.set(name, `${byFile.get(name) ?? ''}${line}\n`);
  return byFile;
}
