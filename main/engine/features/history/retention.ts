import { stat } from 'node:fs/promises';
import type { DatabaseSync } from 'node:sqlite';
import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { CallIndex } from '../../platform/store/call-index.ts';
import {
  HISTORY_FILE,
  historyCopies,
  removeHistoryCopies,
  saveLastId,
} from '../../platform/store/data-files.ts';
import { HistoryPruner } from '../../platform/store/history-pruner.ts';
import type { Changes } from '../../platform/store/changes.ts';
import type { Loads } from '../../platform/store/loads.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import type { Indexer } from './indexer.ts';
import type { RemovalNotes, Sealer } from './sealer.ts';
import { OldVersions } from '../../platform/store/old-versions.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const COPY_DAYS = 30;
const SLICE_MS = 8;

export interface RetentionDeps {
  dataFolder: string;
  database: DatabaseSync;
  changes: Changes;
  loads: Loads;
  tasks: Tasks;
  jobs: Jobs;
  servers: Servers;
  /** Called when entries were removed. */
  onPruned: () => void;
}

/** Repeats a short step while it finds work, and lets everything else run in between. */
async function inSteps(step: () => boolean): Promise<void> {
  do await setImmediate();
  while (step());
}

/** Forgets what is too old, what does not fit, and what the owner clears. */
export class Retention {
  readonly #deps: RetentionDeps;
  readonly #index: CallIndex;
  readonly #indexer: Indexer;
  readonly #sealer: Sealer;
  readonly #pruner: HistoryPruner;
  readonly #queue = new PQueue({ concurrency: 1 });
  /** What the last pruning went by. While that stays the same, the next has nothing to do. */
  #lastPrunedState = '';

  constructor(deps: RetentionDeps, index: CallIndex, indexer: Indexer, sealer: Sealer) {
    this.#sealer = sealer;
    this.#deps = deps;
    this.#index = index;
    this.#indexer = indexer;
    this.#pruner = new HistoryPruner(deps.database);
  }

  prune(): Promise<void> {
    return this.#queue.add(async () => {
      const { dataFolder, servers, jobs } = this.#deps;
      const { historyDays, historyMegabytes } = servers.preferences;
      const hour = Math.floor(Date.now() / HOUR_MS);
      const state = [this.#pruner.lastId, jobs.open.length, historyDays, historyMegabytes, hour].join();
      if (state === this.#lastPrunedState) return;
      await this.#saveLastId();
      await new OldVersions(dataFolder).prune();
      // Without the owner's own limits, the default ones could remove what the owner meant to keep.
      if (servers.problem !== null) {
        await jobs.pruneOutput({ bytes: Infinity, since: 0 });
        return;
      }
      await removeHistoryCopies(dataFolder, Date.now() - Math.min(historyDays, COPY_DAYS) * DAY_MS);
      await this.#sealer.removing(async (notes, isAsking) => {
        // The owner may be about to unlock the keychain, and the next minute will do.
        if (isAsking) return;
        await this.#keepWithin(Date.now() - historyDays * DAY_MS, historyMegabytes * 1_000_000, notes);
        this.#lastPrunedState = state;
      });
    });
  }

  clear(): Promise<void> {
    return this.#queue.add(async () => {
      const { dataFolder, changes, tasks, jobs, onPruned } = this.#deps;
      const removeFiles = async () => {
        await jobs.pruneOutput({ bytes: 0, since: Infinity });
        await removeHistoryCopies(dataFolder, Infinity);
      };
      // Also first, because deleting from the database takes some space, and the disk may be full.
      await removeFiles();
      await this.#saveLastId();
      await this.#sealer.removing(({ cleared }) => this.#pruner.forgetAll(cleared));
      this.#indexer.reset();
      jobs.forgetEnded();
      changes.forgetBefore(Infinity);
      this.#pruner.forgetSpentChanges();
      tasks.forgetBefore(Infinity, false);
      onPruned();
      await removeFiles();
      this.#pruner.rewrite();
      if (this.#pruner.emptyLog()) return;
      throw new Error(
        `The history is cleared, but its text is still in the file, because another program is reading ${HISTORY_FILE}. Close that program and clear again.`,
      );
    });
  }

  /** On the disk, with the spools and any copy from before an upgrade. */
  size(): Promise<{ calls: number; bytes: number }> {
    return this.#queue.add(async () => {
      const { dataFolder, jobs } = this.#deps;
      const copies = await Promise.all((await historyCopies(dataFolder)).map((path) => stat(path)));
      const spools = await jobs.pruneOutput({ bytes: Infinity, since: 0 });
      const bytes = copies.reduce((sum, { size }) => sum + size, this.#pruner.usedBytes + spools);
      return { calls: this.#pruner.calls, bytes };
    });
  }

  #saveLastId(): Promise<void> {
    // Making space matters most on a full disk, where this cannot be written.
    return saveLastId(this.#deps.dataFolder, this.#pruner.lastId).catch(() => undefined);
  }

  async #keepWithin(before: number, bytes: number, notes: RemovalNotes): Promise<void> {
    const { changes, loads, tasks, jobs, onPruned } = this.#deps;
    const space = bytes - (await jobs.pruneOutput({ bytes: bytes / 2, since: before }));
    let forgotten = await this.#forget(before, notes);
    changes.forgetBefore(before);
    loads.forgetBefore(before);
    tasks.forgetBefore(before, true);
    // The index frees its space only when it is compacted, so each round goes half of the way.
    for (let count = 1; count > 0; forgotten += count) {
      await inSteps(() => this.#index.compact());
      const target = (this.#pruner.usedBytes + space) / 2;
      const isEnough = () => this.#pruner.usedBytes <= target;
      count = isEnough() ? 0 : await this.#forget(Date.now() - HOUR_MS, notes, isEnough);
    }
    if (forgotten === 0) return;
    const since = this.#pruner.oldestStart || Date.now();
    tasks.forgetBefore(since, false);
    await jobs.pruneOutput({ bytes: bytes / 2, since });
    await inSteps(() => this.#pruner.shrink());
    this.#pruner.emptyLog();
    onPruned();
  }

  async #forget(before: number, { pruned }: RemovalNotes, isEnough = () => false): Promise<number> {
    let count = 0;
    await inSteps(() => {
      const end = performance.now() + SLICE_MS;
      const ids = this.#pruner.forgetOldest(before, () => isEnough() || performance.now() > end, pruned);
      this.#deps.jobs.forget(ids);
      count += ids.length;
      return ids.length > 0 && !isEnough();
    });
    return count;
  }
}
