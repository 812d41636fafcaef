/** How a folder's new content reaches the stage, with the group, ACL and owner that it would get in its place. */
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { observed } from '../../../platform/async/batches.ts';
import { printBytes, quote } from '../../../platform/shell/quote.ts';
import { pack, readChunks, pipeThrough } from './archive.ts';
import { batchesBy, dotted, verifyCommands } from '../server/batching.ts';
import type { UploadItem } from '../server/folder-steps.ts';
import { SETGID } from '../server/inheritance.ts';
import { inBatches, inGroups, octal, writeBytes } from '../server/shell-functions.ts';
import {
  INLINE_BYTES,
  runInSecondShell,
  streamToFile,
  touchCommand,
  type UploadContext,
  type ContentSource,
} from './sources.ts';

/** Calls that each take the paths of the items with the same command. */
function grouped(items: UploadItem[], top: string, commandOf: (item: UploadItem) => string): string[] {
  return [...Map.groupBy(items, commandOf)].flatMap(([command, some]) =>
    inBatches(
      command,
      some.map(({ name }) => quote(posix.join(top, name))),
    ),
  );
}

/** Parents come in an earlier list than their children. */
const byDepth = (folders: UploadItem[]) =>
  [...Map.groupBy(folders, ({ name }) => (name === '.' ? 0 : name.split('/').length))]
    .sort(([one], [other]) => one - other)
    .map(([, level]) => level);

/** The stage's copies of folders that exist. One that gets new entries passes on the same group and ACL. */
function existingFolderCommands(
  root: string,
  top: string,
  existing: UploadItem[],
  items: UploadItem[],
): string[] {
  const receiving = new Set(items.filter(({ isNew }) => isNew).map(({ name }) => posix.dirname(name)));
  return byDepth(existing).flatMap((level) => {
    const isPlain = ({ name }: UploadItem) => name === '.' || !receiving.has(name);
    const inheriting = level
      .filter((item) => !isPlain(item))
      .map(({ name }) => `mkdir_inheriting ${quote(posix.join(root, name))} ${quote(posix.join(top, name))}`);
    return [...grouped(level.filter(isPlain), top, () => 'mkdir'), ...inheriting];
  });
}

const newFolderCommands = (top: string, folders: UploadItem[]) =>
  byDepth(folders).flatMap((level) => grouped(level, top, ({ mode }) => `new_folders ${octal(mode)}`));

/** For a server with no tar, the files go through the shell. */
async function sendEach(
  context: UploadContext,
  top: string,
  items: UploadItem[],
  count: (bytes: number) => void,
) {
  const pathOf = (item: UploadItem) => `${top}/${item.name}`;
  const run = (lines: string[]) => runInSecondShell(context, { text: inGroups(['set -e', ...lines]) });
  const files = items.filter((item) => item.kind === 'file');

  const small = files.filter((item) => item.size <= INLINE_BYTES);
  for (let batch; (batch = small.splice(0, 64)).length > 0;) {
    await run(batch.map((item) => writeBytes(Buffer.concat([...readChunks(item)]), quote(pathOf(item)))));
    count(batch.reduce((sum, item) => sum + item.size, 0));
  }
  for (const item of files) {
    if (item.size > INLINE_BYTES)
      await streamToFile(context, pathOf(item), Readable.from(readChunks(item)), count);
  }
  await run(
    items.map((item) =>
      item.kind === 'link'
        ? `ln -s -- ${quote(item.target)} ${quote(pathOf(item))}`
        : `${touchCommand(item.mtimeMs)} ${quote(pathOf(item))}`,
    ),
  );
}

/** Sets the owners of new entries, and the modes that did not arrive as planned. Replaced files get theirs later. */
function attributeCommands(top: string, items: UploadItem[]): string[] {
  const made = items.filter(({ isNew }) => isNew);
  const names = new Set(made.map(({ name }) => name));
  const outermost = made.filter(
    ({ name, owner }) => owner && (name === '.' || !names.has(posix.dirname(name))),
  );
  const withModes = batchesBy(
    made.filter(({ kind }) => kind !== 'link'),
    ({ mode }) => octal(mode),
  );
  return [
    ...grouped(outermost, top, ({ owner }) => `chown -hR ${owner?.uid ?? ''}:${owner?.gid ?? ''}`),
    ...withModes.map((some) => {
      const [paths, mode] = [dotted(some.map(({ name }) => name)), octal(some[0].mode)];
      return `within ${quote(top)} find ${paths} -prune ! -perm ${mode} -exec chmod ${mode} {} +`;
    }),
  ];
}

