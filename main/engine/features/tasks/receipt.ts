/** What a task did, in words for the owner. */
import { effectLines, isChange } from '../../../contract/effects.ts';
import type { Receipt, ReceiptLine, TaskDetail, TaskView } from '../../../contract/tasks.ts';
import { counted, plural } from '../../../contract/words.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { UndoRegistry } from '../../core/undo/undo-registry.ts';
import { withValues } from '../../platform/shell/script-variables.ts';
import { hasRun, lockedOut, type Calls, type StoredCall } from '../../platform/store/calls.ts';
import { mayBeInEffect, type Change, type Changes } from '../../platform/store/changes.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Task, Tasks } from '../../platform/store/tasks.ts';

export interface ReceiptDeps {
  calls: Calls;
  changes: Changes;
  tasks: Tasks;
  jobs: Jobs;
  servers: Servers;
  undo: UndoRegistry;
  resources: { openedBy(job: string): string | undefined };
}

export const serverNameOf = ({ servers }: Pick<ReceiptDeps, 'servers'>, id: string | null) =>
  servers.find(id)?.name ?? 'a removed server';

/** The task's calls as they stand now, oldest first. One on several servers is there through its members. */
export function callsOf(task: string, { calls, jobs }: Pick<ReceiptDeps, 'calls' | 'jobs'>): StoredCall[] {
  const open = jobs.open.filter(({ record }) => record.task === task);
  const all = new Map([...calls.ofTask(task), ...open].map((call) => [call.id, call]));
  return [...all.values()].filter(({ record }) => record.members.length === 0);
}

/** Newest first. The undoing of one of the task's own changes is told by that change's state. */
export function changesOf(task: string, { changes }: Pick<ReceiptDeps, 'changes'>): Change[] {
  const all = changes.ofTask(task);
  const own = new Set(all.map(({ id }) => id));
  return all.filter(({ undoes }) => undoes === null || !own.has(undoes));
}

export const changesToReverse = (task: string, deps: Pick<ReceiptDeps, 'changes' | 'undo'>) =>
  changesOf(task, deps).filter((change) => deps.undo.canRollBack(change));

/** Whether its effects outlast it. An open terminal changes nothing by itself. */
export const leavesTrace = ({ record }: StoredCall) =>
  record.effects?.some((one) => isChange(one) && one.kind !== 'open_terminal') ?? false;

function endOf({ record }: StoredCall): string[] {
  if (record.status === 'cancelled') return ['was stopped before its end'];
  if (record.status === 'timed_out') return ['ran out of time'];
  if (record.signal) return [`was ended by ${record.signal}`];
  return record.exitCode ? [`failed with exit code ${record.exitCode}`] : [];
}

function howReversed({ state }: Change, call: StoredCall | undefined): string[] {
  if (state !== 'put_back') return [];
  if (call && lockedOut(call.record)) return ['locked you out and was reversed'];
  return [
    call?.record.refusal === 'check_failed'
      ? 'was put back, as its check or guard failed'
      : 'was put back before it was complete',
  ];
}

function summaryOf(
  { undoable, permanent, reversed, doubtful, running }: Omit<Receipt, 'summary' | 'canRollBack'>,
  { hasGaps, lockOuts, underWay }: { hasGaps: boolean; lockOuts: number; underWay: number },
): string {
  const sentences = [
    undoable.length > 0 && `${counted(undoable.length, 'change')} can be undone.`,
    permanent.length > 0 && `${counted(permanent.length, 'step')} cannot be undone.`,
    reversed.length > 0 &&
      `${counted(reversed.length, 'change')} ${plural(reversed.length, 'was', 'were')} taken back.`,
    lockOuts > 0 && `${lockOuts === 1 ? 'One' : lockOuts} had locked you out.`,
    doubtful.length > 0 && `The outcome of ${counted(doubtful.length, 'step')} is not known.`,
    underWay > 0 && `${counted(underWay, 'change')} ${plural(underWay, 'is', 'are')} in progress.`,
    hasGaps && 'Some of its calls are no longer in the history, so it may have done more.',
  ].filter(Boolean);
  const runs =
    running.length === 0
      ? 'No job or terminal is still open.'
      : `${running.length} ${plural(running.length, 'job or terminal is', 'jobs or terminals are')} still open.`;
  return [...(sentences.length > 0 ? sentences : ['Nothing was changed.']), runs].join(' ');
}

