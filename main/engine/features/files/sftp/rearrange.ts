/** Renames, moves and new modes over SFTP. They lose no content, so their undo is the same list, reversed. */
import { posix } from 'node:path';
import { z } from 'zod';
import { effect, type Effect } from '../../../../contract/effects.ts';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import { section } from '../../../core/pipeline/card.ts';
import type { OperationKind } from '../../../core/pipeline/operation-kind.ts';
import type { JobContext } from '../../../core/pipeline/tool.ts';
import type { Operation } from '../../../core/plans/plan.ts';
import {
  allSkipped,
  changedSince,
  conflictRemarks,
  notInEffect,
  skippedInWords,
  type UndoKind,
} from '../../../core/undo/undo-kind.ts';
import { ConnectionLost, type Remote } from '../../../platform/hosts/host.ts';
import { SftpError, type SftpSession } from '../../../platform/hosts/ssh/sftp-session.ts';
import { predictFileChange } from '../operation.ts';
import { kindOf } from '../path-state.ts';
import { changedMeanwhile, fileError } from '../server/errors.ts';
import { octal } from '../server/shell-functions.ts';
import { foldersAbove } from '../server/steps.ts';
import { statsAt } from './paths.ts';

const shift = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('move'), from: z.string(), to: z.string() }),
  z.object({ kind: z.literal('mode'), path: z.string(), from: z.int(), to: z.int() }),
]);
export type Shift = z.infer<typeof shift>;

const rearrangeUndo = z.object({ shifts: z.array(shift) });

interface Rearrangement {
  words: { title: string; done: string };
  shifts: Shift[];
  skipped?: string[];
}

declare module '../../../core/plans/plan.ts' {
  interface OperationParams {
    rearrange_files: Rearrangement;
  }
}

declare module '../../../core/undo/undo-kind.ts' {
  interface UndoRecords {
    rearranged_files: z.infer<typeof rearrangeUndo>;
  }
}

const reversed = (shifts: Shift[]) =>
  shifts.toReversed().map((one) => shift.parse({ ...one, from: one.to, to: one.from }));

const pathsOf = (one: Shift) => (one.kind === 'move' ? [one.from, one.to] : [one.path]);
const subjectOf = (one: Shift) => (one.kind === 'move' ? one.from : one.path);

function sectionsOf(shifts: Shift[]) {
  const lineOf = (one: Shift) =>
    one.kind === 'move' ? `${one.from} → ${one.to}` : `${one.path} (${octal(one.from)} → ${octal(one.to)})`;
  return section('Files and folders', 'list', shifts.map((one) => oneLine(lineOf(one))).join('\n'));
}

/** For each shift, whether it can be made, is made already, or meets something else. */
async function inspect(remote: Remote, shifts: Shift[]) {
  const paths = shifts.flatMap(pathsOf);
  const stats = await statsAt(remote, [...new Set([...paths, ...paths.flatMap(foldersAbove)])]);
  const kindAt = (path: string) => kindOf(stats.get(path)?.mode ?? 0);
  const opened = new Set(shifts.flatMap((one) => (one.kind === 'mode' && one.to & 0o100 ? one.path : [])));
  const isClosed = (path: string) => kindAt(path) === 'folder' && !((stats.get(path)?.mode ?? 0) & 0o100);
  /** It lies in a folder that only an earlier shift opens, and so can be looked at only in its turn. */
  const isHidden = (one: Shift) =>
    !stats.has(subjectOf(one)) &&
    foldersAbove(subjectOf(one)).some((path) => opened.has(path) && isClosed(path));
  function stateOf(one: Shift): 'open' | 'made' | 'changed' | 'blocked' {
    if (isHidden(one)) return 'open';
    if (
      pathsOf(one)
        .flatMap(foldersAbove)
        .some((path) => kindAt(path) !== 'folder')
    )
      return 'blocked';
    if (one.kind === 'move')
      return stats.has(one.from) === stats.has(one.to) ? 'blocked' : stats.has(one.to) ? 'made' : 'open';
    // The server would follow a link.
    if (!['file', 'folder'].includes(kindAt(one.path))) return 'blocked';
    const mode = (stats.get(one.path)?.mode ?? 0) & 0o7777;
    return mode === one.from ? 'open' : mode === one.to ? 'made' : 'changed';
  }
  return { stats, kindAt, stateOf, isHidden };
}

function effectOf(shifts: Shift[], folders: number): Effect {
  const [first] = shifts;
  const single = shifts.length === 1;
  const subjects = shifts.map(subjectOf);
  let path = subjects[0] ?? '/';
  while (!single && path !== '/' && !subjects.every((one) => one.startsWith(`${path}/`)))
    path = posix.dirname(path);
  const what =
    first?.kind === 'move'
      ? { action: 'move', to: single ? first.to : posix.dirname(first.to) }
      : { action: 'attributes', attribute: 'mode' };
  return effect.parse({
    kind: 'files',
    ...what,
    path,
    single,
    folders,
    files: shifts.length - folders,
    bytes: 0,
  });
}

