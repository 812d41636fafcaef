import { posix } from 'node:path';
import { remark } from '../../../contract/effects.ts';
import { hazard } from '../../../contract/hazards.ts';
import type { LocalEntry } from '../../../contract/link.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { FileEntry } from '../../../contract/views.ts';
import type { Action } from '../../core/pipeline/tool.ts';
import { accountsOf } from '../../core/plans/judge.ts';
import { planOf, type Operation } from '../../core/plans/plan.ts';
import type { FileContext, FileDeps } from './context.ts';
import { fileContentHazards, folderContentHazards } from './load-hazards.ts';
import { someOf } from './load-operation.ts';
import { nothingToDo } from './operation.ts';
import { shouldCompress } from './transfer/archive.ts';
import { secretCandidateLines } from './transfer/download.ts';
import { listWhole } from './server/listing.ts';
import { localContents, type Destination } from './transfer/local-losses.ts';
import { locate, requireEntry, type ResolvedPath } from './server/locate.ts';

type Request = Arguments<'remote_load'>;

/** So much of a file's start is searched for secrets. */
const SEARCHED_BYTES = 1024 * 1024;

/** The local entries that `replace` would remove, unless the client has asked its user about the call. */
async function unconfirmedRemovals(context: FileContext, destination: Destination, entries: FileEntry[]) {
  const { job, caller, server } = context;
  if (!destination.replace || job.record.byOwner) return [];
  if (server.level === 'client_confirms' && caller.confirms) return [];
  const present = await localContents(caller.local, destination, job.signal);
  for (const { name } of entries) present.delete(name);
  return [...present.keys()];
}

async function planFolder(
  context: FileContext,
  args: Request,
  { path }: ResolvedPath,
  destination: Destination,
) {
  const { remote, judge } = context;
  const { exclude } = destination;
  const { programs } = remote.facts;
  const [entries, suspects] = await Promise.all([
    listWhole(remote, path, exclude),
    secretCandidateLines(remote, path, exclude),
  ]);
  const files = entries.filter((entry) => entry.kind === 'file');
  const compress =
    programs.has('tar') && programs.has('gzip') && shouldCompress(args.compression ?? 'auto', files);
  const byPath = judge.secretFiles(files.map((file) => posix.join(path, file.name)));
  return {
    folder: { entries, compress },
    hazards: byPath.length > 0 ? byPath : folderContentHazards(context, path, exclude, suspects),
    removals: await unconfirmedRemovals(context, destination, entries),
  };
}

function planFile(context: FileContext, resolved: ResolvedPath) {
  const byPath = context.judge.secretFiles([resolved.asked, resolved.path]);
  return { hazards: byPath.length > 0 ? byPath : fileContentHazards(context, resolved), removals: [] };
}

function destinationOf(
  context: FileContext,
  args: Request,
  local: LocalEntry,
  entry: FileEntry,
): Destination {
  const kind = entry.kind === 'folder' ? 'folder' : 'file';
  if (local.kind !== 'missing' && local.kind !== kind) {
    throw new Refusal(
      'invalid_arguments',
      `${local.path} is a ${local.kind}, and ${args.remote_path} is a ${kind}. local_path is the name that the copy gets.`,
    );
  }
  return {
    path: local.path,
    ownerFolders: context.servers.localFolders,
    kind,
    replace: args.if_exists === 'replace',
    exclude: args.exclude ?? [],
    preserveTimes: args.preserve_times ?? kind === 'folder',
    mode: parseInt(entry.mode, 8),
    mtimeMs: entry.mtimeMs,
  };
}

async function planLoad(context: FileContext, args: Request): Promise<Operation> {
  const { caller, servers, remote } = context;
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
    return nothingToDo(context, [], {
      status: 'done',
      headers: { local_path: local.path, skipped: 'yes' },
      text: 'It exists already and was left alone.',
    });
  }
  const resolved = await locate(remote, args.remote_path, { bytes: SEARCHED_BYTES });
  const entry = requireEntry(resolved, remote);
  const destination = destinationOf(context, args, local, entry);
  const { hazards, ...found } =
    destination.kind === 'folder'
      ? await planFolder(context, args, resolved, destination)
      : planFile(context, resolved);
  const loss = hazard(
    'local_loss',
    local.path,
    `This removes ${someOf(found.removals, 3).join(', ')} from ${local.path} on this computer, and Gatehouse keeps no copy.`,
  );
  return {
    kind: 'load_files',
    serverId: context.server.id,
    params: { resolved, entry, destination, ...found },
    accounts: accountsOf(args),
    effects: [
      { kind: 'download', path: resolved.path, to: local.path },
      ...(local.kind === 'missing' ? [] : [remark('overwrites local files of the same name')]),
    ],
    hazards: found.removals.length > 0 ? [loss, ...hazards] : hazards,
  };
}

export const loadAction = (deps: FileDeps, args: Request): Action => ({
  kind: 'action',
  overSftp: true,
  summary: `${args.remote_path} → ${args.local_path}`,
  target: { name: args.server },
  sudo: args.sudo,
  waitSeconds: args.wait_s,
  plan: async (context) => planOf(await planLoad({ ...deps, ...context }, args)),
});