export function receiptOf(task: string, deps: ReceiptDeps): Receipt {
  const calls = new Map(callsOf(task, deps).map((call) => [call.id, call]));
  const changes = changesOf(task, deps).toReversed();
  const lists: Record<'undoable' | 'permanent' | 'reversed' | 'doubtful' | 'running', ReceiptLine[]> = {
    undoable: [],
    permanent: [],
    reversed: [],
    doubtful: [],
    running: [],
  };
  const add = (
    list: keyof typeof lists,
    job: string,
    serverId: string | null,
    text: string,
    details: string[],
  ) => {
    const step = text.includes('$') ? (deps.jobs.running(job) ?? deps.calls.texts(job)).step : null;
    const filled = step?.command && step.env ? withValues(text, step.command, step.env) : text;
    lists[list].push({ job, serverName: serverNameOf(deps, serverId), text: filled, details });
  };
  const detailsOf = (call: StoredCall | undefined) =>
    call ? [...effectLines(call.record.effects ?? []), ...endOf(call)] : [];

  for (const change of changes) {
    const call = calls.get(change.job);
    const put = (list: keyof typeof lists, ...more: string[]) =>
      add(list, change.job, change.serverId, change.title, [...detailsOf(call), ...more]);
    const stays = deps.undo.whyItStays(change);
    if (change.underWay) put('running', change.underWay === 'undoing' ? 'being undone' : 'in progress');
    else if (!mayBeInEffect(change)) put('reversed', ...howReversed(change, call));
    else if (stays) put('permanent', stays);
    else if (change.state === 'applied') put('undoable');
    else if (call?.record.endedAt !== null) put('doubtful');
  }

  const all = deps.changes.ofTask(task);
  const withChange = new Set(all.map(({ job }) => job));
  const own = new Set<string | undefined>([task, ...all.map(({ id }) => id)]);
  for (const call of calls.values()) {
    const { serverId, summary, status, operation, undoes, endedAt, parent } = call.record;
    const resource = deps.resources.openedBy(call.id);
    if (resource) add('running', call.id, serverId, resource, []);
    if (
      endedAt === null &&
      parent === null &&
      serverId !== null &&
      !lists.running.some(({ job }) => job === call.id)
    )
      add(
        'running',
        call.id,
        serverId,
        summary,
        status === 'awaiting_owner' ? ['waits for your answer'] : [],
      );
    const mayBeUnrecorded = operation && operation.undo !== 'full' && !withChange.has(call.id);
    if (mayBeUnrecorded && leavesTrace(call) && hasRun(call) && !own.has(undoes))
      add(
        status === 'outcome_unknown' ? 'doubtful' : 'permanent',
        call.id,
        serverId,
        operation.done,
        detailsOf(call),
      );
  }
  const lockOuts = changes
    .flatMap(({ job }) => calls.get(job) ?? [])
    .filter(({ record }) => lockedOut(record));
  return {
    ...lists,
    summary: summaryOf(lists, {
      hasGaps: deps.tasks.hasGaps(task),
      lockOuts: lockOuts.length,
      underWay: changes.filter(({ underWay }) => underWay).length,
    }),
    canRollBack: changes.some((change) => deps.undo.canRollBack(change)),
  };
}

export function taskView({ serverIds, ...task }: Task, deps: Pick<ReceiptDeps, 'servers'>): TaskView {
  return { ...task, serverNames: serverIds.map((id) => serverNameOf(deps, id)).sort() };
}

export function taskDetail(task: Task, deps: ReceiptDeps): TaskDetail {
  return {
    task: taskView(task, deps),
    notes: deps.tasks.notes(task.id),
    receipt: receiptOf(task.id, deps),
  };
}