export async function rearrangement(
  { server, remote, judge }: JobContext,
  params: Rearrangement,
  remarks: Effect[] = [],
): Promise<Operation> {
  const { shifts } = params;
  const { kindAt } = await inspect(remote, shifts);
  const folders = shifts.filter((one) => kindAt(subjectOf(one)) === 'folder').length;
  return {
    ...predictFileChange(judge, shifts.flatMap(pathsOf), {}),
    kind: 'rearrange_files',
    serverId: server.id,
    params,
    effects: [effectOf(shifts, folders), ...remarks],
  };
}

const make = (sftp: SftpSession, one: Shift) =>
  one.kind === 'move' ? sftp.rename(one.from, one.to) : sftp.set(one.path, { mode: one.to });

export const rearrangeKind: OperationKind<'rearrange_files'> = {
  describe: ({ params: { words, shifts } }) => ({
    title: words.title,
    sections: sectionsOf(shifts),
    change: { done: words.done, undo: 'full', undoText: 'It can be taken back.' },
  }),
  async apply({ params: { shifts, skipped = [] } }, { job, remote, change }) {
    const { stateOf, isHidden } = await inspect(remote, shifts);
    const stale = shifts.find((one) => stateOf(one) !== 'open');
    if (stale) throw changedMeanwhile(subjectOf(stale));
    const sftp = await remote.host.sftp(remote.access);
    change.begin('rearranged_files', { shifts });
    change.noteSkipped(skipped);
    const made: Shift[] = [];
    try {
      for (const one of shifts) {
        job.signal.throwIfAborted();
        if (isHidden(one) && (await inspect(remote, [one])).stateOf(one) !== 'open')
          throw changedMeanwhile(subjectOf(one));
        await make(sftp, one);
        made.push(one);
      }
    } catch (failure) {
      try {
        if (failure instanceof ConnectionLost) throw failure;
        for (const one of reversed(made)) await make(sftp, one);
      } catch (error) {
        change.settle('unknown');
        const note = `It ended halfway, and part of it may be done. ${messageOf(error)}`;
        return { status: 'outcome_unknown', headers: { note } };
      }
      change.drop();
      throw failure instanceof SftpError
        ? fileError(remote, 'Nothing was changed', failure.message)
        : failure;
    }
    change.settle('applied', true);
    if (skipped.length === 0) return { status: 'done', text: 'Done.' };
    const text = skippedInWords(skipped);
    return { status: 'done', headers: { skipped: skipped.length }, text, forOwner: text };
  },
};

export const rearrangeUndoKind: UndoKind<z.infer<typeof rearrangeUndo>> = {
  schema: rearrangeUndo,
  obvious: true,
  async invert(record, change, context) {
    const { onConflict, remote } = context;
    const all = reversed(record.shifts);
    const { stats, stateOf } = await inspect(remote, all);
    const inState = (...states: ReturnType<typeof stateOf>[]) =>
      all.filter((one) => states.includes(stateOf(one)));
    const conflicts = inState('changed', 'blocked').map(subjectOf);
    if (conflicts.length > 0 && onConflict === 'stop') throw changedSince(change, conflicts);
    const [blocked] = inState('blocked');
    if (blocked && onConflict === 'replace') {
      const words = `${subjectOf(blocked)} is gone, or something else is in its old place. Move that away, or skip it. Nothing was changed.`;
      throw new Refusal('conflict', words, { conflicts: conflicts.length });
    }
    const skipped = onConflict === 'skip' ? conflicts : [];
    const shifts = (onConflict === 'replace' ? inState('open', 'changed') : inState('open')).map((one) =>
      one.kind === 'mode' ? { ...one, from: (stats.get(one.path)?.mode ?? one.from) & 0o7777 } : one,
    );
    if (shifts.length === 0) throw skipped.length > 0 ? allSkipped(skipped) : notInEffect(change);
    const words = {
      title: `Undo "${change.title}"`,
      done: `${skipped.length > 0 ? 'Partly undid' : 'Undid'} "${change.title}"`,
    };
    return rearrangement(context, { words, shifts, skipped }, conflictRemarks(onConflict, conflicts));
  },
  preview: ({ shifts }, _change, judge) => ({
    ...predictFileChange(judge, shifts.flatMap(pathsOf), {}),
    effects: shifts.map((one) => ({ kind: 'restore', path: subjectOf(one) })),
    sections: sectionsOf(reversed(shifts)),
  }),
};
