/** Copies a file or a folder to this computer. */
import { join, posix } from 'node:path';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { FileEntry } from '../../../contract/views.ts';
import { writeLocal, type LocalFiles } from '../../core/access/local-files.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { FileContext, FileDeps } from './context.ts';
import { noteRead } from './read-hashes.ts';
import { leftOutText } from './step-lists.ts';
import { inspectArchive } from './transfer/archive.ts';
import { fetchByTar, fetchEach, fetchFile } from './transfer/download.ts';
import { hashChunks } from './transfer/hashing.ts';
import { excludeMatcher } from './server/listing.ts';
import {
  contentOf,
  isHash,
  localContents,
  lostPaths,
  type Contents,
  type Destination,
} from './transfer/local-losses.ts';
import type { ResolvedPath } from './server/locate.ts';
import { LoadVerifier } from './transfer/verify-load.ts';

interface Load {
  resolved: ResolvedPath;
  entry: FileEntry;
  destination: Destination;
  /** What a folder held when the load was planned. Undefined for a file. */
  folder?: { entries: FileEntry[]; compress: boolean };
  /** Names in the destination, which the owner must agree to lose. */
  removals: string[];
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    load_files: Load;
  }
}

interface Arrival {
  /** The path on the server. */
  source: string;
  /** Its files when the load was planned, named as in `Contents`. */
  listed: FileEntry[];
  destination: Destination;
  chunks: AsyncIterable<Buffer>;
  received: Contents;
}

export const someOf = (paths: string[], most: number) => [
  ...paths.slice(0, most).map(oneLine),
  ...(paths.length > most ? [`and ${paths.length - most} more`] : []),
];

/** Judged by what really arrived, just before it is put in place. */
async function requireNoLoss(context: FileContext, destination: Destination, received: Contents) {
  const { job, caller, server, servers } = context;
  if (job.record.byOwner || servers.get(server.id).level !== 'look_only') return;
  const lost = lostPaths(destination, await localContents(caller.local, destination, job.signal), received);
  if (lost.length === 0) return;
  throw new Refusal(
    'look_only',
    `${server.name} is at "Look only", where a load only adds files to this computer. This one would overwrite or remove ${someOf(lost, 5).join(', ')}. Nothing was written. Use a local_path that does not exist yet.`,
  );
}

/** Writes the chunks, which fill `received` as they pass. Nothing is put in place before it is verified. */
async function writeVerified(
  context: FileContext,
  local: LocalFiles,
  { source, listed, destination, chunks, received }: Arrival,
) {
  const remotePathOf = (name: string) => posix.join(source, name);
  const verifier = new LoadVerifier(
    context.remote,
    new Map(listed.map((file) => [remotePathOf(file.name), file])),
  );
  const isExcluded = excludeMatcher(destination.kind === 'folder' ? destination.exclude : []);
  const copies = () =>
    [...received]
      .filter(([name, content]) => isHash(content) && !isExcluded(name))
      .map(([name, sha256]) => ({
        remotePath: remotePathOf(name),
        localPath: join(destination.path, name),
        sha256,
      }));
  let unverified: string[] = [];
  async function* verified() {
    yield* chunks;
    unverified = await verifier.verify(new Map(copies().map((copy) => [copy.remotePath, copy.sha256])));
    await requireNoLoss(context, destination, received);
  }
  const report = await writeLocal(local, destination, verified()).finally(() => verifier.close());
  context.loads.remember(context.server.id, copies());
  const doubts = [
    '',
    'Not verified: these changed on the server during the load, so a copy may be incomplete or mix old and new content.',
    ...someOf(unverified, 30),
  ];
  return {
    ...report,
    unverified: unverified.length || undefined,
    text: context.masker.mask(
      `Loaded.${unverified.length > 0 ? doubts.join('\n') : ''}${leftOutText(report.leftOut)}`,
    ),
  };
}

async function loadFile(
  context: FileContext,
  local: LocalFiles,
  { resolved, entry, destination }: Load,
): Promise<Outcome> {
  const { job, remote } = context;
  const count = job.countBytes(entry.size);
  const fresh = resolved.whole && job.record.approvedBy !== 'owner' ? resolved.head : undefined;
  async function* counted() {
    for await (const chunk of fresh ? [fresh] : fetchFile(remote, resolved.path, entry.size)) {
      count(chunk.length);
      yield chunk;
    }
  }
  let sha256 = '';
  const received: Contents = new Map();
  async function* hashed() {
    sha256 = yield* hashChunks(counted());
    received.set('', sha256);
  }
  const listed = [{ ...entry, name: '' }];
  const arrival = { source: resolved.path, listed, destination, chunks: hashed(), received };
  const { bytes, unverified, text } = await writeVerified(context, local, arrival);
  noteRead(context, resolved.path, sha256);
  const headers = { path: resolved.path, local_path: destination.path, bytes, sha256, unverified };
  return { status: 'done', headers, text };
}

async function loadFolder(
  context: FileContext,
  local: LocalFiles,
  load: Load,
  { entries, compress }: NonNullable<Load['folder']>,
): Promise<Outcome> {
  const { job, remote } = context;
  const { resolved, destination } = load;
  const listed = entries.filter((entry) => entry.kind === 'file');
  const count = job.countBytes(listed.reduce((sum, file) => sum + file.size, 0));
  const byTar = remote.facts.programs.has('tar');
  const archive = byTar
    ? fetchByTar(remote, resolved.path, destination.exclude, compress)
    : fetchEach(remote, resolved.path, entries, await context.scratch(), count);
  const received: Contents = new Map();
  const chunks = inspectArchive(archive, {
    content: (_entry, chunk) => count(byTar ? chunk.length : 0),
    done: (member) => received.set(member.name, contentOf(member, received)),
  });
  const arrival = { source: resolved.path, listed, destination, chunks, received };
  const { files, bytes, unverified, text } = await writeVerified(context, local, arrival);
  const headers = { path: resolved.path, local_path: destination.path, files, bytes, unverified };
  return { status: 'done', headers: { ...headers, compression: compress ? 'gzip' : 'none' }, text };
}

export const loadKind = (deps: FileDeps): OperationKind<'load_files'> => ({
  describe: ({ params: { resolved, removals } }) => ({
    title: `Download ${resolved.path}`,
    sections: section('Removed from this computer', 'text', someOf(removals, 200).join('\n')),
    change: null,
  }),
  async apply({ params: load }, given) {
    const context = { ...deps, ...given };
    const { caller } = context;
    const finishing = { asked: false };
    const finish: LocalFiles['local/finish'] = (params) => {
      finishing.asked = !caller.gone.aborted;
      return caller.local['local/finish'](params);
    };
    const local = { ...caller.local, 'local/finish': finish };
    try {
      return await (load.folder
        ? loadFolder(context, local, load, load.folder)
        : loadFile(context, local, load));
    } catch (error) {
      // A bridge that goes after it was told to put the copy in place may or may not have done so.
      if (!finishing.asked || !caller.gone.aborted) throw error;
      const note = 'The assistant disconnected while the copy was put in place. Look at local_path.';
      return { status: 'outcome_unknown', headers: { note } };
    }
  },
});
