/** Whether a plan runs, waits for the owner or is refused. Nothing else decides that. */
import { isChange } from '../../../contract/effects.ts';
import { alwaysAsks, keyOfHazard, type Hazard } from '../../../contract/hazards.ts';
import type { Level } from '../../../contract/settings.ts';
import type { Scope } from './plan.ts';

export type Decision = 'run' | 'ask' | 'refuse';

/** What the owner has agreed to already: the scope of a plan, or whatever they do themselves in the window. */
export type Allowance = Scope | 'anything';

/** The level that holds for a client: one that may not ask its own user is asked for in the window. */
export const levelFor = (level: Level, clientConfirms: boolean): Level =>
  level === 'client_confirms' && !clientConfirms ? 'ask_here' : level;

/** Typing needs no yes of its own, because the lease on the terminal was the owner's yes. */
export const needsConsent = ({ effects }: Scope) =>
  effects.some((effect) => isChange(effect) && effect.kind !== 'typing');

export function uncoveredHazard(scope: Scope, allowed: Scope): Hazard | undefined {
  return scope.hazards.find(
    (one) => alwaysAsks(one) && !allowed.hazards.some((other) => keyOfHazard(one) === keyOfHazard(other)),
  );
}

function covers(allowed: Allowance, scope: Scope): boolean {
  if (allowed === 'anything') return true;
  return (
    (needsConsent(allowed) || !needsConsent(scope)) &&
    uncoveredHazard(scope, allowed) === undefined &&
    (scope.paths ?? []).every((path) => allowed.paths?.includes(path))
  );
}

export function decide(scope: Scope, level: Level, allowances: readonly Allowance[] = []): Decision {
  const needsOwner = scope.hazards.some(alwaysAsks);
  if (!needsOwner && !needsConsent(scope)) return 'run';
  if (allowances.some((allowed) => covers(allowed, scope))) return 'run';
  if (level === 'look_only') return 'refuse';
  return level === 'client_confirms' && !needsOwner ? 'run' : 'ask';
}

/** Whether no change at all can run, whatever the plan turns out to be. */
export const refusesChanges = (level: Level) =>
  decide({ effects: [{ kind: 'unknown' }], hazards: [] }, level) === 'refuse';
