/** What a task did, in words for the owner. */
import { limits } from '../../../contract/limits.ts';
import type { Receipt, ReceiptLine, TaskDetail, TaskView } from '../../../contract/tasks.ts';
import { counted } from '../../../contract/words.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import { hasRun, lockedOut, type Calls, type StoredCall } from '../../platform/store/calls.ts';
import {
  canUndo,
  mayBeInEffect,
  type Change,
  type Changes,
  type UndoRecord,
} from '../../platform/store/changes.ts';
import { accountOf, type Servers } from '../../platform/store/servers.ts';
import type { Task, Tasks } from '../../platform/store/tasks.ts';
import { withValues } from '../recipes/shell-variables.ts';
import type { Terminals } from '../terminals/live/terminals.ts';

export interface Records {
  calls: Calls;
  changes: Changes;
  tasks: Tasks;
  jobs: Jobs;
  servers: Servers;
  terminals: Terminals;
}

/** The tools that may change a server without leaving a way back, with the receipt's verb for each. */
const WITHOUT_WAY_BACK: Record<string, string> = {
  remote_exec: 'Ran',
  terminal_send: 'Typed in a terminal:',
  remote_undo: 'Undid',
};

/** The change or task that a remote_undo is for. Its summary begins with the id. */
export const undoneBy = ({ record }: StoredCall) =>
  record.tool === 'remote_undo' ? record.summary.split(':', 1)[0] : undefined;

export const serverNameOf = ({ servers }: Pick<Records, 'servers'>, id: string | null) =>
  servers.find(id)?.name ?? 'a removed server';

/** An undo command that held a secret is stored masked, and so lasts only until Gatehouse restarts. */
export const hasLostItsSecret = (back: UndoRecord) =>
  back.kind === 'command' && holdsPlaceholder(JSON.stringify([back.command, back.env]));

/** Why a roll-back leaves alone a change that may be in effect. */
function whyItStays(change: Change, { changes, servers }: Pick<Records, 'changes' | 'servers'>) {
  const server = servers.find(change.serverId);
  if (!canUndo(change)) return `is older than the ${limits.backupDays} days for which a way back is kept`;
  if (!server) return 'was made on a server that has been removed';
  if (accountOf(server) !== change.account)
    return 'was made under an address or account that this server no longer names';
  if (changes.isCommand(change.id) && hasLostItsSecret(changes.undoRecord(change.id)))
    return 'had a secret in its undo command, which was not stored';
  // Think of `mkdir data`, which fails because the folder exists, and its undo `rm -r data`.
  return change.failed
    ? `did not succeed, so its undo command could remove what it never made: if it is needed, undo ${change.id} by itself`
    : undefined;
}

export const canReverse = (change: Change, records: Pick<Records, 'changes' | 'servers'>) =>
  mayBeInEffect(change) && whyItStays(change, records) === undefined;

/** The task's calls as they stand now, oldest first. One on several servers is there through its members. */
export function callsOf(task: string, { calls, jobs }: Pick<Records, 'calls' | 'jobs'>): StoredCall[] {
  const open = jobs.open.filter(({ record }) => record.task === task);
  const all = new Map([...calls.ofTask(task), ...open].map((call) => [call.id, call]));
  return [...all.values()].filter(({ record }) => record.members.length === 0);
}

