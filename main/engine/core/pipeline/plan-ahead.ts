/** Plans the steps of a sequence ahead of their turn, so that its one card can say what they will do. */
import { isChange } from '../../../contract/effects.ts';
import { hazardsIn, isFoundOnServer, keyOfHazard } from '../../../contract/hazards.ts';
import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import type { Section } from '../../../contract/views.ts';
import type { Findings, Operation, Plan, Sequence } from '../plans/plan.ts';
import { describePlan } from './card.ts';
import { deferredKindOf, type Description, type OperationKinds } from './operation-kind.ts';

const LATER =
  'An earlier step may change what a later one does. If that step would then do noticeably more, you are asked again.';

/** All of a description that the step's own sections do not say already. */
function wholeFindings(description: Description, step: Operation, kinds: OperationKinds): Findings {
  const { sections, recorded = sections, findings } = description;
  const own = deferredKindOf(step, kinds).sections(step);
  const isNew = ({ label }: Section) => !own.some((one) => one.label.endsWith(`: ${label}`));
  return {
    ...findings,
    sections: [...sections.filter(isNew), ...(findings?.sections ?? [])],
    recorded: [...recorded.filter(isNew), ...(findings?.recorded ?? [])],
  };
}

/** `planStep` gives undefined for a step that is not planned ahead. */
export async function planAhead(
  { operations: steps, sequence }: { operations: readonly Operation[]; sequence: Sequence },
  kinds: OperationKinds,
  planStep: (step: Operation) => Promise<Plan | undefined>,
): Promise<Plan> {
  const operations: Operation[] = [];
  for (const [index, step] of steps.entries()) {
    const ahead = await planStep(step).catch((error: unknown) => {
      // An earlier step may yet make the folder or the column that it needs, or clear its conflict.
      const mayMend =
        error instanceof Refusal && ['conflict', 'not_found', 'database_failed'].includes(error.code);
      if (mayMend && !step.mustPlanAhead) return error;
      throw error;
    });
    if (ahead instanceof Refusal) {
      const unknown = [
        `It stops at step ${index + 1}, unless an earlier step mends this: ${ownerMessageOf(ahead)}`,
      ];
      operations.push(
        ahead.headers.conflicts ? { ...step, findings: { unknown, sections: [], recorded: [] } } : step,
      );
      continue;
    }
    const description = ahead && describePlan(ahead, kinds);
    const findings =
      step.mustPlanAhead && description ? wholeFindings(description, step, kinds) : description?.findings;
    if (!ahead || ahead.sequence || !findings) {
      operations.push(step);
      continue;
    }
    const [{ effects, hazards }] = ahead.operations;
    const isLater =
      (findings.sources ?? step.mustPlanAhead) &&
      operations.some((earlier) => earlier.effects.some(isChange));
    const known = new Set(step.hazards.map(keyOfHazard));
    const found = hazards.filter((one) =>
      step.mustPlanAhead ? !known.has(keyOfHazard(one)) : isFoundOnServer(one),
    );
    // One that has nothing to do at present may have at its turn.
    const isIdle = step.mustPlanAhead && !description?.change;
    operations.push({
      ...step,
      effects: isIdle ? step.effects : effects,
      hazards: [...step.hazards, ...(steps.length > 1 ? hazardsIn(`Step ${index + 1}`, found) : found)],
      undo: isIdle ? step.undo : description?.change?.undo,
      // The choices of a card are for one command, and a step is planned without them.
      findings: {
        ...findings,
        unknown: [...(findings.unknown ?? []), ...(isLater ? [LATER] : [])],
        canRehearse: false,
        space: undefined,
      },
    });
  }
  return { operations, sequence };
}
