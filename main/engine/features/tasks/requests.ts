import { OWNER } from '../../../contract/settings.ts';
import { isUnfinished } from '../../../contract/tasks.ts';
import { viewOf } from '../../core/jobs/job.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import type { Task, Tasks } from '../../platform/store/tasks.ts';
import type { ReceiptDeps } from './task-history.ts';
import { taskDetail, taskView } from './task-view.ts';

export function requireTask(tasks: Tasks, id: string): Task {
  const task = tasks.find(id);
  if (!task) throw new Error('That task is no longer in the history.');
  return task;
}

export const taskRequests = (deps: ReceiptDeps) =>
  ({
    listTasks: ({ query, before, limit }) =>
      deps.tasks.list({ query, before }, limit).map((task) => taskView(task, deps)),
    readTask: ({ task }) => taskDetail(requireTask(deps.tasks, task), deps),
    listTimeline({ task, after, limit }) {
      const changes = new Map(deps.changes.ofTask(task).map((change) => [change.job, change]));
      return deps.calls.ofTask(task, after, limit).map((stored) => {
        const open = deps.jobs.running(stored.id);
        const change = changes.get(stored.id);
        return {
          call: open?.view ?? viewOf(stored),
          sections: (open ?? deps.calls.texts(stored.id)).sections,
          change: change ? { id: change.id, ...deps.undo.statusOf(change) } : null,
        };
      });
    },
    endTask({ task, status }) {
      if (!isUnfinished(requireTask(deps.tasks, task).status))
        throw new Error('That task has ended already.');
      deps.tasks.update(task, OWNER, { status });
    },
  }) satisfies Partial<Handlers>;
