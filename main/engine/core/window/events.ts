import type { AppState } from '../../../contract/views.ts';
import type { OwnerEvent } from '../../../contract/window.ts';
import type { Job } from '../jobs/job.ts';

/** Changes are gathered for this long, so that a flood of output costs the window a few messages a second. */
const GATHER_MS = 100;

export class OwnerEvents {
  readonly #listeners = new Set<(event: OwnerEvent) => void>();
  readonly #jobs = new Set<Job>();
  readonly #state: () => AppState;
  #timer: NodeJS.Timeout | undefined;
  #told = '';

  constructor(state: () => AppState) {
    this.#state = state;
  }

  subscribe(listener: (event: OwnerEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  changed(job?: Job): void {
    if (job) this.#jobs.add(job);
    this.#timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const state = this.#state();
    // A card may hold a megabyte, so its revision stands for it.
    const told = JSON.stringify({
      ...state,
      approvals: state.approvals.map((approval) => approval.revision),
    });
    if (told !== this.#told) this.emit({ event: 'state', state });
    this.#told = told;
    for (const job of this.#jobs) this.emit({ event: 'call', call: job.view });
    this.#jobs.clear();
  }

  emit(event: OwnerEvent): void {
    for (const listener of this.#listeners) listener(event);
  }
}
