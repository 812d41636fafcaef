import { Refusal } from '../../../contract/refusal.ts';
import { formatResult, oneLine } from '../../../contract/result.ts';
import { isUnfinished } from '../../../contract/tasks.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import { ANY_SERVER } from '../../core/access/caller.ts';
import { seesWhole, taskFor } from '../../core/access/task-access.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type { Query, QueryContext } from '../../core/pipeline/tool.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { receiptOf } from './receipt.ts';
import { changesToReverse, type ReceiptDeps } from './task-history.ts';

export interface TaskDeps extends ReceiptDeps {
  masker: Masker;
}

type Context = QueryContext & TaskDeps;

const NOTES_SHOWN = 10;
const CHANGES_SHOWN = 10;

function whatNext({ id, status }: Task, isCurrent: boolean): string {
  if (isCurrent)
    return 'Your calls join this task. End it with status success or failed, and say in notes what you found.';
  if (isUnfinished(status)) return `To work on it, call task_update with task ${id} and status active.`;
  return `history_search with task ${id} lists its calls. recipe_save with from_task keeps them for another time.`;
}

function describe(task: Task, context: Context): string {
  const { tasks, caller } = context;
  const notes = tasks.notes(task.id).filter(({ text }) => text);
  const details = seesWhole(task, context.access)
    ? [
        receiptOf(task.id, context).summary,
        ...changesToReverse(task.id, context)
          .slice(0, CHANGES_SHOWN)
          .map(({ id, title }) => `Can be undone: ${id} ${oneLine(title)}`),
        ...(notes.length > NOTES_SHOWN ? [`The last ${NOTES_SHOWN} of ${notes.length} notes:`] : []),
        ...notes.slice(-NOTES_SHOWN).map(({ text, by }) => `Note by ${by}: ${oneLine(text.slice(0, 3000))}`),
      ]
    : ['Its notes and receipt are left out: it has worked on a server that you are not let into.'];
  return [
    `Goal: ${oneLine(task.goal)}`,
    ...details,
    whatNext(task, tasks.currentOf(caller.id) === task.id),
  ].join('\n');
}

function chosen(args: Arguments<'task_update'>, context: Context): Task {
  const { tasks, caller, masker } = context;
  if (args.task === undefined && args.goal !== undefined && (args.status ?? 'active') === 'active') {
    const id = tasks.start(masker.mask(args.goal), caller.name);
    tasks.makeCurrent(caller.id, caller.name, id);
    return taskFor(id, tasks, context);
  }
  const id = args.task ?? tasks.currentOf(caller.id);
  if (id !== undefined) return taskFor(id, tasks, context);
  throw new Refusal(
    'invalid_arguments',
    'You have no current task. Give a goal alone to start one, or name one in task: remote_status lists the unfinished ones.',
  );
}

/** For an assistant that gives a task's id where a job's is meant. */
export const taskQuery = (deps: TaskDeps, id: string): Query => ({
  kind: 'query',
  summary: id,
  target: ANY_SERVER,
  outsideTasks: true,
  answer(given) {
    const context = { ...deps, ...given };
    const task = taskFor(id, deps.tasks, context);
    const note = `${task.id} is a task, not a job. history_search with task ${task.id} lists its jobs.`;
    return formatResult(
      { status: 'done', task: task.id, task_status: task.status, note },
      describe(task, context),
    );
  },
});

export const taskUpdate = (deps: TaskDeps, args: Arguments<'task_update'>): Query => ({
  kind: 'query',
  summary: [args.task, args.status, args.goal].filter(Boolean).join(' '),
  target: ANY_SERVER,
  outsideTasks: true,
  answer(given) {
    const context = { ...deps, ...given };
    const { tasks, caller, masker } = context;
    const { id } = chosen(args, context);
    const inEffect = args.status === 'rolled_back' ? changesToReverse(id, context) : [];
    if (inEffect.length > 0) {
      throw new Refusal(
        'conflict',
        `${id} is not rolled back: it has ${counted(inEffect.length, 'change')} in effect. remote_undo with this task reverses them and ends it. If you reversed them by hand, end it as failed and say so in notes.`,
      );
    }
    const [goal, note] = [args.goal, args.notes?.trim()].map((text) =>
      text ? masker.mask(text) : undefined,
    );
    tasks.update(id, caller.name, { goal, status: args.status, note });
    if (args.status === 'active') tasks.makeCurrent(caller.id, caller.name, id);
    const task = tasks.find(id) ?? taskFor(id, tasks, context);
    return formatResult({ status: 'done', task: id, task_status: task.status }, describe(task, context));
  },
});
