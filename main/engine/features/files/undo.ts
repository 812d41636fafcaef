import { remark } from '../../../contract/effects.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import { section } from '../../core/pipeline/card.ts';
import type { Operation } from '../../core/plans/plan.ts';
import { notInEffect, type UndoKind } from '../../core/undo/undo-kind.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { FileContext, FileDeps } from './context.ts';
import { DIFF_BYTES, diffSections } from './diffs.ts';
import { fileOperation, pathsOf, predictFileChange } from './operation.ts';
import { filesUndo, type FilesUndo, type PathStep } from './path-state.ts';
import { listSteps } from './save-folder.ts';
import { keepNonEmptyFolders, requireUsable } from './server/folder-steps.ts';
import { inodesOf, withOtherNames } from './server/hard-links.ts';
import { locate } from './server/locate.ts';
import { matches, takeSnapshot } from './server/snapshot.ts';
import { backupSource } from './transfer/sources.ts';
import { foldersAbove } from './server/steps.ts';

declare module '../../core/undo/undo-kind.ts' {
  interface UndoRecords {
    files: FilesUndo;
  }
}

/** Goes by what is on the server, not by the record's state, so it also settles a change whose outcome is unknown. */
async function invert(context: FileContext, change: Change, record: FilesUndo): Promise<Operation> {
  const { remote } = context;
  const copies = new Map(
    record.steps.flatMap((step, index) =>
      ['file', 'folder'].includes(step.before.kind) ? [[step.path, `${record.backup}/${index}`]] : [],
    ),
  );
  const resolved = await locate(remote, record.root, { bytes: DIFF_BYTES });
  if (resolved.path !== record.root)
    throw new Refusal('conflict', `${record.root} now leads to ${resolved.path}. Nothing was changed.`);
  const now = await takeSnapshot(
    remote,
    record.steps.map((step) => step.path),
  );
  const kept = await takeSnapshot(remote, [...copies.values()]);

  // Below a link, the snapshot shows the link's target instead.
  const isDiverted = (path: string) => foldersAbove(path).some((above) => now.stateOf(above).kind === 'link');
  const reversed = record.steps.flatMap(({ path, before, after }): PathStep[] => {
    const current = requireUsable(isDiverted(path) ? { kind: 'missing' } : now.stateOf(path), remote);
    if (matches(current, before)) return [];
    // A new file that was only handed to another account since holds nobody's work.
    if (
      !matches(
        current,
        before.kind === 'missing' && after.kind === 'file' ? { ...after, owner: null } : after,
      )
    ) {
      throw new Refusal(
        'conflict',
        `${path} was changed after ${change.id}, and undoing would lose that. Nothing was changed. Undo later changes first, or edit the file.`,
      );
    }
    const copy = kept.stateOf(copies.get(path) ?? '');
    if (before.kind === 'file' && (copy.kind !== 'file' || copy.sha256 !== before.sha256)) {
      throw new Refusal(
        'not_found',
        `The backup of ${path} is gone or damaged. Backups are kept ${limits.backupDays} days. Nothing was changed.`,
      );
    }
    return [{ path, before: current, after: before }];
  });
  const { steps: possible, spared } = await keepNonEmptyFolders(remote, reversed);
  if (possible.length === 0) throw notInEffect(change);
  const removals = possible.filter(({ after }) => after.kind !== 'file');
  const steps = await withOtherNames(remote, record.root, possible, await inodesOf(remote, removals));

  const listed = listSteps(record.root, steps);
  const single = steps.find(
    (step) => step.path === record.root && (step.before.kind === 'file' || step.after.kind === 'file'),
  );
  const copy = single?.after.kind === 'file' ? copies.get(record.root) : undefined;
  const old = single && copy ? await locate(remote, copy, { bytes: DIFF_BYTES }) : undefined;
  const content = (of: typeof old) =>
    of?.entry
      ? { bytes: of.whole ? of.head : undefined, size: of.entry.size }
      : { bytes: Buffer.alloc(0), size: 0 };
  const unlinked = steps.filter(({ after }) => after.kind === 'file' && after.otherName === null);
  const keeps = [
    ...spared.map((path) => `keeps the folder ${oneLine(path)}, which holds other files by now`),
    ...unlinked.map(
      ({ path }) => `brings ${oneLine(path)} back apart from its hard links elsewhere, which were not found`,
    ),
  ].slice(0, 10);
  return fileOperation(context, {
    verb: [`Undo ${change.id} on`, `Undid ${change.id} on`],
    resolved,
    steps,
    snapshot: now,
    source: backupSource(steps, copies),
    ...(single ? diffSections(context, content(resolved), content(old)) : { sections: listed.sections }),
    effects: [
      single?.after.kind === 'missing'
        ? { kind: 'delete', path: record.root }
        : { kind: 'restore', path: record.root, before: change.id },
      ...(single?.before.kind === 'file' &&
      single.after.kind === 'file' &&
      single.before.mode !== single.after.mode
        ? [{ kind: 'set_mode', mode: single.after.mode } as const]
        : []),
      ...keeps.map(remark),
    ],
    done: {
      headers: { undid: change.id },
      text: [
        `Undone. What the undo did:${listed.names}`,
        ...keeps.map((words) => `The undo ${words}.`),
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
