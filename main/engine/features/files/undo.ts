import { readFile, stat } from 'node:fs/promises';
import { effectLines, remark } from '../../../contract/effects.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import { section } from '../../core/pipeline/card.ts';
import type { Operation } from '../../core/plans/plan.ts';
import {
  allSkipped,
  changedSince,
  conflictRemarks,
  notInEffect,
  partlyUndone,
  type UndoContext,
  type UndoKind,
} from '../../core/undo/undo-kind.ts';
import type { Remote } from '../../platform/hosts/host.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { FileContext, FileDeps } from './context.ts';
import { DIFF_BYTES, diffSections } from './diffs.ts';
import { fileOperation, pathsOf, predictFileChange } from './operation.ts';
import {
  filesUndo,
  type FilesUndo,
  type ObservedState,
  type PathState,
  type PathStep,
} from './path-state.ts';
import { listSteps } from './step-lists.ts';
import { keepNonEmptyFolders, requireUsable } from './server/folder-steps.ts';
import { inodesAt, oldBytesOf, withOtherNames } from './server/hard-links.ts';
import { parentsFirst } from './server/listing.ts';
import { locate, type ResolvedPath } from './server/locate.ts';
import { matches, takeSnapshot } from './server/snapshot.ts';
import { oldVersionSource, snapshotOfCopies } from './sftp/old-versions.ts';
import { backupSource } from './transfer/backup-source.ts';
import { copyName } from './server/batching.ts';
import { foldersAbove } from './server/steps.ts';

declare module '../../core/undo/undo-kind.ts' {
  interface UndoRecords {
    files: FilesUndo;
  }
}

/** A new file that was only handed to another account since holds nobody's work. */
const wasChangedSince = ({ before, after, current }: PathStep & { current: ObservedState }) =>
  !matches(current, before.kind === 'missing' && after.kind === 'file' ? { ...after, owner: null } : after);

/** An entry of another kind takes two requests over SFTP, and a lost connection may have come between them. */
const isHalfReplaced = ({ before, after, current }: PathStep & { current: ObservedState }) =>
  current.kind === 'missing' && (before.kind !== 'file' || after.kind !== 'file');

/** The folder of a file that was changed since may be gone, or may now be a link to somebody else's files. */
async function withFolders(remote: Remote, { base, umask }: ResolvedPath, steps: PathStep[]) {
  const own = new Set(steps.map(({ path }) => path));
  const folders = [...new Set(steps.flatMap(({ path }) => foldersAbove(path)))].filter(
    (path) => path.length > base.length && !own.has(path),
  );
  if (folders.length === 0) return steps;
  const now = await takeSnapshot(remote, folders);
  const made = folders.flatMap((path): PathStep[] => {
    const before = now.stateOf(path);
    if (before.kind === 'folder') return [];
    if (before.kind === 'missing')
      return [{ path, before, after: { kind: 'folder', mode: 0o777 & ~umask, owner: null } }];
    throw new Refusal('conflict', `${path} is no longer a folder. Nothing was changed.`, { conflicts: 1 });
  });
  return parentsFirst([...made, ...steps], ({ path }) => path);
}

async function contentOfCopy(copy: string) {
  const { size } = await stat(copy);
  return { size, bytes: size <= DIFF_BYTES ? await readFile(copy) : undefined };
}