const INCOMPLETE = 'did not arrive whole';

const verifyLinks = (top: string, items: UploadItem[]) =>
  items.flatMap((item) =>
    item.kind === 'link'
      ? `{ links_to ${quote(`${top}/${item.name}`)} ${quote(item.target)} || fail_with ${quote(`${item.name} ${INCOMPLETE}`)}; }`
      : [],
  );

/** Up to here an archive is packed ahead, since it may turn out small enough to travel inside the script. */
const PACKED_AHEAD_BYTES = 4 * INLINE_BYTES;
/** Above the size from which `auto` compresses, so that no small upload falls between the two. */
const INLINE_ARCHIVE_BYTES = 1.5 * INLINE_BYTES;

/** Returns the commands that are still to run, of `ahead` too. */
async function sendArchive(
  context: UploadContext,
  top: string,
  items: UploadItem[],
  { ahead, compress, count }: { ahead: string[]; compress: boolean; count: (bytes: number) => void },
): Promise<string[]> {
  if (items.length === 0) return ahead;
  const extract = `{ mkdir -p ${quote(top)} && cd ${quote(top)} && ${compress ? 'gzip -dc | ' : ''}tar -x -p -o -f -; }`;
  const plain = pack(items, count);
  const archive = compress ? pipeThrough(plain, createGzip({ level: 1, chunkSize: 65_536 })) : plain;
  const size = items.reduce((sum, item) => sum + 1024 + (item.kind === 'file' ? item.size : 0), 0);
  const packed = size <= PACKED_AHEAD_BYTES ? await buffer(archive) : undefined;
  if (packed && packed.length <= INLINE_ARCHIVE_BYTES)
    return [...ahead, `${printBytes(packed)} | ( ${extract} )`];

  // The second shell gets ready while the first makes the stage, and waits for a line that says it is there.
  const opened = observed(context.open(ahead));
  async function* input() {
    await opened;
    yield Buffer.from('\n');
    yield* packed ? [packed] : archive;
  }
  await runInSecondShell(context, { text: `read -r _ && ${extract}`, input: input() }).finally(() => opened);
  return [];
}

/** `items` are what changes, with the folders above it, from `.` down. */
export function folderSource(root: string, items: UploadItem[], compress: boolean): ContentSource {
  const files = items.filter((item) => item.kind === 'file');
  const fileAt = new Map(files.map((file) => [posix.join(root, file.name), file]));
  const bytes = files.reduce((sum, item) => sum + item.size, 0);
  return {
    wholeFolders: true,
    bytes,
    contentOf(path) {
      const file = fileAt.get(path);
      return { chunks: file ? readChunks(file) : [], mtimeMs: file?.mtimeMs };
    },
    nameOf: (step) => `new${step.path.slice(root.length)}`,
    async deliver(context) {
      const { job, remote } = context;
      const top = `${context.stage}/new`;
      const count = job.countBytes(bytes);
      const hasTar = remote.facts.programs.has('tar');
      const folders = items.filter(({ kind }) => kind === 'folder');
      const existing = folders.filter(({ isNew }) => !isNew);
      // tar would chmod a folder, which can drop its setgid bit.
      const madeAhead = folders.filter(({ isNew, mode }) => isNew && (!hasTar || mode & SETGID));
      const notSent = new Set([...existing, ...madeAhead]);
      const sent = items.filter((item) => !notSent.has(item));
      const ahead = [
        ...existingFolderCommands(root, top, existing, items),
        ...newFolderCommands(top, madeAhead),
      ];
      if (!hasTar) await context.open(ahead).then(() => sendEach(context, top, sent, count));
      return [
        ...(hasTar ? await sendArchive(context, top, sent, { ahead, compress, count }) : []),
        ...verifyCommands(quote(top), files, INCOMPLETE),
        ...verifyLinks(top, items),
        ...grouped(madeAhead, top, ({ mtimeMs }) => touchCommand(mtimeMs)),
        ...attributeCommands(top, items),
      ];
    },
  };
}