/** Newest first. The undoing of one of the task's own changes is told by that change's state. */
export function changesOf(task: string, { changes }: Pick<Records, 'changes'>): Change[] {
  const all = changes.ofTask(task);
  const own = new Set(all.map(({ id }) => id));
  return all.filter(({ undoes }) => undoes === null || !own.has(undoes));
}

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
  const are = (lines: unknown[], one: string, many: string) => (lines.length === 1 ? one : many);
  const sentences = [
    undoable.length > 0 && `${counted(undoable.length, 'change')} can be undone.`,
    permanent.length > 0 && `${counted(permanent.length, 'step')} cannot be undone.`,
    reversed.length > 0 &&
      `${counted(reversed.length, 'change')} ${are(reversed, 'was', 'were')} taken back.`,
    lockOuts > 0 && `${lockOuts === 1 ? 'One' : lockOuts} had locked you out.`,
    doubtful.length > 0 && `The outcome of ${counted(doubtful.length, 'step')} is not known.`,
    underWay > 0 && `${counted(underWay, 'change')} ${underWay === 1 ? 'is' : 'are'} in progress.`,
    hasGaps && 'Some of its calls are no longer in the history, so it may have done more.',
  ].filter(Boolean);
  const runs =
    running.length === 0
      ? 'No job or terminal is still open.'
      : `${running.length} ${are(running, 'job or terminal is', 'jobs or terminals are')} still open.`;
  return [...(sentences.length > 0 ? sentences : ['Nothing was changed.']), runs].join(' ');
}

export function receiptOf(task: string, records: Records): Receipt {
  const calls = new Map(callsOf(task, records).map((call) => [call.id, call]));
  const changes = changesOf(task, records).toReversed();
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
    const step = text.includes('$') ? (records.jobs.running(job) ?? records.calls.texts(job)).step : null;
    const filled = step?.command && step.env ? withValues(text, step.command, step.env) : text;
    lists[list].push({ job, serverName: serverNameOf(records, serverId), text: filled, details });
  };
  const detailsOf = (call: StoredCall | undefined) =>
    call ? [...(call.record.effects ?? []), ...endOf(call)] : [];

  for (const change of changes) {
    const call = calls.get(change.job);
    const put = (list: keyof typeof lists, ...more: string[]) =>
      add(list, change.job, change.serverId, change.title, [...detailsOf(call), ...more]);
    const stays = whyItStays(change, records);
    if (change.underWay) put('running', change.underWay === 'undoing' ? 'being undone' : 'in progress');
    else if (!mayBeInEffect(change)) put('reversed', ...howReversed(change, call));
    else if (stays) put('permanent', stays);
    else if (change.state === 'applied') put('undoable');
    else if (call?.record.endedAt !== null) put('doubtful');
  }

  const all = records.changes.ofTask(task);
  const withChange = new Set(all.map(({ job }) => job));
  const own = new Set<string | undefined>([task, ...all.map(({ id }) => id)]);
  for (const call of calls.values()) {
    const { tool, serverId, summary, status, effects, endedAt, parent, headers } = call.record;
    const verb = WITHOUT_WAY_BACK[tool];
    const terminal =
      tool === 'terminal_open'
        ? records.terminals.all.find(({ view }) => view.name === headers.terminal)
        : undefined;
    if (terminal && !terminal.ended)
      add('running', call.id, serverId, `The terminal ${String(headers.terminal)}`, []);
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
    if (verb && effects && hasRun(call) && !withChange.has(call.id) && !own.has(undoneBy(call)))
      add(
        status === 'outcome_unknown' ? 'doubtful' : 'permanent',
        call.id,
        serverId,
        `${verb} ${summary}`,
        detailsOf(call),
      );
  }
  const lockOuts = changes
    .flatMap(({ job }) => calls.get(job) ?? [])
    .filter(({ record }) => lockedOut(record));
  return {
    ...lists,
    summary: summaryOf(lists, {
      hasGaps: records.tasks.hasGaps(task),
      lockOuts: lockOuts.length,
      underWay: changes.filter(({ underWay }) => underWay).length,
    }),
    canRollBack: changes.some((change) => canReverse(change, records)),
  };
}

export function taskView({ serverIds, ...task }: Task, records: Pick<Records, 'servers'>): TaskView {
  return { ...task, serverNames: serverIds.map((id) => serverNameOf(records, id)).sort() };
}

export function taskDetail(task: Task, records: Records): TaskDetail {
  return {
    task: taskView(task, records),
    notes: records.tasks.notes(task.id),
    receipt: receiptOf(task.id, records),
  };
}
