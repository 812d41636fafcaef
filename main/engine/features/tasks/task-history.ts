/** Reads a task's calls and changes. */
import { endedWell } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { UndoRegistry } from '../../core/undo/undo-registry.ts';
import type { Calls, StoredCall } from '../../platform/store/calls.ts';
import type { Change, Changes } from '../../platform/store/changes.ts';
import { rowOf } from '../../platform/store/database.ts';
import { accountOf, type Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import { isOverdueReload, rerunsOf, type Rerun } from './reloads.ts';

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
  const own = new Set([task, ...all.map(({ id }) => id)]);
  return all.filter(({ undoes }) => undoes === null || !own.has(undoes));
}

export const changesToReverse = (task: string, deps: Pick<ReceiptDeps, 'changes' | 'undo'>) =>
  changesOf(task, deps).filter((change) => deps.undo.canRollBack(change));

/** The call that took the change back, or found it gone. It may belong to another task. */
function undoneBy(
  change: Change,
  calls: StoredCall[],
  { changes, servers }: ReceiptDeps,
): string | undefined {
  const server = servers.find(change.serverId);
  if (!server || accountOf(server) !== change.account) return undefined;
  const undo = changes.undoOf(change);
  if (undo || change.state !== 'undone') return undo?.job;
  return calls.findLast(
    (call) => call.record.undoes === change.id && (endedWell(call) || call.record.headers.in_effect === 'no'),
  )?.id;
}

export function rerunsOfTask(task: string, deps: ReceiptDeps, calls = callsOf(task, deps)): Rerun[] {
  if (!calls.some(({ record }) => record.serviceSteps)) return [];
  const undone = changesOf(task, deps)
    .flatMap((change) => {
      const by = change.changedNothing ? undefined : undoneBy(change, calls, deps);
      return by ? { change, by } : [];
    })
    .sort((one, other) => rowOf('j', one.by) - rowOf('j', other.by));
  return rerunsOf({ calls, undone, toReverse: changesToReverse(task, deps) });
}

/** With every change undone, a roll-back may still have a service to reload. */
export const canRollBack = (task: string, deps: ReceiptDeps) =>
  changesToReverse(task, deps).length > 0 || rerunsOfTask(task, deps).some(isOverdueReload);

/** What an undo has left of a change that is still in effect. */
export function skippedOf(change: Change, { changes }: Pick<ReceiptDeps, 'changes'>): string | undefined {
  const undo = change.state === 'applied' ? changes.undoOf(change) : undefined;
  const names = undo?.skipped?.names ?? 'files that were changed again later';
  return undo && `It was undone only in part: the undo skipped ${names}.`;
}
