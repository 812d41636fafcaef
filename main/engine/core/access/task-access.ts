/** Which tasks an assistant may know of. */
import { Refusal } from '../../../contract/refusal.ts';
import type { Task, Tasks } from '../../platform/store/tasks.ts';
import type { Caller, CallerAccess } from './caller.ts';

interface Reader {
  caller: Caller;
  access: CallerAccess;
}

/** Its id, goal and status: it is the caller's current one, has reached no server, or has reached one that is let in. */
export const knowsOf = (task: Task, tasks: Tasks, { caller, access }: Reader) =>
  task.serverIds.length === 0 ||
  task.serverIds.some((id) => access.to(id)) ||
  tasks.currentOf(caller.id) === task.id;

/** Its notes and receipt too, which may speak of any of its servers. */
export const seesWhole = (task: Task, access: CallerAccess) =>
  task.serverIds.every((id) => access.to(id)?.rulesAccepted);

export const noSuchTask = (id: string) =>
  new Refusal(
    'not_found',
    `There is no task "${id}" on the servers that you are let into. history_search lists the tasks.`,
  );

export function taskFor(id: string, tasks: Tasks, reader: Reader): Task {
  const task = tasks.find(id);
  if (task && knowsOf(task, tasks, reader)) return task;
  throw noSuchTask(id);
}