/** Goes by what is on the server, not by the record's state, so it also settles a change whose outcome is unknown. */
async function invert(
  context: FileContext & UndoContext,
  change: Change,
  record: FilesUndo,
): Promise<Operation> {
  const { remote, onConflict, oldVersions } = context;
  const { onThisComputer } = record;
  const backup = onThisComputer ? oldVersions.pathOf(record.backup) : record.backup;
  const copies = new Map(
    record.steps.flatMap((step, index) =>
      ['file', 'folder'].includes(step.before.kind)
        ? [[step.path, `${backup}/${copyName(step, index, record.byPath)}`]]
        : [],
    ),
  );
  const paths = record.steps.map((step) => step.path);
  const [[resolved, inodes], now, kept] = await Promise.all([
    locate(remote, record.root, { bytes: DIFF_BYTES }).then(
      async (root) => [root, await inodesAt(remote, paths)] as const,
    ),
    takeSnapshot(remote, paths),
    onThisComputer ? snapshotOfCopies([...copies.values()]) : takeSnapshot(remote, [...copies.values()]),
  ]);
  if (resolved.path !== record.root) {
    if (onConflict === 'skip') throw allSkipped([record.root]);
    const words = `${record.root} now leads to ${resolved.path}. Nothing was changed.`;
    throw new Refusal('conflict', words, { conflicts: 1 });
  }

  // Below a link, the snapshot shows the link's target instead.
  const isDiverted = (path: string) => foldersAbove(path).some((above) => now.stateOf(above).kind === 'link');
  const open = record.steps.flatMap((step) => {
    const current = isDiverted(step.path) ? ({ kind: 'missing' } as const) : now.stateOf(step.path);
    if (onConflict !== 'skip') requireUsable(current, remote);
    return matches(current, step.before) ? [] : { ...step, current };
  });
  const wasCut = onThisComputer && change.state === 'unknown';
  const changed = open
    .filter((step) => wasChangedSince(step) && !(wasCut && isHalfReplaced(step)))
    .map(({ path }) => path);
  if (changed.length > 0 && onConflict === 'stop') throw changedSince(change, changed);
  const left = new Set(onConflict === 'skip' ? changed : []);
  const isLeft = (path: string) => [path, ...foldersAbove(path)].some((one) => left.has(one));
  const skipped = open.map(({ path }) => path).filter(isLeft);
  const wanted = open.flatMap(({ path, before, current }): PathStep[] => {
    if (isLeft(path)) return [];
    const copy = kept.stateOf(copies.get(path) ?? '');
    if (before.kind === 'file' && (copy.kind !== 'file' || copy.sha256 !== before.sha256)) {
      throw new Refusal(
        'not_found',
        `The backup of ${path} is gone or damaged. Backups are kept ${limits.backupDays} days. Nothing was changed.`,
      );
    }
    return [{ path, before: requireUsable(current, remote), after: before }];
  });
  const { steps: possible, spared } = await keepNonEmptyFolders(
    remote,
    onConflict === 'replace' ? await withFolders(remote, resolved, wanted) : wanted,
  );
  if (possible.length === 0) throw skipped.length > 0 ? allSkipped(skipped) : notInEffect(change);
  const removals = new Set(possible.filter(({ after }) => after.kind !== 'file').map(({ path }) => path));
  const steps = await withOtherNames(
    remote,
    record.root,
    possible,
    new Map([...inodes].filter(([path]) => removals.has(path))),
  );

  const listed = listSteps(record.root, steps);
  const single = steps.find(
    (step) => step.path === record.root && (step.before.kind === 'file' || step.after.kind === 'file'),
  );
  const copy = single?.after.kind === 'file' ? copies.get(record.root) : undefined;
  const content = (of?: ResolvedPath) =>
    of?.entry
      ? { bytes: of.whole ? of.head : undefined, size: of.entry.size }
      : { bytes: Buffer.alloc(0), size: 0 };
  const old = !copy
    ? content()
    : onThisComputer
      ? await contentOfCopy(copy)
      : content(await locate(remote, copy, { bytes: DIFF_BYTES }));
  const unlinked = steps.filter(({ after }) => after.kind === 'file' && after.otherName === null);
  const conflicts = conflictRemarks(onConflict, onConflict === 'skip' ? skipped : changed);
  const { facts, access } = remote;
  const isOthers = (state: PathState) =>
    state.kind !== 'missing' && state.owner !== null && state.owner.uid !== facts.uid;
  // Removing an entry takes only the right to its folder. Giving it away again takes root.
  const takenOver =
    access.sudo || facts.uid === 0 || facts.sftpOnly
      ? []
      : steps.filter(({ before, after }) => before.kind !== after.kind && isOthers(after));
  const keeps = [
    ...takenOver.map(
      ({ path }) =>
        `brings ${oneLine(path)} back as this account's, since only root can give it its old owner`,
    ),
    ...spared.map((path) => `keeps the folder ${oneLine(path)}, which holds other files by now`),
    ...unlinked.map(
      ({ path }) => `brings ${oneLine(path)} back apart from its hard links elsewhere, which were not found`,
    ),
  ].slice(0, 10);
  const shown = single ? diffSections(context, content(resolved), old) : { sections: listed.sections };
  return fileOperation(context, {
    verb: [`Undo ${change.id} on`, `${skipped.length > 0 ? 'Partly undid' : 'Undid'} ${change.id} on`],
    skipped,
    resolved,
    steps,
    snapshot: now,
    oldBytes: oldBytesOf(steps, inodes),
    source: (onThisComputer ? oldVersionSource : backupSource)(steps, copies),
    // A roll-back's card shows each change mirrored, and must add what a conflict makes different.
    ...(changed.length > 0 ? { sections: [], findings: { recorded: shown.sections, ...shown } } : shown),
    effects: [
      single?.after.kind === 'missing'
        ? { kind: 'delete', path: record.root }
        : { kind: 'restore', path: record.root, before: change.id },
      ...(single?.before.kind === 'file' &&
      single.after.kind === 'file' &&
      single.before.mode !== single.after.mode
        ? [{ kind: 'set_mode', mode: single.after.mode } as const]
        : []),
      ...conflicts,
      ...keeps.map(remark),
    ],
    done: {
      headers: { undid: change.id },
      text: [
        `${skipped.length > 0 ? partlyUndone(change) : 'Undone.'} What the undo did:${listed.names}`,
        ...[...effectLines(conflicts), ...keeps].map((words) => `The undo ${words}.`),
        'A service that has read these files may need a reload.',
      ].join('\n'),
    },
  });
}

/** Removed lines and then added ones, each perhaps with its remark about a missing line end. */
const CHANGED_LINES = /^(?=[-+])((?:-.*\n(?:\\.*\n)?)*)((?:\+.*\n(?:\\.*\n)?)*)/gm;

const mirrored = (diff: string) =>
  `${diff}\n`
    .replace(CHANGED_LINES, '$2$1')
    .replace(/^@@ -(\S+) \+(\S+) @@|^[-+]/gm, (mark, old?: string, next?: string) =>
      old === undefined ? (mark === '-' ? '+' : '-') : `@@ -${next ?? ''} +${old} @@`,
    )
    .slice(0, -1);

export const filesUndoKind = (deps: FileDeps): UndoKind<FilesUndo> => ({
  schema: filesUndo,
  obvious: true,
  invert: (record, change, context) => invert({ ...deps, ...context }, change, record),
  preview({ root, steps }, change, judge) {
    const diff = change.sections.find(({ kind, folded }) => kind === 'diff' && !folded);
    const paths = steps.map(
      ({ path, before }) => `${before.kind === 'missing' ? 'remove' : 'put back'} ${oneLine(path)}`,
    );
    const isNew = steps.some(({ path, before }) => path === root && before.kind === 'missing');
    return {
      ...predictFileChange(judge, pathsOf(root, steps), change),
      effects: [{ kind: isNew ? 'delete' : 'restore', path: root }],
      sections:
        diff && !isNew
          ? section('Changes', 'diff', mirrored(diff.text))
          : section('Files', 'list', paths.join('\n')),
    };
  },
});
