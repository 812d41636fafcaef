/** What a task did, in words for the owner. */
import type { Receipt, ReceiptLine, TaskDetail, TaskView } from '../../contract/tasks.ts';
import { limits } from '../../contract/limits.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { holdsPlaceholder } from '../output/index.ts';
import type { Calls, StoredCall } from '../store/calls.ts';
import { canUndo, mayBeInEffect, type Change, type Changes, type WayBack } from '../store/changes.ts';
import type { Servers } from '../store/servers.ts';
import type { Task, Tasks } from '../store/tasks.ts';
import type { Terminals } from '../terminals/terminals.ts';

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
};

export const counted = (count: number, thing: string) => `${count} ${thing}${count === 1 ? '' : 's'}`;

export const serverNameOf = ({ servers }: Pick<Records, 'servers'>, id: string | null) =>
  servers.find(id)?.name ?? 'a removed server';

/** An undo command that held a secret is stored masked, and so lasts only until Gatehouse restarts. */
export const hasLostItsSecret = (back: WayBack) =>
  back.kind === 'command' && holdsPlaceholder(JSON.stringify([back.command, back.env]));

export const canReverse = (change: Change, { changes }: Pick<Records, 'changes'>) =>
  canUndo(change) && !hasLostItsSecret(changes.wayBack(change.id));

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

function summaryOf({
  undoable,
  permanent,
  reversed,
  doubtful,
  running,
}: Omit<Receipt, 'summary' | 'canRollBack'>): string {
  const are = (lines: unknown[], one: string, many: string) => (lines.length === 1 ? one : many);
  const sentences = [
    undoable.length > 0 && `${counted(undoable.length, 'change')} can be undone.`,
    permanent.length > 0 && `${counted(permanent.length, 'step')} cannot be undone.`,
    reversed.length > 0 &&
      `${counted(reversed.length, 'change')} ${are(reversed, 'was', 'were')} taken back.`,
    doubtful.length > 0 && `The outcome of ${counted(doubtful.length, 'step')} is not known.`,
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
  ) => lists[list].push({ job, serverName: serverNameOf(records, serverId), text, details });
  const detailsOf = (call: StoredCall | undefined) =>
    call ? [...(call.record.effects ?? []), ...endOf(call)] : [];

  for (const change of changes) {
    const call = calls.get(change.job);
    const put = (list: keyof typeof lists, ...more: string[]) =>
      add(list, change.job, change.serverId, change.title, [...detailsOf(call), ...more]);
    if (!mayBeInEffect(change))
      put('reversed', ...(change.state === 'put_back' ? ['was put back, as its check or guard failed'] : []));
    else if (!canUndo(change))
      put('permanent', `is older than the ${limits.backupDays} days for which a way back is kept`);
    else if (!canReverse(change, records))
      put('permanent', 'had a secret in its undo command, which was not stored');
    else if (change.state === 'applied') put('undoable');
    else if (call?.record.endedAt !== null) put('doubtful');
  }

  const withChange = new Set(changes.map(({ job }) => job));
  for (const call of calls.values()) {
    const { tool, serverId, summary, status, intent, effects, endedAt, parent, headers } = call.record;
    const verb = WITHOUT_WAY_BACK[tool];
    const terminal =
      tool === 'terminal_open'
        ? records.terminals.all.find(({ view }) => view.name === headers.terminal)
        : undefined;
    if (terminal && !terminal.ended)
      add('running', call.id, serverId, `The terminal ${String(headers.terminal)}`, []);
    if (endedAt === null && parent === null && serverId !== null)
      add(
        'running',
        call.id,
        serverId,
        summary,
        status === 'awaiting_owner' ? ['waits for your answer'] : [],
      );
    if (verb && intent && effects && status !== 'refused' && !withChange.has(call.id))
      add(
        status === 'outcome_unknown' ? 'doubtful' : 'permanent',
        call.id,
        serverId,
        `${verb} ${summary}`,
        detailsOf(call),
      );
  }
  return {
    ...lists,
    summary: summaryOf(lists),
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
