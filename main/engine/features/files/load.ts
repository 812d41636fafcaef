import { join, posix } from 'node:path';
import type { LocalEntry } from '../../../contract/link.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import type { FileEntry } from '../../../contract/views.ts';
import { readThrough, shouldCompress } from './server/archive.ts';
import { fetchByTar, fetchEach, fetchFile, suspectLines } from './server/download.ts';
import { hashing } from './server/hashing.ts';
import { excluding, listWhole } from './server/listing.ts';
import {
  contentOf,
  isHash,
  localContents,
  lostPaths,
  type Contents,
  type Destination,
} from './server/local-losses.ts';
import { writeLocal, type LocalFiles } from '../../core/access/local-files.ts';
import { locate, requireEntry, type ResolvedPath } from './server/locate.ts';
import { LoadVerifier } from './server/verify-load.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { planNothing } from './operation.ts';
import { secretPathWarnings } from '../../core/plans/judge.ts';
import { fileContentWarnings, folderContentWarnings } from './load-warnings.ts';
import { leftOutText } from './save-folder.ts';
import { noteRead } from './read-hashes.ts';
import { section, tool, type Planning } from '../../core/pipeline/tool.ts';

type Request = Arguments<'remote_load'>;

/** So much of a file's start is searched for secrets. */
const SEARCHED_BYTES = 1024 * 1024;

interface Transfer {
  warnings: string[];
  /** Names in the destination, which the owner must agree to lose. */
  removals: string[];
  run(local: LocalFiles): Promise<Outcome>;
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

/** A bridge that goes after it was told to put the copy in place may or may not have done so. */
async function carryOut({ caller }: Planning, transfer: Transfer): Promise<Outcome> {
  const finishing = { asked: false };
  const finish: LocalFiles['local/finish'] = (params) => {
    finishing.asked = !caller.gone.aborted;
    return caller.local['local/finish'](params);
  };
  try {
    return await transfer.run({ ...caller.local, 'local/finish': finish });
  } catch (error) {
    if (!finishing.asked || !caller.gone.aborted) throw error;
    const note = 'The assistant disconnected while the copy was put in place. Look at local_path.';
    return { status: 'outcome_unknown', headers: { note } };
  }
}

const someOf = (paths: string[], most: number) => [
  ...paths.slice(0, most).map(oneLine),
  ...(paths.length > most ? [`and ${paths.length - most} more`] : []),
];

/** Judged by what really arrived, just before it is put in place. */
async function requireNoLoss(planning: Planning, destination: Destination, received: Contents) {
  const { job, caller, server, servers } = planning;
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
  planning: Planning,
  local: LocalFiles,
  { source, listed, destination, chunks, received }: Arrival,
) {
  const remotePathOf = (name: string) => posix.join(source, name);
  const verifier = new LoadVerifier(
    planning.remote,
    new Map(listed.map((file) => [remotePathOf(file.name), file])),
  );
  const isExcluded = excluding(destination.kind === 'folder' ? destination.exclude : []);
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
    await requireNoLoss(planning, destination, received);
  }
  const report = await writeLocal(local, destination, verified()).finally(() => verifier.close());
  planning.loads.remember(planning.server.id, copies());
  const doubts = [
    '',
    'Not verified: these changed on the server during the load, so a copy may be incomplete or mix old and new content.',
    ...someOf(unverified, 30),
  ];
  return {
    ...report,
    unverified: unverified.length || undefined,
    text: planning.jobs.mask(
      `Loaded.${unverified.length > 0 ? doubts.join('\n') : ''}${leftOutText(report.leftOut)}`,
    ),
  };
}

function fileTransfer(
  planning: Planning,
  place: ResolvedPath,
  entry: FileEntry,
  destination: Destination,
): Transfer {
  const { job, remote } = planning;
  const byPath = secretPathWarnings(planning, [place.asked, place.path]);
  return {
    warnings: byPath.length > 0 ? byPath : fileContentWarnings(planning, place),
    removals: [],
    async run(local) {
      const count = job.countBytes(entry.size);
      const fresh = place.whole && job.record.approvedBy !== 'owner' ? place.head : undefined;
      async function* counted() {
        for await (const chunk of fresh ? [fresh] : fetchFile(remote, place.path, entry.size)) {
          count(chunk.length);
          yield chunk;
        }
      }
      let sha256 = '';
      const received: Contents = new Map();
      async function* hashed() {
        sha256 = yield* hashing(counted(), entry.size);
        received.set('', sha256);
      }
      const listed = [{ ...entry, name: '' }];
      const arrival = { source: place.path, listed, destination, chunks: hashed(), received };
      const { bytes, unverified, text } = await writeVerified(planning, local, arrival);
      noteRead(planning, place.path, sha256);
      const headers = { path: place.path, local_path: destination.path, bytes, sha256, unverified };
      return { status: 'done', headers, text };
    },
  };
}

