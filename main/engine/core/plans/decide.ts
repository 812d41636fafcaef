/** Whether a plan runs, waits for the owner or is refused. Nothing else decides that. */
import { isChange, type Effect } from '../../../contract/effects.ts';
import { alwaysAsks, keyOfHazard, type Hazard } from '../../../contract/hazards.ts';
import type { Level } from '../../../contract/settings.ts';
import { isBelow, objections, type Allowance } from './allowance.ts';
import type { Scope } from './plan.ts';

export type Decision = 'run' | 'ask' | 'refuse';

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

const filesOf = (effects: readonly Effect[]) => effects.filter((one) => one.kind === 'files');
const hasUnknown = (effects: readonly Effect[]) => effects.some(({ kind }) => kind === 'unknown');

function lossOf(effects: readonly Effect[]) {
  const losses = filesOf(effects).filter(({ action }) => action !== 'create');
  const removals = effects
    .filter((one) => one.kind === 'packages')
    .filter(({ action }) => action === 'remove');
  return {
    paths: losses.map(({ path }) => path),
    count: losses.reduce((sum, { files, folders }) => sum + files + folders, 0),
    bytes: losses.reduce((sum, { bytes }) => sum + bytes, 0),
    packages: removals.reduce((sum, { count }) => sum + count, 0),
  };
}

/** Whether any table would have more rows changed, or more deleted. */
export function hasMoreRows(effects: readonly Effect[], shown: readonly Effect[]): boolean {
  const rowsOf = (some: readonly Effect[]) => some.filter((one) => one.kind === 'rows');
  const count = (some: readonly Effect[], table: string, onlyDeleted: boolean) =>
    rowsOf(some)
      .filter((one) => one.table === table && (!onlyDeleted || one.action === 'delete'))
      .reduce((sum, { rows }) => sum + rows, 0);
  return (
    rowsOf(shown).length > 0 &&
    rowsOf(effects).some(({ table }) =>
      [false, true].some((deleted) => count(effects, table, deleted) > count(shown, table, deleted)),
    )
  );
}

/** Whether an upload would remove more of the server's files than any shown for its folder, or replace more than it sent. */
export function uploadOutgrows(effects: readonly Effect[], shown: readonly Effect[]): boolean {
  const uploadsOf = (some: readonly Effect[]) => some.filter((one) => one.kind === 'write_folder');
  const before = uploadsOf(shown);
  return (
    before.length > 0 &&
    uploadsOf(effects).some(
      ({ path, removed, replaced }) =>
        removed + replaced > 0 &&
        !before.some(
          (one) => one.path === path && removed <= one.removed && replaced <= one.replaced + one.new,
        ),
    )
  );
}

/** Whether it would do noticeably more than the owner was shown. A busy folder drifts a little, and that passes. */
export function outgrows({ effects }: Scope, { effects: shown }: Scope): boolean {
  if (hasMoreRows(effects, shown) || uploadOutgrows(effects, shown)) return true;
  if (!shown.some(({ kind }) => kind === 'files' || kind === 'no_difference' || kind === 'packages'))
    return false;
  const [now, then] = [lossOf(effects), lossOf(shown)];
  const places = filesOf(shown).map(({ path }) => path);
  const isElsewhere = (path: string) =>
    places.every((place) => !isBelow(path, place) && !isBelow(place, path));
  return (
    now.count > then.count * 1.1 + 2 ||
    now.bytes > then.bytes * 1.25 + 1_000_000 ||
    now.packages > then.packages ||
    (places.length > 0 && now.paths.some(isElsewhere)) ||
    (hasUnknown(effects) && !hasUnknown(shown))
  );
}

function covers(allowed: Scope, scope: Scope): boolean {
  return (
    (needsConsent(allowed) || !needsConsent(scope)) &&
    uncoveredHazard(scope, allowed) === undefined &&
    (scope.paths ?? []).every((path) => allowed.paths?.includes(path))
  );
}

/** The first that covers all of the call. Allowances do not add up. */
export const allowanceFor = <One extends Allowance>(scope: Scope, allowances: readonly One[]) =>
  allowances.find((one: Allowance) => {
    const shown = one.kind === 'command' ? one.shown : undefined;
    return objections(scope, one).length === 0 && !(shown && outgrows(scope, shown));
  });

/** `approved` is what the owner has agreed to for this very call, and `allowances` what they have allowed ahead. */
export function decide(
  scope: Scope,
  level: Level,
  approved: readonly Scope[] = [],
  allowances: readonly Allowance[] = [],
): Decision {
  const needsOwner = scope.hazards.some(alwaysAsks);
  if (!needsOwner && !needsConsent(scope)) return 'run';
  if (approved.some((allowed) => covers(allowed, scope))) return 'run';
  if (level === 'look_only') return 'refuse';
  if (allowanceFor(scope, allowances)) return 'run';
  // The owner was told that a plan's bounds are enforced, which a client's own prompt cannot do.
  const leavesPlan = allowances.some(({ kind }) => kind === 'plan');
  return level === 'client_confirms' && !needsOwner && !leavesPlan ? 'run' : 'ask';
}

/** Whether no change at all can run, whatever the plan turns out to be. */
export const refusesChanges = (level: Level) =>
  decide({ effects: [{ kind: 'unknown' }], hazards: [] }, level) === 'refuse';
