import type { DatabaseSync } from 'node:sqlite';
import type { Jobs } from '../jobs/jobs.ts';
import type { Calls } from '../store/calls.ts';
import type { Changes } from '../store/changes.ts';
import type { Loads } from '../store/loads.ts';
import type { Servers } from '../store/servers.ts';
import type { Tasks } from '../store/tasks.ts';

const DAY_MS = 86_400_000;

interface Surroundings {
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

export class History {
  readonly #around: Surroundings;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Called at the start, every minute, and when the owner changes what is kept. */
  async tidy(): Promise<void> {
    const { calls, changes, loads, tasks, jobs, servers } = this.#around;
    const before = Date.now() - servers.preferences.historyDays * DAY_MS;
    for (const store of [calls, changes, loads]) store.forgetBefore(before);
    tasks.forgetBefore(before, true);
    await jobs.pruneOutput();
  }
}
