import { remark } from '../../../contract/effects.ts';
import { hazard } from '../../../contract/hazards.ts';
import type { Scope } from './plan.ts';

const UNGUARDED = hazard(
  'no_guard',
  '',
  'This touches logins, the firewall or the network and has no guard. A mistake could lock you out.',
);

/** What the lock-out guard, or its absence, adds to an operation. */
export function predictGuard(mayLockOut: boolean, seconds: number | undefined): Scope {
  if (seconds === undefined) return { effects: [], hazards: mayLockOut ? [UNGUARDED] : [] };
  const remarks = [
    `is reversed by the server after ${seconds} s unless Gatehouse can log in afresh`,
    ...(mayLockOut ? ['reloads the SSH service for that test, if its settings have changed'] : []),
  ];
  return { effects: remarks.map(remark), hazards: [] };
}
