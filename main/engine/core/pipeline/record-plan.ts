import { isChange, maskEffect } from '../../../contract/effects.ts';
import { alwaysAsks, warningsOf } from '../../../contract/hazards.ts';
import type { Job } from '../jobs/job.ts';
import type { Masker } from '../jobs/masker.ts';
import { scopeOf, type Plan } from '../plans/plan.ts';
import { mayBeKept } from '../plans/recipe-step.ts';
import { maskServiceSteps } from '../plans/service-steps.ts';
import type { Description } from './operation-kind.ts';

const EFFECTS_KEPT = 10;

/** What the history keeps of a plan, whatever becomes of it. */
export function recordPlan(
  job: Job,
  plan: Plan,
  { sections, recorded, findings, change }: Description,
  masker: Pick<Masker, 'mask' | 'summarise'>,
): void {
  const mask = (text: string) => masker.mask(text);
  const summarise = (text: string) => masker.summarise(text);
  const { effects, hazards } = scopeOf(plan);
  // Steps often repeat an effect, and the repeats must not crowd out the others.
  const distinct = [...new Map(effects.map((effect) => [JSON.stringify(effect), effect])).values()];
  const changes = effects.some(isChange);
  const asks = hazards.some(alwaysAsks);
  const step = plan.sequence ? undefined : plan.operations[0].recipeStep;
  job.sections = [...(recorded ?? sections), ...(findings?.recorded ?? [])].map((part) => ({
    ...part,
    text: mask(part.text),
  }));
  job.step = step && mayBeKept(step, mask) ? step : null;
  const serviceSteps = plan.sequence ? undefined : plan.operations[0].serviceSteps;
  job.update({
    verdict: asks && warningsOf(hazards).length > 0 ? 'tripwire' : changes || asks ? 'ask' : 'inspect',
    effects: changes ? distinct.slice(0, EFFECTS_KEPT).map((effect) => maskEffect(effect, summarise)) : null,
    operation: change ? { done: summarise(change.done), undo: change.undo } : undefined,
    serviceSteps: serviceSteps && maskServiceSteps(serviceSteps, mask),
    hasSteps: plan.sequence && true,
  });
}
