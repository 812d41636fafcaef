import { posix } from 'node:path';
import { countsInWords } from '../../../contract/effects.ts';
import type { LocalEntry } from '../../../contract/link.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Section } from '../../../contract/views.ts';
import { section } from '../../core/pipeline/card.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import type { Operation } from '../../core/plans/plan.ts';
import { describeAttributes, newEntriesOf } from './attributes.ts';
import type { FileContext } from './context.ts';
import { folderDiffs } from './folder-diffs.ts';
import { fileOperation, nothingToDo } from './operation.ts';
import type { PathStep } from './path-state.ts';
import { copyOf, requireUnchanged } from './read-hashes.ts';
import { shouldCompress } from './transfer/archive.ts';
import { folderSource } from './transfer/folder-source.ts';
import { folderSteps } from './server/folder-steps.ts';
import type { ResolvedPath } from './server/locate.ts';
import { octal } from './server/shell-functions.ts';
import { withPosixModes } from './transfer/source-modes.ts';
import { stageFolder, type StagedItem, type StagingOptions } from './transfer/staging.ts';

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

export function leftOutText(lines: string[]): string {
  const more = lines.length > 30 ? [`and ${lines.length - 30} more`] : [];
  return lines.length > 0 ? ['', 'Left out:', ...lines.slice(0, 30).map(oneLine), ...more].join('\n') : '';
}

const NAMED = 10;

/** The steps as the card's three lists, with their counts. */
export function listSteps(root: string, steps: PathStep[]) {
  const lineOf = ({ path, before, after }: PathStep) => {
    const state = after.kind === 'missing' ? before : after;
    const name = oneLine(path.startsWith(`${root}/`) ? posix.relative(root, path) : path);
    if (before.kind === 'file' && after.kind === 'file' && before.mode !== after.mode)
      return `${name} (mode ${octal(before.mode)} → ${octal(after.mode)})`;
    return state.kind === 'link'
      ? `${name} → ${oneLine(state.target)}`
      : state.kind === 'folder'
        ? `${name}/`
        : name;
  };
  const removed = steps.filter((step) => step.after.kind === 'missing');
  const replaced = steps.filter((step) => step.before.kind !== 'missing' && step.after.kind !== 'missing');
  const created = steps.filter((step) => step.before.kind === 'missing');
  const kinds = Object.entries({ Removed: removed, Replaced: replaced, New: created });
  const sections: Section[] = kinds.flatMap(([label, some]) =>
    section(`${label} (${some.length})`, 'list', some.map(lineOf).join('\n')),
  );
  const counts = { new: created.length, replaced: replaced.length, removed: removed.length };
  const named = (some: PathStep[]) =>
    [
      ...some.slice(0, NAMED).map(lineOf),
      ...(some.length > NAMED ? [`and ${some.length - NAMED} more`] : []),
    ].join(', ');
  return {
    sections,
    counts,
    /** A line for each kind, with its first few names. */
    names: kinds.flatMap(([label, some]) => (some.length > 0 ? `\n${label}: ${named(some)}` : [])).join(''),
  };
}

export async function planFolderSave(
  context: FileContext,
  args: Arguments<'remote_save'>,
  resolved: ResolvedPath,
  local: LocalEntry,
): Promise<Operation> {
  const { remote } = context;
  const replace = args.if_exists === 'replace';
  const fault = [
    resolved.path === '/' && 'A folder cannot be saved as /.',
    resolved.entry &&
      resolved.entry.kind !== 'folder' &&
      `${resolved.path} is a file, and ${local.path} is a folder.`,
    args.expected_sha256 !== undefined && 'expected_sha256 is for a single file.',
  ].find((one) => typeof one === 'string');
  if (fault) throw new Refusal('invalid_arguments', fault);

  const exclude = args.exclude ?? [];
  const staged = await stageFolder(await stagingOf(context, local, exclude));
  const top: StagedItem = {
    name: '.',
    kind: 'folder',
    mode: local.mode & 0o777,
    mtimeMs: local.mtimeMs,
    sha256: '',
  };
  const all = withPosixModes([top, ...staged.items]).map((item) =>
    args.preserve_times === false ? { ...item, mtimeMs: Date.now() } : item,
  );
  const { steps, snapshot, items, inodes, unchanged } = await folderSteps(remote, resolved, all, {
    entries: await newEntriesOf(context, args, resolved),
    replace,
    exclude,
    leftOut: staged.leftOut,
  });
  const files = items.filter((item) => item.kind === 'file');
  for (const file of files) refusePlaceholder(file.name, file.placeholder);
  for (const { path, before } of steps) {
    if (before.kind === 'file')
      requireUnchanged(context, path, before, { localPath: copyOf(resolved.path, local.path, path) });
  }

  const { sections, counts, names } = listSteps(resolved.path, steps);
  const leftOut = leftOutText(staged.leftOut);
  if (steps.length === 0 && args.check === undefined) {
    return nothingToDo(context, [], {
      status: 'done',
      headers: { path: resolved.path, ...counts, unchanged },
      text: `The folder has this content already.${leftOut}`,
    });
  }
  const { programs } = remote.facts;
  const compress =
    programs.has('tar') && programs.has('gzip') && shouldCompress(args.compression ?? 'auto', files);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const [attributes, diffs] = await Promise.all([
    describeAttributes(context, args, resolved, steps),
    folderDiffs(context, resolved.path, steps, items, inodes),
  ]);
  return fileOperation(context, {
    verb: ['Upload a folder to', 'Uploaded a folder to'],
    resolved,
    steps,
    snapshot,
    source: folderSource(resolved.path, items, compress),
    check: args.check,
    guardSeconds: args.guard_s,
    localPath: local.path,
    sections: [...sections, ...diffs.sections],
    recorded: [...sections, ...diffs.recorded],
    effects: [
      { kind: 'write_folder', path: resolved.path, from: local.path, ...counts },
      ...attributes.effects,
    ],
    hazards: attributes.hazards,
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
