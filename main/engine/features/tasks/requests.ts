import { isUnfinished } from '../../../contract/tasks.ts';
import { counted } from '../../../contract/words.ts';
import { viewOf } from '../../core/jobs/job.ts';
import type { Handlers, Parts } from '../../core/window/handlers.ts';
import { OWNER, reportOf, runAsOwner } from '../../core/window/reports.ts';
import { statusOf } from '../../platform/store/changes.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { changesToReverse, describeRollBack } from '../undo/roll-back.ts';
import { taskDetail, taskView } from './receipt.ts';

export function requireTask({ tasks }: Parts, id: string): Task {
  const task = tasks.find(id);
  if (!task) throw new Error('That task is no longer in the history.');
  return task;
}

export const taskRequests = (parts: Parts) =>
  ({
    listTasks: ({ query, before, limit }) =>
      parts.tasks.list({ query, before }, limit).map((task) => taskView(task, parts)),
    readTask: ({ task }) => taskDetail(requireTask(parts, task), parts),
    listTimeline({ task, after, limit }) {
      const changes = new Map(parts.changes.ofTask(task).map((change) => [change.job, change]));
      return parts.calls.ofTask(task, after, limit).map((stored) => {
        const open = parts.jobs.running(stored.id);
        const change = changes.get(stored.id);
        return {
          call: open?.view ?? viewOf(stored),
          sections: (open ?? parts.calls.texts(stored.id)).sections,
          change: change ? { id: change.id, ...statusOf(change) } : null,
        };
      });
    },
    endTask({ task, status }) {
      if (!isUnfinished(requireTask(parts, task).status)) throw new Error('That task has ended already.');
      parts.tasks.update(task, OWNER, { status });
    },
    previewRollBack({ task }) {
      const changes = changesToReverse(task, parts);
      if (changes.length === 0) throw new Error('This task has no change in effect that can be undone.');
      return {
        card: describeRollBack(requireTask(parts, task), changes, parts).card,
        changes: changes.map(({ id }) => id),
      };
    },
    async rollBackTask({ task, changes: shown }) {
      const changes = changesToReverse(task, parts);
      if (!changes[0] || changes.map(({ id }) => id).join() !== shown.join())
        throw new Error('The task has changed since you looked. Nothing was undone: look at it again.');
      const job = await runAsOwner(parts, changes[0].serverId, 'remote_undo', { task });
      return reportOf(
        job,
        `Rolled back: ${counted(changes.length, 'change')} undone. A service that has read these files may need a reload.`,
      );
    },
  }) satisfies Partial<Handlers>;
