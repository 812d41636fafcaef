/** Compares the history with its seals, in slices between which everything else runs. */
import type { DatabaseSync } from 'node:sqlite';
import { setImmediate } from 'node:timers/promises';
import type { ChainState, Seals } from './seals.ts';

const SLICE_MS = 8;
const BATCH = 2000;
const NAMED = 5;

export class Tally {
  count = 0;
  /** The ids of the first few calls. */
  readonly first: string[] = [];

  add(call: number): void {
    if (this.count++ < NAMED) this.first.push(`j${call}`);
  }
}

const faults = () => ({ changed: new Tally(), missing: new Tally(), unsealed: new Tally(), lostSeals: 0 });
export type Faults = ReturnType<typeof faults>;

export async function checkSeals(database: DatabaseSync, seals: Seals, state: ChainState) {
  const found = {
    intact: 0,
    late: 0,
    waiting: 0,
    unexplained: faults(),
    /** Among calls from before the history was rescued from a damaged file. */
    damaged: faults(),
    rescuedAt: seals.claimed('rescuedAt'),
    /** Gone, and noted as removed while there was no key. */
    removedWithoutKey: 0,
  };
  const removedTo = seals.claimed('removedTo');
  const faultsAt = (time: number) =>
    found.rescuedAt > 0 && time <= found.rescuedAt ? found.damaged : found.unexplained;
  let sliceEnd = 0;
  async function breathe(): Promise<void> {
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }

  let [before, time] = [state.start, 0];
  for (let batch; (batch = seals.after(before.position)).length > 0;) {
    for (const seal of batch) {
      if (performance.now() > sliceEnd) await breathe();
      const isTrue = seal.link === seals.linkOf(before.link, seal);
      faultsAt(time).lostSeals += seal.id - before.position - 1;
      before = { position: seal.id, link: seal.link };
      if (!isTrue) {
        faultsAt(time).unsealed.add(seal.call);
        continue;
      }
      time = seal.started_at;
      const digest = seals.digestOf(seal.call);
      if (digest === seal.digest) {
        found.intact++;
        found.late += seal.late;
      } else if (digest !== undefined) faultsAt(time).changed.add(seal.call);
      else if (time <= state.prunedTo) continue;
      else if (time <= removedTo) found.removedWithoutKey++;
      else faultsAt(time).missing.add(seal.call);
    }
  }
  if (before.link !== state.head.link)
    faultsAt(time).lostSeals += Math.max(1, state.head.position - before.position);

  const calls = database.prepare(
    `SELECT id, started_at, EXISTS (SELECT 1 FROM seals WHERE call = calls.id AND seals.id > ?) AS sealed
     FROM calls WHERE id > ? ORDER BY id LIMIT ${BATCH}`,
  );
  for (let last = -Infinity, batch; (batch = calls.all(state.start.position, last)).length > 0;) {
    for (const { id, started_at, sealed } of batch) {
      last = Number(id);
      if (sealed) continue;
      if (last > state.sealedTo || state.waiting.includes(last)) found.waiting++;
      else faultsAt(Number(started_at)).unsealed.add(last);
    }
    await breathe();
  }
  return found;
}

export type SealCheck = Awaited<ReturnType<typeof checkSeals>>;
