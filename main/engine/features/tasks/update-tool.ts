import { Refusal } from '../../../contract/refusal.ts';
import { formatResult, oneLine } from '../../../contract/result.ts';
import { isUnfinished } from '../../../contract/tasks.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import { seesWhole, taskFor } from '../../core/access/task-access.ts';
import { ANY_SERVER, tool, type Answering } from '../../core/pipeline/tool.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { changesToReverse } from '../undo/roll-back.ts';
import { receiptOf } from './receipt.ts';

const NOTES_SHOWN = 10;
const CHANGES_SHOWN = 10;

function whatNext({ id, status }: Task, isCurrent: boolean): string {
  if (isCurrent)
    return 'Your calls join this task. End it with status success or failed, and say in notes what you found.';
  if (isUnfinished(status)) return `To work on it, call task_update with task ${id} and status active.`;
  return `history_search with task ${id} lists its calls. recipe_save with from_task keeps them for another time.`;
}

function describe(task: Task, answering: Answering): string {
  const { tasks, caller } = answering;
  const notes = tasks.notes(task.id).filter(({ text }) => text);
  const details = seesWhole(task, answering)
    ? [
        receiptOf(task.id, answering).summary,
        ...changesToReverse(task.id, answering)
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

function chosen(args: Arguments<'task_update'>, answering: Answering): Task {
  const { tasks, caller, jobs } = answering;
  if (args.task === undefined && args.goal !== undefined && (args.status ?? 'active') === 'active') {
    const id = tasks.start(jobs.mask(args.goal), caller.name);
    tasks.makeCurrent(caller.id, caller.name, id);
    return taskFor(id, answering);
  }
  const id = args.task ?? tasks.currentOf(caller.id);
  if (id !== undefined) return taskFor(id, answering);
  throw new Refusal(
    'invalid_arguments',
    'You have no current task. Give a goal alone to start one, or name one in task: remote_status lists the unfinished ones.',
  );
}

export const taskUpdate = tool(tools.task_update, (args) => ({
  summary: [args.task, args.status, args.goal].filter(Boolean).join(' '),
  target: ANY_SERVER,
  task: null,
  answer(answering) {
    const { tasks, caller, jobs } = answering;
    const { id } = chosen(args, answering);
    const standing = args.status === 'rolled_back' ? changesToReverse(id, answering) : [];
    if (standing.length > 0) {
      throw new Refusal(
        'conflict',
        `${id} is not rolled back: it has ${counted(standing.length, 'change')} in effect. remote_undo with this task reverses them and ends it. If you reversed them by hand, end it as failed and say so in notes.`,
      );
    }
    const [goal, note] = [args.goal, args.notes?.trim()].map((text) => (text ? jobs.mask(text) : undefined));
    tasks.update(id, caller.name, { goal, status: args.status, note });
    if (args.status === 'active') tasks.makeCurrent(caller.id, caller.name, id);
    const task = tasks.find(id) ?? taskFor(id, answering);
    return formatResult({ status: 'done', task: id, task_status: task.status }, describe(task, answering));
  },
}));
