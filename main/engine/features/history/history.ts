import type { DatabaseSync } from 'node:sqlite';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { CallIndex, type Filter, type Page } from '../../platform/store/call-index.ts';
import type { Calls, CallTexts, StoredCall } from '../../platform/store/calls.ts';
import type { Changes } from '../../platform/store/changes.ts';
import { isDamage } from '../../platform/store/damage.ts';
import type { Loads } from '../../platform/store/loads.ts';
import { asPrefix, type Term } from '../../platform/store/query.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import { Indexer } from './indexer.ts';
import { Retention } from './retention.ts';

/** Calls that end close together are indexed together. A search does not wait for this. */
const INDEX_DELAY_MS = 1000;

export interface HistoryDeps {
  dataFolder: string;
  database: DatabaseSync;
  calls: Calls;
  changes: Changes;
  loads: Loads;
  tasks: Tasks;
  jobs: Jobs;
  servers: Servers;
  /** Called when entries were removed. */
  shrunk: () => void;
}

/** Searching the calls, and keeping them within the owner's limits. */
export class History {
  readonly #around: HistoryDeps;
  readonly #index: CallIndex;
  readonly #indexer: Indexer;
  readonly #retention: Retention;
  #indexing: NodeJS.Timeout | undefined;

  constructor(around: HistoryDeps) {
    this.#around = around;
    this.#index = new CallIndex(around.database);
    this.#indexer = new Indexer(this.#index, around.calls, around.jobs);
    this.#retention = new Retention(around, this.#index, this.#indexer);
    around.jobs.onEnded = () => this.#indexSoon();
    this.#indexSoon();
  }

  /** Called at the start, every minute, and when the owner changes what is kept. */
  tidy(): Promise<void> {
    return this.#watching(() => this.#retention.tidy());
  }

  clear(): Promise<void> {
    return this.#watching(() => this.#retention.clear());
  }

  size(): Promise<{ calls: number; bytes: number }> {
    return this.#watching(() => this.#retention.size());
  }

  /** Brings the index up to date, and gives the way to read pages of what matches. */
  search(filter: Filter): Promise<(page: Page) => Promise<StoredCall[]>> {
    return this.#watching(async () => {
      await this.#indexer.catchUp();
      this.#indexer.addRunning();
      const used = { ...filter, terms: this.#widened(filter) };
      return (page) => this.#watching(() => this.#index.find(used, page).map((call) => this.#live(call)));
    });
  }

  /** With as much of the output as is kept. */
  textsOf(call: StoredCall): CallTexts {
    const { calls, jobs } = this.#around;
    const job = jobs.running(call.id);
    if (job) return jobs.textsOf(job);
    const texts = calls.texts(call.id);
    return { ...texts, output: calls.longOutput(call.id) ?? texts.output };
  }

  /** A word that no call on these servers holds is taken as the beginning of one. If nothing matches then, all are. */
  #widened(filter: Filter): Term[] {
    const terms = filter.terms.map((term) =>
      term.isPrefix || this.#index.holds(filter, [term], false) ? term : asPrefix(term),
    );
    return terms.length < 2 || this.#index.holds(filter, terms, true) ? terms : terms.map(asPrefix);
  }

  #live(call: StoredCall): StoredCall {
    return this.#around.jobs.running(call.id) ?? call;
  }

  #indexSoon(): void {
    if (this.#indexing) return;
    this.#indexing = setTimeout(() => {
      this.#indexing = undefined;
      // What fails stays in line, and the next search says why.
      this.#watching(() => this.#indexer.catchUp()).catch(() => undefined);
    }, INDEX_DELAY_MS).unref();
  }

  async #watching<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw isDamage(error) ? this.#around.jobs.reportDamage(error) : error;
    }
  }
}