/** The local entries that `replace` would remove, unless the client has asked its user about the call. */
async function unconfirmedRemovals(planning: Planning, destination: Destination, entries: FileEntry[]) {
  const { job, caller, server } = planning;
  if (!destination.replace || job.record.byOwner) return [];
  if (server.level === 'client_confirms' && caller.confirms) return [];
  const present = await localContents(caller.local, destination, job.signal);
  for (const { name } of entries) present.delete(name);
  return [...present.keys()];
}

async function folderTransfer(
  planning: Planning,
  args: Request,
  place: ResolvedPath,
  destination: Destination,
): Promise<Transfer> {
  const { job, remote } = planning;
  const { exclude } = destination;
  const { programs } = remote.facts;
  const [entries, suspects] = await Promise.all([
    listWhole(remote, place.path, exclude),
    suspectLines(remote, place.path, exclude),
  ]);
  const listed = entries.filter((entry) => entry.kind === 'file');
  const compress =
    programs.has('tar') && programs.has('gzip') && shouldCompress(args.compression ?? 'auto', listed);
  const byPath = secretPathWarnings(
    planning,
    listed.map((file) => posix.join(place.path, file.name)),
  );
  return {
    warnings: byPath.length > 0 ? byPath : folderContentWarnings(planning, place.path, exclude, suspects),
    removals: await unconfirmedRemovals(planning, destination, entries),
    async run(local) {
      const count = job.countBytes(listed.reduce((sum, file) => sum + file.size, 0));
      const byTar = programs.has('tar');
      const archive = byTar
        ? fetchByTar(remote, place.path, exclude, compress)
        : fetchEach(remote, place.path, entries, await planning.scratch(), count);
      const received: Contents = new Map();
      const chunks = readThrough(archive, {
        content: (_entry, chunk) => count(byTar ? chunk.length : 0),
        done: (member) => received.set(member.name, contentOf(member, received)),
      });
      const arrival = { source: place.path, listed, destination, chunks, received };
      const { files, bytes, unverified, text } = await writeVerified(planning, local, arrival);
      const headers = { path: place.path, local_path: destination.path, files, bytes, unverified };
      return { status: 'done', headers: { ...headers, compression: compress ? 'gzip' : 'none' }, text };
    },
  };
}

function destinationOf(planning: Planning, args: Request, local: LocalEntry, entry: FileEntry): Destination {
  const kind = entry.kind === 'folder' ? 'folder' : 'file';
  if (local.kind !== 'missing' && local.kind !== kind) {
    throw new Refusal(
      'invalid_arguments',
      `${local.path} is a ${local.kind}, and ${args.remote_path} is a ${kind}. local_path is the name that the copy gets.`,
    );
  }
  return {
    path: local.path,
    ownerFolders: planning.servers.localFolders,
    kind,
    replace: args.if_exists === 'replace',
    exclude: args.exclude ?? [],
    preserveTimes: args.preserve_times ?? kind === 'folder',
    mode: parseInt(entry.mode, 8),
    mtimeMs: entry.mtimeMs,
  };
}

export const remoteLoad = tool(tools.remote_load, (args) => ({
  summary: `${args.remote_path} → ${args.local_path}`,
  target: { name: args.server },
  sudo: args.sudo ?? false,
  waitSeconds: args.wait_s,
  async prepare(planning) {
    const { caller, servers, remote } = planning;
    const local = await caller.local['local/describe']({
      path: args.local_path,
      ownerFolders: servers.localFolders,
    });
    if (local.kind !== 'missing' && args.if_exists === 'error') {
      throw new Refusal(
        'conflict',
        `${local.path} exists already, and if_exists is "error". Nothing was written.`,
      );
    }
    if (local.kind !== 'missing' && args.if_exists === 'skip') {
      return planNothing(
        planning,
        [],
        { local_path: local.path, skipped: 'yes' },
        'It exists already and was left alone.',
      );
    }
    const place = await locate(remote, args.remote_path, { bytes: SEARCHED_BYTES });
    const entry = requireEntry(place, remote);
    const destination = destinationOf(planning, args, local, entry);
    const transfer =
      destination.kind === 'folder'
        ? await folderTransfer(planning, args, place, destination)
        : fileTransfer(planning, place, entry, destination);
    const { removals } = transfer;
    const removing = `This removes ${someOf(removals, 3).join(', ')} from ${local.path} on this computer, and Gatehouse keeps no copy.`;
    const warnings = [...(removals.length > 0 ? [removing] : []), ...transfer.warnings];
    return {
      changes: false,
      mustAsk: warnings.length > 0,
      card: {
        title: `Download ${place.path}`,
        sudo: remote.access.sudo,
        reason: null,
        sections: section('Removed from this computer', 'text', someOf(removals, 200).join('\n')),
        effects: [
          `copies ${place.path} to ${local.path} on this computer, where the assistant can read it unmasked`,
          ...(local.kind === 'missing' ? [] : ['overwrites local files of the same name']),
        ],
        warnings,
        undo: null,
      },
      run: () => carryOut(planning, transfer),
    };
  },
}));
