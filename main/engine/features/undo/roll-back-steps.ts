/** The two kinds of step in a roll-back: the undo of a change, and a check or reload that runs again. */
import { remark } from '../../../contract/effects.ts';
import { Refusal, ownerMessageOf } from '../../../contract/refusal.ts';
import type { OnConflict } from '../../../contract/undo.ts';
import type { Section } from '../../../contract/views.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Judge, RunAs } from '../../core/plans/judge.ts';
import { planOf, type OperationOf, type Preview } from '../../core/plans/plan.ts';
import type { RecipeStepKind } from '../../core/plans/recipe-step.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import type { Rerun, TaskReader } from '../tasks/index.ts';
import { undoAction, type UndoDeps } from './undo-change.ts';

export interface RollBackDeps extends UndoDeps {
  jobs: Jobs;
  tasks: Tasks;
  servers: Servers;
  taskReader: TaskReader;
  commandStep: RecipeStepKind;
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    undo_step: { change: string; onConflict: OnConflict; sections: Section[] };
    rerun_step: { task: string; rerun: Rerun; sections: Section[] };
  }
}

export type Step = { change: Change } | { rerun: Rerun };

export const serverIdOf = (step: Step) => ('change' in step ? step.change : step.rerun).serverId;
export const runAsOf = (step: Step): RunAs => ('change' in step ? step.change : step.rerun.step);

/** The changes, newest first, and then the checks and reloads. An undo that only reloads waits among those. */
export function stepsOf(task: string, { taskReader }: RollBackDeps): Step[] {
  const reruns = taskReader.reruns(task);
  const settled = new Set(reruns.flatMap(({ settles }) => settles));
  const changes = taskReader.changesToReverse(task).filter(({ id }) => !settled.has(id));
  // With nothing to undo or reload, a check that has failed is no reason for another roll-back.
  if (changes.length === 0 && reruns.every(({ step }) => step.kind === 'check')) return [];
  return [...changes.map((change) => ({ change })), ...reruns.map((rerun) => ({ rerun }))];
}

/** The first section says what the step is. */
const inStep = (step: string, title: string, sections: Section[]) =>
  sections.map((part, index) => ({ ...part, step, label: `${step}: ${index === 0 ? title : part.label}` }));

export function undoStep(
  { undo }: RollBackDeps,
  change: Change,
  onConflict: OnConflict,
  label: string,
  judge: Judge,
): OperationOf<'undo_step'> {
  const { sections, ...prediction } = undo.preview(change, judge);
  return {
    ...prediction,
    kind: 'undo_step',
    serverId: change.serverId,
    undo: undo.isObvious(change) ? 'full' : 'partial',
    params: { change: change.id, onConflict, sections: inStep(label, `Undo "${change.title}"`, sections) },
  };
}

/** One that is refused, as for a secret that was not stored, must not hold up the files. It fails when its turn comes. */
function predictRerun({ commandStep }: RollBackDeps, { step }: Rerun, judge: Judge): Preview {
  try {
    const { undoable: _, ...preview } = commandStep.predict(step, {}, judge);
    return preview;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const why = `${step.command}\nIt cannot run again. ${ownerMessageOf(error)}`;
    const effects = [remark(`cannot repeat one ${step.kind}`)];
    return { accounts: [], effects, hazards: [], sections: section('Command', 'text', why) };
  }
}

export function rerunStep(
  deps: RollBackDeps,
  task: string,
  rerun: Rerun,
  label: string,
  judge: Judge,
): OperationOf<'rerun_step'> {
  const { sections, ...prediction } = predictRerun(deps, rerun, judge);
  const title =
    rerun.step.kind === 'check' ? 'Check the restored files' : 'Reload, unless its check has failed';
  return {
    ...prediction,
    kind: 'rerun_step',
    serverId: rerun.serverId,
    params: { task, rerun, sections: inStep(label, title, sections) },
  };
}

export const undoStepKind = (deps: UndoDeps): OperationKind<'undo_step'> => ({
  sections: ({ params }) => params.sections,
  resolve: ({ params }) => undoAction(deps, params.change, params.onConflict, true),
});

export const rerunStepKind = ({ commandStep }: RollBackDeps): OperationKind<'rerun_step'> => ({
  sections: ({ params }) => params.sections,
  resolve({ params: { task, rerun } }, judge) {
    const action = commandStep.action(rerun.step, {}, judge);
    return {
      ...action,
      undoes: task,
      // It would be looked at with the files that the roll-back is about to replace.
      plansAhead: false,
      async plan(context) {
        const plan = await action.plan(context);
        // A file's own check may be a script that is not recognised as one.
        const serviceSteps = { steps: [rerun.step], alone: true };
        return plan.sequence ? plan : planOf({ ...plan.operations[0], serviceSteps });
      },
    };
  },
});
