import { warningsOf } from '../../../main/contract/hazards.ts';
import { loadPolicy, type Policy } from '../../../main/engine/platform/policy/index.ts';

const policy = await loadPolicy();

/** A judgement, with the warnings that a card would show for it. */
export function judge(...args: Parameters<Policy['judge']>) {
  const judgement = policy.judge(...args);
  return { ...judgement, warnings: warningsOf(judgement.hazards) };
}
