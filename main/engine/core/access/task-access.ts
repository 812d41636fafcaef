/** Which tasks an assistant may know of. */
import { Refusal } from '../../../contract/refusal.ts';
import type { Task } from '../../platform/store/tasks.ts';
import type { Answering } from '../pipeline/tool.ts';

export type Reader = Pick<Answering, 'tasks' | 'servers' | 'standing' | 'caller'>;

function accessTo(serverId: string, { servers, standing }: Reader) {
  const server = servers.find(serverId);
  return server && standing.accessTo(server);
}

/** Its id, goal and status: it is the caller's current one, has reached no server, or has reached one that is let in. */
export const knowsOf = (task: Task, reader: Reader) =>
  task.serverIds.length === 0 ||
  task.serverIds.some((id) => accessTo(id, reader)) ||
  reader.tasks.currentOf(reader.caller.id) === task.id;

/** Its notes and receipt too, which may speak of any of its servers. */
export const seesWhole = (task: Task, reader: Reader) =>
  task.serverIds.every((id) => accessTo(id, reader)?.rulesAccepted);

export const noSuchTask = (id: string) =>
  new Refusal(
    'not_found',
    `There is no task "${id}" on the servers that you are let into. history_search lists the tasks.`,
  );

export function taskFor(id: string, reader: Reader): Task {
  const task = reader.tasks.find(id);
  if (task && knowsOf(task, reader)) return task;
  throw noSuchTask(id);
}
