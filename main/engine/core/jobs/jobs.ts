import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import type { CallDetail, CallView } from '../../../contract/views.ts';
import { JobOutput, pruneSpools } from '../../platform/output/index.ts';
import { backlogOf, type Backlog } from '../../platform/store/backlog.ts';
import type { CallRecord, Calls, CallTexts, StoredCall } from '../../platform/store/calls.ts';
import { isDamage, markForCheck } from '../../platform/store/damage.ts';
import { HISTORY_FILE, SPARE_FILE, SPOOL_FOLDER } from '../../platform/store/data-files.ts';
import { rowOf } from '../../platform/store/database.ts';
import { writeFailureReason } from '../../platform/store/disk-full.ts';
import type { Servers } from '../../platform/store/servers.ts';
import { Job, observedOf, Quitting, viewOf, type JobOwner } from './job.ts';
import type { Masker } from './masker.ts';

const ENDED_IN_MEMORY = 100;
const FROM_HISTORY = "the history's copy of the output, whose cursors and line numbers may differ";

const unwritable = (error: unknown) =>
  `The history cannot be written: ${writeFailureReason(error)}. Gatehouse runs nothing new that it cannot record. Once that is put right, it records the calls that ended meanwhile and goes on by itself.`;

interface JobsDeps {
  dataFolder: string;
  database: DatabaseSync;
  calls: Calls;
  masker: Masker;
  servers: Servers;
  changed: (job?: Job) => void;
}

export type Arrival = Pick<CallRecord, 'client' | 'byOwner' | 'tool'>;

const firstRecord = (arrival: Arrival): CallRecord => ({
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
});

/** Every call's job: those that run, and through the history those that have ended. */
export class Jobs implements JobOwner {
  onEnded: (() => void) | undefined;
  readonly #deps: JobsDeps;
  readonly #backlog: Backlog;
  readonly #spools: string;
  readonly #open = new Map<string, Job>();
  readonly #ended = new Map<string, Job>();
  #closed = false;
  #damage: string | null = null;

  constructor(deps: JobsDeps) {
    this.#deps = deps;
    this.#backlog = backlogOf(deps.database);
    this.#backlog.onChange = () => deps.changed();
    this.#spools = join(deps.dataFolder, SPOOL_FOLDER);
    mkdirSync(this.#spools, { recursive: true, mode: 0o700 });
  }

  /** That the history is damaged, or why it cannot be written. */
  get problem(): string | null {
    const { failure } = this.#backlog;
    return this.#damage ?? (failure ? unwritable(failure) : null);
  }

  get open(): Job[] {
    return [...this.#open.values()];
  }

  /** Settles what the last run left open, and returns the detached jobs, which may still run. */
  recover(): Job[] {
    for (const stored of this.#deps.calls.unfinished()) {
      const job = this.#track(new Job(stored, this));
      const { sections, step, text } = this.#deps.calls.texts(job.id);
      Object.assign(job, { sections, step });
      if (job.record.detached) {
        job.update({ status: 'running' });
      } else if (job.record.intent ?? job.record.members.length > 0) {
        const note = 'Gatehouse ended while this ran. Look at the server before you run it again.';
        job.output = this.#reopen(job);
        job.finish({ status: 'outcome_unknown', headers: { note }, text });
      } else {
        job.finish({ status: 'cancelled', headers: { note: 'Gatehouse ended before this ran.' } });
      }
    }
    return this.open;
  }

  start(arrival: Arrival): Job {
    const record = firstRecord(arrival);
    const id = this.#write(() => this.#backlog.now(() => this.#deps.calls.add(record)));
    return this.#track(new Job({ id, record }, this));
  }

  /** For planning alone. Neither the history nor the window learns of it. */
  unrecorded(arrival: Arrival): Job {
    const nothing = () => undefined;
    const openOutput = (): never => {
      throw new Error('A preview runs nothing');
    };
    const owner = { mask: (text: string) => this.mask(text), openOutput, save: nothing, changed: nothing };
    return new Job({ id: 'preview', record: firstRecord(arrival) }, owner);
  }

  #track(job: Job): Job {
    this.#open.set(job.id, job);
    job.ended.addEventListener('abort', () => {
      this.#open.delete(job.id);
      this.#ended.set(job.id, job);
      this.onEnded?.();
      const [oldest] = this.#ended.keys();
      if (oldest && this.#ended.size > ENDED_IN_MEMORY && this.#backlog.isEmpty) this.#ended.delete(oldest);
    });
    return job;
  }

  running(id: string): Job | undefined {
    return this.#open.get(id);
  }

  /** For a caller that needs no output, which `find` may have to read from the disk. */
  recordOf(id: string): CallRecord | undefined {
    return (this.#inMemory(id) ?? this.#deps.calls.find(id))?.record;
  }

  find(id: string): Job | undefined {
    const live = this.#inMemory(id);
    const stored = live ? undefined : this.#deps.calls.find(id);
    if (!stored) return live;
    const job = new Job(stored, this);
    const { sections, text, output, step } = this.#deps.calls.texts(job.id);
    Object.assign(job, { sections, text, step });
    job.output = this.#reopen(job) ?? this.#restore(job, output);
    return job;
  }

  #inMemory(id: string): Job | undefined {
    const key = `j${rowOf('j', id)}`;
    return this.#open.get(key) ?? this.#ended.get(key);
  }

  /** The output as it was recorded, for as long as its spool is kept. */
  recordedOutput(call: StoredCall): JobOutput | undefined {
    return this.#inMemory(call.id)?.output ?? this.#reopen(call);
  }

  list(serverId: string, before: string | null, limit: number): CallView[] {
    const page = this.#deps.calls.list(serverId, before, limit);
    const views = page.map((stored) => this.#newerThanStored(stored.id)?.view ?? viewOf(stored));
    return views.filter((view) => view.serverId === null || view.serverId === serverId);
  }

  #newerThanStored(id: string): Job | undefined {
    return this.#backlog.isEmpty ? this.#open.get(id) : this.#inMemory(id);
  }

  detail(id: string): CallDetail {
    const job = this.#newerThanStored(id);
    const stored = job ?? this.#deps.calls.find(id);
    if (!stored) throw new Error('That call is no longer in the history.');
    const { sections, text, output, step } = job ? this.textsOf(job) : this.#deps.calls.texts(id);
    const note = [text, stored.record.headers.note].filter(Boolean).join('\n');
    const { hostKey = null, machineId = null } = stored.record.intent ?? {};
    return {
      call: job?.view ?? viewOf(stored),
      observed: observedOf(stored),
      sections,
      note,
      output,
      hostKey,
      machineId,
      canKeep: step !== null,
    };
  }

  mask(text: string): string {
    return this.#deps.masker.mask(text);
  }

  openOutput(job: Job, command: string): JobOutput {
    return this.#deps.masker.openOutput(job.record.serverId, {
      job: job.id,
      spoolPath: this.#spoolOf(job),
      command,
      encoding: this.#deps.servers.find(job.record.serverId)?.encoding ?? 'utf-8',
      onText: () => this.changed(job),
    });
  }

