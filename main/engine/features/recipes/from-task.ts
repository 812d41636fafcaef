/** The steps that would do a finished task's work again. */
import { limits } from '../../../contract/limits.ts';
import type { RecipeStep } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { isUnfinished } from '../../../contract/tasks.ts';
import { declarationOf } from '../../../contract/tools.ts';
import { endedWell } from '../../core/jobs/job.ts';
import { PLACEHOLDERS } from '../../platform/output/mask/placeholder.ts';
import { hasRun, type Calls, type StoredCall } from '../../platform/store/calls.ts';
import type { Changes } from '../../platform/store/changes.ts';
import type { Task, Tasks } from '../../platform/store/tasks.ts';
import { leavesTrace, type TaskReader } from '../tasks/index.ts';

export interface FromTaskDeps {
  calls: Calls;
  changes: Changes;
  tasks: Tasks;
  taskReader: TaskReader;
}

const inRecipes = ({ record }: StoredCall) => declarationOf(record.tool)?.inRecipes;

/** Any change counts, so that one which cannot be a step is at least named as left out. */
const isWork = (call: StoredCall) =>
  !call.record.hasSteps &&
  call.record.undoes === undefined &&
  (leavesTrace(call) || inRecipes(call) !== undefined);

/** A command such as `mkdir -p` is part of the work even if it was observed to change nothing this time. */
const isChange = (call: StoredCall) =>
  call.record.effects !== null || call.record.observed !== undefined || inRecipes(call) === 'change';

/** What changed something, and then the inspections after the last change, which are taken for its verification. */
function callsToRepeat(calls: StoredCall[]): StoredCall[] {
  const last = calls.findLastIndex(isChange);
  return calls.filter((call, index) => isChange(call) || (index > last && endedWell(call)));
}

function whyLeftOut(call: StoredCall): string {
  if (!endedWell(call)) return call.record.endedAt === null ? 'it still runs' : 'it did not succeed';
  if (call.record.effects?.some(({ kind }) => kind === 'typing')) return 'it was typed in a terminal';
  return 'it holds a secret, or is a binary or large file, or a save that may be skipped';
}

/** A recipe cannot hold a placeholder, even in its words. */
export const withoutPlaceholders = (text: string) => text.replace(PLACEHOLDERS, '…');

/** What the owner did in the window, with the values that they gave, is `forOwner` alone. */
export function stepsOfTask(
  task: Task,
  deps: FromTaskDeps,
  forOwner: boolean,
): { steps: RecipeStep[]; leftOut: string[] } {
  const name = forOwner ? 'This task' : task.id;
  if (isUnfinished(task.status)) throw new Refusal('conflict', `${name} is not finished. End it first.`);
  if (deps.tasks.hasGaps(task.id))
    throw new Refusal(
      'not_found',
      `Some calls of ${forOwner ? 'this task' : task.id} are no longer in the history, so a recipe would lack steps.`,
    );
  const all = deps.taskReader.calls(task.id);
  // The recipe of a task that was rolled back is what it had done by then.
  const rolledBack = new Set(
    task.status === 'rolled_back'
      ? all.flatMap(({ record }) => [
          record.parent && record.undoes,
          record.serviceSteps?.undo && record.change,
        ])
      : [],
  );
  const undone = new Set(
    deps.changes
      .ofTask(task.id)
      .flatMap(({ id, job, state }) => (state === 'undone' && !rolledBack.has(id) ? job : [])),
  );
  const ran = all.filter((call) => hasRun(call) && isWork(call) && (forOwner || !call.record.byOwner));
  const byServer = [...Map.groupBy(ran, ({ record }) => record.serverId)];
  const changed = byServer.filter(([, calls]) => calls.some(isChange));
  const [first, ...rest] = (changed.length > 0 ? changed : byServer).map(([serverId, calls]) => {
    const work = callsToRepeat(calls).map((call) => ({
      call,
      step: endedWell(call) && !undone.has(call.id) ? deps.calls.texts(call.id).step : null,
    }));
    // Its inspections alone would report success and do nothing.
    const lacksItsChanges = calls.some(isChange) && !work.some(({ call, step }) => step && isChange(call));
    return {
      name: deps.taskReader.serverName(serverId),
      steps: lacksItsChanges ? [] : work.flatMap(({ step }) => step ?? []),
      leftOut: work.flatMap(({ call, step }) =>
        step
          ? []
          : `${withoutPlaceholders(call.record.summary).slice(0, 100)} (${undone.has(call.id) ? 'it was undone' : whyLeftOut(call)})`,
      ),
    };
  });
  const other = rest.find(({ steps }) => JSON.stringify(steps) !== JSON.stringify(first?.steps));
  if (first && other) {
    throw new Refusal(
      'invalid_arguments',
      `${name} did different work on ${first.name} and ${other.name}, and a recipe does the same on each server. Write its steps out.`,
    );
  }
  if (!first?.steps.length)
    throw new Refusal(
      'not_found',
      [
        `${name} has no step that a recipe could repeat. A recipe holds commands, text files and folder uploads.`,
        ...(first?.leftOut.slice(0, 10) ?? []),
      ].join('\n'),
    );
  if (first.steps.length > limits.recipeSteps)
    throw new Refusal(
      'limit_exceeded',
      `${name} has ${first.steps.length} steps, and a recipe has at most ${limits.recipeSteps}.`,
    );
  return first;
}

const LEFT_OUT = 'Done in the original task, but not by this recipe:';

/** Prerequisites without what an earlier task has put at their start. */
export const withoutLeftOutNote = (words: string) =>
  words.startsWith(LEFT_OUT) ? words.split('\n\n').slice(1).join('\n\n') : words;

/** Kept in the recipe itself, so that whoever runs it later learns that it does less than the task did. */
export const leftOutNote = (leftOut: string[]) =>
  leftOut.length === 0 ? '' : `${LEFT_OUT}\n${leftOut.join('\n')}`.slice(0, 3000).toWellFormed();
