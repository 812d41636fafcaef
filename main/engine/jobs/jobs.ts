import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, Refusal } from '../../contract/refusal.ts';
import type { CallDetail, CallView } from '../../contract/views.ts';
import { JobOutput, maskText, pruneSpools } from '../output/index.ts';
import type { CallRecord, Calls } from '../store/calls.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Servers } from '../store/servers.ts';
import { Job, Quitting, viewOf, type JobKeeper } from './job.ts';

const ENDED_IN_MEMORY = 100;
const SUMMARY_CHARACTERS = 300;

interface Surroundings {
  dataFolder: string;
  calls: Calls;
  secrets: Secrets;
  servers: Servers;
  changed: (job: Job) => void;
}

export type Arrival = Pick<CallRecord, 'client' | 'byOwner' | 'tool'>;

/** Every call's job: those that run, and through the history those that have ended. */
export class Jobs implements JobKeeper {
  /** Why the history could not be written the last time. */
  problem: string | null = null;
  readonly #around: Surroundings;
  readonly #spools: string;
  readonly #open = new Map<string, Job>();
  readonly #ended = new Map<string, Job>();
  #closed = false;

  constructor(around: Surroundings) {
    this.#around = around;
    this.#spools = join(around.dataFolder, 'output');
    mkdirSync(this.#spools, { recursive: true, mode: 0o700 });
  }

  get open(): Job[] {
    return [...this.#open.values()];
  }

  /** Settles what the last run left open, and returns the detached jobs, which may still run. */
  recover(): Job[] {
    for (const stored of this.#around.calls.unfinished()) {
      const job = this.#track(new Job(stored, this));
      ({ sections: job.sections, step: job.step } = this.#around.calls.texts(job.id));
      if (job.record.detached) {
        job.show({ status: 'running' });
      } else if (job.record.intent ?? job.record.members.length > 0) {
        const note = 'Gatehouse ended while this ran. Look at the server before you run it again.';
        job.output = this.#reopen(job);
        job.finish({ status: 'outcome_unknown', headers: { note } });
      } else {
        job.finish({ status: 'cancelled', headers: { note: 'Gatehouse ended before this ran.' } });
      }
    }
    return this.open;
  }

  start(arrival: Arrival): Job {
    const record: CallRecord = {
      ...arrival,
      serverId: null,
      serverName: null,
      summary: '',
      reason: null,
      status: 'running',
      refusal: null,
      exitCode: null,
      signal: null,
      approvedBy: null,
      change: null,
      startedAt: Date.now(),
      endedAt: null,
      intent: null,
      task: null,
      parent: null,
      verdict: null,
      effects: null,
      detached: null,
      members: [],
      headers: {},
    };
    return this.#track(new Job({ id: this.#write(() => this.#around.calls.add(record)), record }, this));
  }

  #track(job: Job): Job {
    this.#open.set(job.id, job);
    job.ended.addEventListener('abort', () => {
      this.#open.delete(job.id);
      this.#ended.set(job.id, job);
      const [oldest] = this.#ended.keys();
      if (oldest && this.#ended.size > ENDED_IN_MEMORY) this.#ended.delete(oldest);
    });
    return job;
  }

  find(id: string): Job | undefined {
    const stored = this.#around.calls.find(id);
    const live = stored && (this.#open.get(stored.id) ?? this.#ended.get(stored.id));
    if (live ?? !stored) return live;
    const job = new Job(stored, this);
    const { sections, text, output, step } = this.#around.calls.texts(job.id);
    job.step = step;
    job.sections = sections;
    job.output = this.#reopen(job);
    const kept =
      output && !job.output ? `The full output is no longer kept. Its start and end:\n${output}` : '';
    job.text = [text, kept].filter(Boolean).join('\n\n');
    return job;
  }

  list(serverId: string, before: string | null, limit: number): CallView[] {
    const page = this.#around.calls.list(serverId, before, limit);
    const views = page.map((stored) => this.#open.get(stored.id)?.view ?? viewOf(stored));
    return views.filter((view) => view.serverId === null || view.serverId === serverId);
  }

  detail(id: string): CallDetail {
    const job = this.#open.get(id);
    const stored = job ?? this.#around.calls.find(id);
    if (!stored) throw new Error('That call is no longer in the history.');
    const { sections, text, output, step } = job ? this.#textsOf(job) : this.#around.calls.texts(id);
    const note = [text, stored.record.headers.note].filter(Boolean).join('\n');
    const { hostKey = null, machineId = null } = stored.record.intent ?? {};
    return {
      call: job?.view ?? viewOf(stored),
      sections,
      note,
      output,
      hostKey,
      machineId,
      canKeep: step !== null,
    };
  }

  mask(text: string): string {
    return maskText(text, this.#around.secrets.known);
  }

  /** Masks before it cuts, so that no cut leaves half a secret. */
  summarise(text: string): string {
    const masked = this.mask(text.slice(0, 20_000))
      .trim()
      .replace(/\s*\n\s*/g, ' ⏎ ');
    return masked.length > SUMMARY_CHARACTERS ? `${masked.slice(0, SUMMARY_CHARACTERS)}…` : masked;
  }

  openOutput(job: Job, command: string): JobOutput {
    return new JobOutput({
      job: job.id,
      spoolPath: this.#spoolOf(job),
      command,
      encoding: this.#around.servers.find(job.record.serverId)?.encoding ?? 'utf-8',
      known: this.#around.secrets.known,
      onText: () => this.changed(job),
    });
  }

  save(job: Job): void {
    if (this.#closed) return;
    this.#write(() => this.#around.calls.save(job.id, job.record, this.#textsOf(job)));
  }

  changed(job: Job): void {
    this.#around.changed(job);
  }

  pruneOutput(): Promise<void> {
    return pruneSpools(this.#spools, new Set(this.open.map((job) => this.#spoolOf(job))));
  }

  /** What is still open stays so in the history, for `recover` to settle. */
  close(): void {
    this.#closed = true;
    for (const job of this.open) job.stop(new Quitting());
  }

  #write<T>(work: () => T): T {
    try {
      const result = work();
      this.problem = null;
      return result;
    } catch (error) {
      this.problem = `The history cannot be written (${messageOf(error)}), and Gatehouse runs nothing that it cannot record. The owner can check for free space on this computer.`;
      throw new Refusal('app_failed', this.problem);
    }
  }

  #textsOf(job: Job) {
    return { sections: job.sections, text: job.text, output: job.output?.excerpt() ?? '', step: job.step };
  }

  #spoolOf(job: Job): string {
    return join(this.#spools, job.id);
  }

  #reopen(job: Job): JobOutput | undefined {
    return JobOutput.reopen({ job: job.id, spoolPath: this.#spoolOf(job), command: job.record.summary });
  }
}