  textsOf(job: Job): CallTexts {
    return { sections: job.sections, text: job.text, output: job.output?.excerpt() ?? '', step: job.step };
  }

  save(job: Job): void {
    if (this.#closed) return;
    const write = () => this.#deps.calls.save(job.id, job.record, this.textsOf(job));
    this.#write(() =>
      job.record.endedAt === null ? this.#backlog.now(write) : this.#backlog.nowOrLater(write),
    );
  }

  changed(job: Job): void {
    this.#deps.changed(job);
  }

  /** Removes the spools that are older than `room.since` or do not fit, and gives the size of the rest. */
  async pruneOutput(room: { bytes: number; since: number }): Promise<number> {
    const running = new Set(this.open.map((job) => this.#spoolOf(job)));
    const { bytes, removed } = await pruneSpools(this.#spools, running, room);
    this.forget(removed);
    return bytes;
  }

  /** For calls that have left the history or lost their spool. */
  forget(ids: Iterable<string>): void {
    for (const id of ids) this.#ended.delete(id);
  }

  forgetEnded(): void {
    this.#ended.clear();
  }

  /** What is still open stays so in the history, for `recover` to settle. */
  close(): void {
    this.#closed = true;
    for (const job of this.open) job.stop(new Quitting());
  }

  /** The file cannot be set aside while it is in use, so that waits for the next start. */
  reportDamage(error: unknown): Refusal {
    this.#damage = `The history is damaged (${messageOf(error)}). The owner can start Gatehouse again, which rescues all that can still be read.`;
    for (const file of [HISTORY_FILE, SPARE_FILE]) markForCheck(join(this.#deps.dataFolder, file));
    return new Refusal('app_failed', this.#damage);
  }

  #write<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (isDamage(error)) throw this.reportDamage(error);
      throw new Refusal('app_failed', unwritable(error));
    }
  }

  #spoolOf(job: StoredCall): string {
    return join(this.#spools, job.id);
  }

  #reopen(job: StoredCall): JobOutput | undefined {
    return JobOutput.reopen({ job: job.id, spoolPath: this.#spoolOf(job), command: job.record.summary });
  }

  /** Once the spool is gone, the history's text stands in for it, so that pages and patterns still work. */
  #restore(job: Job, excerpt: string): JobOutput | undefined {
    if (excerpt === '') return undefined;
    const output = new JobOutput({
      job: job.id,
      spoolPath: `${this.#spoolOf(job)}.kept`,
      command: job.record.summary,
      encoding: 'utf-8',
      known: [],
    });
    output.write('stdout', Buffer.from(this.#deps.calls.longOutput(job.id) ?? excerpt));
    output.end();
    job.record.headers = { ...job.record.headers, kept: FROM_HISTORY };
    return output;
  }
}
