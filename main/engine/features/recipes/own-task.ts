import type { RecipeContent } from '../../../contract/recipes.ts';
import { hasSucceeded, type Job } from '../../core/jobs/job.ts';
import { onAbort } from '../../platform/async/signals.ts';
import type { Tasks } from '../../platform/store/tasks.ts';

export const goalOf = (name: string) => `Run the recipe "${name}"`;

export const uploads = ({ steps }: RecipeContent) => steps.some((step) => step.local_path !== undefined);

/** A step may end well and still break a watched site. */
export const wentWell = (run: Job) => hasSucceeded(run) && run.record.headers.site !== 'broken';

/**
 * Gives an assistant's call that is in no task a task of its own, so that one roll-back reverses all of it. The task
 * begins with the first of the `runs`, which are the call's jobs on its servers.
 */
export function ownTask(tasks: Tasks, call: Job, name: string): (run: Job, serverId: string) => void {
  const runs: Job[] = [];
  function start(): string {
    const { client } = call.record;
    const task = tasks.start(goalOf(name), client);
    call.update({ task });
    onAbort(call.ended, () => {
      const isWhole = runs.length >= call.record.members.length && runs.every(wentWell);
      try {
        tasks.update(task, client, { status: isWhole ? 'success' : 'failed' });
      } catch {
        // The history cannot be written, which the window says. The task stays open.
      }
    });
    return task;
  }
  return (run, serverId) => {
    const task = call.record.task ?? start();
    runs.push(run);
    tasks.addServer(task, serverId);
    run.commit({ task });
  };
}
