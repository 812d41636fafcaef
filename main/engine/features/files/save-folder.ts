import { posix } from 'node:path';
import { countsInWords } from '../../../contract/effects.ts';
import type { LocalEntry } from '../../../contract/link.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import type { Operation } from '../../core/plans/plan.ts';
import { describeAttributes, newEntriesOf } from './attributes.ts';
import type { FileContext } from './context.ts';
import { dryRunOf, isSecret } from './dry-run.ts';
import { folderDiffs } from './folder-diffs.ts';
import { fileOperation, nothingToDo } from './operation.ts';
import { copyOf, requireUnchanged } from './read-hashes.ts';
import { shouldCompress } from './transfer/archive.ts';
import { folderSource } from './transfer/folder-source.ts';
import { serverOnlyHazards } from './server-only.ts';
import { folderSteps, snapshotOfSteps, type UploadItem } from './server/folder-steps.ts';
import { oldBytesOf } from './server/hard-links.ts';
import type { ResolvedPath } from './server/locate.ts';
import type { PathSnapshot } from './server/snapshot.ts';
import { leftOutText, listSteps } from './step-lists.ts';
import type { ListedItem, LocalFolder } from './transfer/local-folder.ts';
import { withPosixModes } from './transfer/source-modes.ts';
import type { StagingOptions } from './transfer/staging.ts';

export async function stagingOf(
  context: FileContext,
  local: LocalEntry,
  exclude: string[],
): Promise<StagingOptions> {
  const source = { path: local.path, ownerFolders: context.servers.localFolders, exclude };
  return {
    job: context.job,
    local: context.caller.local,
    source,
    folder: await context.scratch(),
  };
}

const secretsOnBothSides = (
  context: FileContext,
  root: string,
  items: ListedItem[],
  snapshot: PathSnapshot,
) =>
  items
    .flatMap(({ name, kind }) => (kind === 'file' ? posix.join(root, name) : []))
    .filter((path) => snapshot.stateOf(path).kind === 'file' && isSecret(context, path));

export async function planFolderSave(
  context: FileContext,
  args: Arguments<'remote_save'>,
  resolved: ResolvedPath,
  local: LocalEntry,
  folder: LocalFolder,
): Promise<Operation> {
  const { remote } = context;
  const replace = args.if_exists === 'replace';
  const fault = [
    resolved.path === '/' && !remote.facts.sftpOnly && 'A folder cannot be saved as /.',
    resolved.entry &&
      resolved.entry.kind !== 'folder' &&
      `${resolved.path} is a file, and ${local.path} is a folder.`,
    args.expected_sha256 !== undefined && 'expected_sha256 is for a single file.',
  ].find((one) => typeof one === 'string');
  if (fault) throw new Refusal('invalid_arguments', fault);

  const exclude = args.exclude ?? [];
  const top: ListedItem = {
    name: '.',
    kind: 'folder',
    mode: local.mode & 0o777,
    mtimeMs: local.mtimeMs,
  };
  const all = withPosixModes([top, ...folder.items]).map((item) =>
    args.preserve_times === false ? { ...item, mtimeMs: Date.now() } : item,
  );
  const compared = await folderSteps(remote, resolved, all, {
    entries: await newEntriesOf(context, args, resolved),
    replace,
    exclude,
    local: folder,
  });
  const { snapshot, items, inodes, unchanged } = compared;
  const notCompared = new Set(args.dry_run ? secretsOnBothSides(context, resolved.path, all, snapshot) : []);
  const steps = compared.steps.filter(({ path }) => !notCompared.has(path));
  for (const { path, before } of steps) {
    if (before.kind === 'file')
      requireUnchanged(context, path, before, { localPath: copyOf(resolved.path, local.path, path) });
  }

  const leftOut = leftOutText(folder.leftOut) + leftOutText(folder.ignored, 'Left out by .gitignore');
  if (args.dry_run)
    return dryRunOf(context, args, resolved, { steps, notCompared: [...notCompared], leftOut });
  const { sections, counts, names } = listSteps(resolved.path, steps);
  if (steps.length === 0 && args.check === undefined) {
    return nothingToDo(context, [], {
      status: 'done',
      headers: { path: resolved.path, ...counts, unchanged },
      text: `The folder has this content already.${leftOut}`,
    });
  }
  const files = items.filter((item) => item.kind === 'file');
  const { programs } = remote.facts;
  const compress =
    programs.has('tar') && programs.has('gzip') && shouldCompress(args.compression ?? 'auto', files);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const copying = folder.copy(files.map(({ name }) => name));
  const [copies, recheck, attributes, diffs] = await Promise.all([
    copying,
    snapshotOfSteps(remote, resolved.path, steps, compared),
    describeAttributes(context, args, resolved, steps),
    folderDiffs(context, resolved.path, steps, items, inodes, copying),
  ]);
  const upload = items.map((item): UploadItem => {
    if (item.kind !== 'file') return item;
    const copy = copies.get(item.name);
    if (!copy) throw new Error(`${item.name} was not copied.`);
    refusePlaceholder(item.name, copy.placeholder);
    return { ...item, file: copy.file, offset: copy.offset };
  });
  return fileOperation(context, {
    verb: ['Upload a folder to', 'Uploaded a folder to'],
    resolved,
    steps,
    snapshot: recheck,
    source: folderSource(resolved.path, upload, compress),
    oldBytes: oldBytesOf(steps, inodes),
    check: args.check,
    guardSeconds: args.guard_s,
    localPath: local.path,
    sections: [...sections, ...diffs.sections],
    recorded: [...sections, ...diffs.recorded],
    effects: [
      { kind: 'write_folder', path: resolved.path, from: local.path, ...counts },
      ...attributes.effects,
    ],
    hazards: [...serverOnlyHazards(resolved.path, steps), ...attributes.hazards],
    done: {
      headers: {
        ...counts,
        unchanged,
        bytes,
        owner: attributes.owners,
        compression: compress ? 'gzip' : 'none',
      },
      text: `Uploaded: ${countsInWords(counts)}.${names}${leftOut}`,
    },
  });
}
