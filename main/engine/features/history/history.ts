import type { HistoryCheck } from '../../../contract/history.ts';
import { CallIndex, type Filter, type Page } from '../../platform/store/call-index.ts';
import type { Calls, CallTexts, StoredCall } from '../../platform/store/calls.ts';
import { isDamage } from '../../platform/store/damage.ts';
import { asPrefix, type Term } from '../../platform/store/search-query.ts';
import { Indexer } from './indexer.ts';
import { Retention, type RetentionDeps } from './retention.ts';
import { Sealer, type SealerDeps } from './sealer.ts';

/** Calls that end close together are indexed together. A search does not wait for this. */
const INDEX_DELAY_MS = 1000;

export interface HistoryDeps extends RetentionDeps, SealerDeps {
  calls: Calls;
}

/** Searching the calls, and keeping them within the owner's limits. */
export class History {
  readonly #deps: HistoryDeps;
  readonly #index: CallIndex;
  readonly #indexer: Indexer;
  readonly #sealer: Sealer;
  readonly #retention: Retention;
  #indexing: NodeJS.Timeout | undefined;

  constructor(deps: HistoryDeps) {
    this.#deps = deps;
    this.#index = new CallIndex(deps.database);
    this.#indexer = new Indexer(this.#index, deps.calls, deps.jobs);
    this.#sealer = new Sealer(deps, () => this.#indexer.catchUp());
    this.#retention = new Retention(deps, this.#index, this.#indexer, this.#sealer);
    deps.jobs.onEnded = () => {
      this.#indexSoon();
      this.#sealer.sealWhenIdle();
    };
    this.#indexSoon();
  }

  /** Called at the start, every minute, and when the owner changes what is kept. */
  prune(): Promise<void> {
    return this.#reportingDamage(() => this.#retention.prune());
  }

  clear(): Promise<void> {
    return this.#reportingDamage(() => this.#retention.clear());
  }

  /** Called every minute, for a Gatehouse that is never idle. */
  seal(): Promise<void> {
    return this.#sealer.sealQuietly();
  }

  verify(): Promise<HistoryCheck> {
    return this.#reportingDamage(() => this.#sealer.check());
  }

  close(): Promise<void> {
    return this.#sealer.close();
  }

  size(): Promise<{ calls: number; bytes: number }> {
    return this.#reportingDamage(() => this.#retention.size());
  }

  /** Brings the index up to date, and gives a function that reads pages of what matches. */
  search(filter: Filter): Promise<(page: Page) => Promise<StoredCall[]>> {
    return this.#reportingDamage(async () => {
      await this.#indexer.catchUp();
      this.#indexer.addRunning();
      const used = { ...filter, terms: this.#withPrefixes(filter) };
      return (page) =>
        this.#reportingDamage(() => this.#index.find(used, page).map((call) => this.#withLiveState(call)));
    });
  }

  /** With as much of the output as is kept. */
  textsOf(call: StoredCall): CallTexts {
    const { calls, jobs } = this.#deps;
    const job = jobs.running(call.id);
    if (job) return jobs.textsOf(job);
    const texts = calls.texts(call.id);
    return { ...texts, output: calls.longOutput(call.id) ?? texts.output };
  }

  /** A word that no call on these servers holds is taken as the beginning of one. If nothing matches then, all are. */
  #withPrefixes(filter: Filter): Term[] {
    const terms = filter.terms.map((term) =>
      term.isPrefix || this.#index.hasMatch(filter, [term], false) ? term : asPrefix(term),
    );
    return terms.length < 2 || this.#index.hasMatch(filter, terms, true) ? terms : terms.map(asPrefix);
  }

  #withLiveState(call: StoredCall): StoredCall {
    return this.#deps.jobs.running(call.id) ?? call;
  }

  #indexSoon(): void {
    if (this.#indexing) return;
    this.#indexing = setTimeout(() => {
      this.#indexing = undefined;
      // What fails stays queued, and the next search says why.
      this.#reportingDamage(() => this.#indexer.catchUp()).catch(() => undefined);
    }, INDEX_DELAY_MS).unref();
  }

  async #reportingDamage<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw isDamage(error) ? this.#deps.jobs.reportDamage(error) : error;
    }
  }
}
