import { stat } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { KeyedMutex } from '../../platform/async/keyed-mutex.ts';
import type { CallIndex } from '../../platform/store/call-index.ts';
import {
  HISTORY_FILE,
  historyCopies,
  removeHistoryCopies,
  saveLastId,
} from '../../platform/store/data-files.ts';
import { HistoryPruner } from '../../platform/store/history-pruner.ts';
import type { HistoryDeps } from './history.ts';
import type { Indexer } from './indexer.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const COPY_DAYS = 30;
const SLICE_MS = 8;
const NEVER = new AbortController().signal;

/** Repeats a short step while it finds work, and lets everything else run in between. */
async function inSteps(step: () => boolean): Promise<void> {
  do await setImmediate();
  while (step());
}

/** Forgets what is too old, what does not fit, and what the owner clears. */
export class Retention {
  readonly #around: HistoryDeps;
  readonly #index: CallIndex;
  readonly #indexer: Indexer;
  readonly #room: HistoryPruner;
  readonly #turns = new KeyedMutex();
  /** What the last tidying went by. While that stays the same, the next has nothing to do. */
  #tidied = '';

  constructor(around: HistoryDeps, index: CallIndex, indexer: Indexer) {
    this.#around = around;
    this.#index = index;
    this.#indexer = indexer;
    this.#room = new HistoryPruner(around.database);
  }

  tidy(): Promise<void> {
    return this.#turns.run('', NEVER, async () => {
      const { dataFolder, servers, jobs } = this.#around;
      const { historyDays, historyMegabytes } = servers.preferences;
      const hour = Math.floor(Date.now() / HOUR_MS);
      const state = [this.#room.lastId, jobs.open.length, historyDays, historyMegabytes, hour].join();
      if (state === this.#tidied) return;
      await this.#saveLastId();
      // Without the owner's own limits, the default ones could remove what the owner meant to keep.
      if (servers.problem !== null) {
        await jobs.pruneOutput({ bytes: Infinity, since: 0 });
        return;
      }
      await removeHistoryCopies(dataFolder, Date.now() - Math.min(historyDays, COPY_DAYS) * DAY_MS);
      await this.#keepWithin(Date.now() - historyDays * DAY_MS, historyMegabytes * 1_000_000);
      this.#tidied = state;
    });
  }

  clear(): Promise<void> {
    return this.#turns.run('', NEVER, async () => {
      const { dataFolder, changes, tasks, jobs, shrunk } = this.#around;
      const removeFiles = async () => {
        await jobs.pruneOutput({ bytes: 0, since: Infinity });
        await removeHistoryCopies(dataFolder, Infinity);
      };
      // Also first, because deleting from the database takes some room, and the disk may be full.
      await removeFiles();
      await this.#saveLastId();
      this.#room.forgetAll();
      this.#indexer.reset();
      jobs.forgetEnded();
      changes.forgetBefore(Infinity);
      this.#room.forgetSpentChanges();
      tasks.forgetBefore(Infinity, false);
      shrunk();
      await removeFiles();
      this.#room.rewrite();
      if (this.#room.emptyLog()) return;
      throw new Error(
        `The history is cleared, but its text is still in the file, because another program is reading ${HISTORY_FILE}. Close that program and clear again.`,
      );
    });
  }

  /** On the disk, with the spools and any copy from before an upgrade. */
  size(): Promise<{ calls: number; bytes: number }> {
    return this.#turns.run('', NEVER, async () => {
      const { dataFolder, jobs } = this.#around;
      const copies = await Promise.all((await historyCopies(dataFolder)).map((path) => stat(path)));
      const spools = await jobs.pruneOutput({ bytes: Infinity, since: 0 });
      const bytes = copies.reduce((sum, { size }) => sum + size, this.#room.usedBytes + spools);
      return { calls: this.#room.calls, bytes };
    });
  }

  #saveLastId(): Promise<void> {
    // Making room matters most on a full disk, where this cannot be written.
    return saveLastId(this.#around.dataFolder, this.#room.lastId).catch(() => undefined);
  }

  async #keepWithin(before: number, bytes: number): Promise<void> {
    const { changes, loads, tasks, jobs, shrunk } = this.#around;
    const room = bytes - (await jobs.pruneOutput({ bytes: bytes / 2, since: before }));
    let forgotten = await this.#forget(before);
    changes.forgetBefore(before);
    loads.forgetBefore(before);
    tasks.forgetBefore(before, true);
    // The index frees its room only when it is compacted, so each round goes half of the way.
    for (let count = 1; count > 0; forgotten += count) {
      await inSteps(() => this.#index.compact());
      const target = (this.#room.usedBytes + room) / 2;
      const isEnough = () => this.#room.usedBytes <= target;
      count = isEnough() ? 0 : await this.#forget(Date.now() - HOUR_MS, isEnough);
    }
    if (forgotten === 0) return;
    const since = this.#room.oldestStart || Date.now();
    tasks.forgetBefore(since, false);
    await jobs.pruneOutput({ bytes: bytes / 2, since });
    await inSteps(() => this.#room.shrink());
    this.#room.emptyLog();
    shrunk();
  }

  async #forget(before: number, isEnough = () => false): Promise<number> {
    let count = 0;
    await inSteps(() => {
      const end = performance.now() + SLICE_MS;
      const ids = this.#room.forgetOldest(before, () => isEnough() || performance.now() > end);
      this.#around.jobs.forget(ids);
      count += ids.length;
      return ids.length > 0 && !isEnough();
    });
    return count;
  }
}
