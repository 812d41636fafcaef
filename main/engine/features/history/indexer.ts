import { setImmediate } from 'node:timers/promises';
import type { Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { CallIndex } from '../../platform/store/call-index.ts';
import type { Calls, CallTexts, StoredCall } from '../../platform/store/calls.ts';
import { isTruncated, longOutputOf } from './long-output.ts';

const BATCH_CALLS = 100;
const BATCH_CHARACTERS = 200_000;

const sizeOf = ({ sections, text, output }: CallTexts) =>
  sections.reduce((sum, section) => sum + section.text.length, text.length + output.length);

const stateOf = ({ record, output, text, sections }: Job) =>
  JSON.stringify([record, output?.cursor, text.length, sections.length]);

/** Fills the search index, apart from the path of a call. */
export class Indexer {
  readonly #index: CallIndex;
  readonly #calls: Calls;
  readonly #jobs: Jobs;
  /** The running jobs, each as it was when it was last indexed. */
  #indexed = new WeakMap<Job, string>();
  #working: Promise<void> | undefined;

  constructor(index: CallIndex, calls: Calls, jobs: Jobs) {
    this.#index = index;
    this.#calls = calls;
    this.#jobs = jobs;
  }

  /** Indexes every call that has ended. */
  catchUp(): Promise<void> {
    return (this.#working ??= this.#indexWaiting().finally(() => (this.#working = undefined)));
  }

  /** Indexes the jobs that run, with the excerpt of their output so far. */
  addRunning(): void {
    const stale = this.#jobs.open.filter((job) => !job.passive && this.#indexed.get(job) !== stateOf(job));
    if (stale.length === 0) return;
    this.#index.put(stale.map((job) => [job, this.#jobs.textsOf(job)]));
    for (const job of stale) this.#indexed.set(job, stateOf(job));
  }

  reset(): void {
    this.#index.reset();
    this.#indexed = new WeakMap();
  }

  async #indexWaiting(): Promise<void> {
    if (!this.#index.isCurrent) this.reset();
    for (let waiting; (waiting = this.#index.waiting(BATCH_CALLS)).length > 0;) {
      const batch: [StoredCall, CallTexts][] = [];
      let characters = 0;
      for (const call of waiting) {
        const texts = this.#calls.texts(call.id);
        if (isTruncated(texts.output)) texts.output = (await this.#longOutput(call)) ?? texts.output;
        batch.push([call, texts]);
        characters += sizeOf(texts);
        if (characters > BATCH_CHARACTERS) break;
      }
      // The history may have been cleared while a long output was read.
      this.#index.put(batch.filter(([call]) => this.#calls.has(call.id)));
      await setImmediate();
    }
  }

  async #longOutput(call: StoredCall): Promise<string | undefined> {
    const kept = this.#calls.longOutput(call.id);
    if (kept !== undefined) return kept;
    // With a spool that is gone or cannot be read, the excerpt has to do.
    const text = await this.#fromSpool(call).catch(() => undefined);
    if (text !== undefined) this.#calls.keepLongOutput(call.id, text);
    return text;
  }

  async #fromSpool(call: StoredCall): Promise<string | undefined> {
    const output = this.#jobs.recordedOutput(call);
    return output && (await longOutputOf(output));
  }
}
