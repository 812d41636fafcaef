/** One terminal: who may read it, who may type in it, and how it ends. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Sharing, TerminalView } from '../../../../contract/terminals.ts';
import type { Job, Outcome } from '../../../core/jobs/job.ts';
import type { Jobs } from '../../../core/jobs/jobs.ts';
import type { Masker } from '../../../core/jobs/masker.ts';
import type { Resource, Resources } from '../../../core/resources.ts';
import { KeyedMutex } from '../../../platform/async/keyed-mutex.ts';
import { onAbort } from '../../../platform/async/signals.ts';
import type { Facts } from '../../../platform/hosts/host.ts';
import type { Prompts } from '../../../platform/hosts/prompts.ts';
import type { Secrets } from '../../../platform/store/secrets.ts';
import { OwnerPassword } from './owner-password.ts';
import { PasswordWatch } from './password.ts';
import type { TerminalEnd, TerminalBackend, BackendEvents } from './backend.ts';
import { Transcript, TRANSCRIPT_TOOL } from './transcript.ts';
import { TypedLine } from './typed-line.ts';

const TYPING_MS = 2000;
const SETTLE_MS = 300;
const KEEP_ENDED_MS = 600_000;

/** An assistant's connection. */
export interface LeaseHolder {
  name: string;
  gone: AbortSignal;
}

/** The right to type. Without a holder, it goes to the first assistant that types. */
interface Lease {
  holder?: LeaseHolder;
  stopListening?: () => void;
}

export interface TerminalDeps {
  resources: Resources;
  jobs: Jobs;
  secrets: Secrets;
  masker: Masker;
  prompts: Prompts;
  changed: () => void;
}

export interface TerminalOptions<Backend extends TerminalBackend> {
  id: number;
  server: Server;
  machine: Pick<Facts, 'hostKey' | 'machineId'>;
  /** The assistant's name; null for the owner. */
  openedBy: string | null;
  target: string | null;
  backend: (events: BackendEvents) => Backend;
  start?(terminal: Terminal<Backend>): Promise<void>;
  /** Ends every process that it started, and says whether that is confirmed. */
  kill?(backend: Backend, job: Job, why: string): Promise<Outcome>;
  /** Removes its traces from the server, once it has ended. Never rejects. */
  cleanUp?(): Promise<void>;
}

export class Terminal<Backend extends TerminalBackend = TerminalBackend> implements Resource {
  readonly id: number;
  readonly server: Server;
  readonly target: string | null;
  readonly backend: Backend;
  readonly password: PasswordWatch;
  readonly ownerPassword: OwnerPassword;
  readonly line = new TypedLine();
  readonly sendLock = new KeyedMutex();
  openedBy: string | null;
  /** Set while it is shared, and after it has ended so. */
  transcript: Transcript | undefined;
  ended: (TerminalEnd & { at: number }) | undefined;
  /** Counts the owner's keystrokes and the assistant's sends. */
  readonly inputs = { owner: 0, assistant: 0 };
  lastInput: { by: 'owner' | 'assistant'; at: number } | undefined;
  /** Settles when it has been stopped, or its traces on the server are gone. */
  ending: Promise<unknown> | undefined;
  readonly #options: TerminalOptions<Backend>;
  readonly #deps: TerminalDeps;
  readonly #released = Promise.withResolvers<undefined>();
  readonly #openedAt = Date.now();
  readonly #leaseLosses = new WeakMap<LeaseHolder, string>();
  #lease: Lease | undefined;
  #nextChange: AbortController | undefined;
  #typing: NodeJS.Timeout | undefined;
  #settling: NodeJS.Timeout | undefined;

  constructor(options: TerminalOptions<Backend>, deps: TerminalDeps) {
    const { id, server } = options;
    this.id = id;
    this.server = server;
    this.target = options.target;
    this.openedBy = options.openedBy;
    this.#options = options;
    this.#deps = deps;
    this.backend = options.backend({
      changed: () => this.#screenChanged(),
      typedElsewhere: () => this.ownerTyped(),
      ended: (end) => {
        // One that is being stopped ends when that is confirmed.
        if (!this.ending) this.#end(end);
      },
    });
    this.ownerPassword = new OwnerPassword(this.backend, (typed) => deps.masker.learnTyped(server.id, typed));
    this.password = new PasswordWatch({
      ...deps,
      terminalId: id,
      server,
      backend: this.backend,
      line: this.line,
      withdrawn: () => this.#wakeWaiters(),
    });
  }

  get released(): Promise<void> {
    return this.#released.promise;
  }

  /** Aborts at the next output or input, and when the lease, the sharing or a password question changes. */
  get nextChange(): AbortSignal {
    return (this.#nextChange ??= new AbortController()).signal;
  }

  get holder(): LeaseHolder | undefined {
    return this.#lease?.holder;
  }

  get sharing(): Sharing {
    if (!this.transcript?.isOpen) return 'private';
    return this.#lease ? 'type' : 'watch';
  }

  get view(): TerminalView {
    const { id, target, openedBy, sharing, backend, ended } = this;
    return {
      ...{ id, target, openedBy, sharing, kind: backend.kind, title: backend.title, size: backend.size },
      name: this.transcript?.name ?? null,
      serverId: this.server.id,
      openedAt: this.#openedAt,
      leaseHolder: this.holder?.name ?? null,
      typing: (this.#typing && this.lastInput?.by) ?? null,
      passwordPrompt: this.password.asking ?? null,
      ended: ended ? { at: ended.at, exitCode: ended.exitCode, message: ended.message } : null,
    };
  }

  async start(): Promise<void> {
    await this.#options.start?.(this);
  }

  /** Lets the assistant read it from now on. Throws when that cannot be recorded. */
  share(): Transcript {
    if (this.transcript?.isOpen) return this.transcript;
    const { jobs, masker } = this.#deps;
    const job = jobs.start({ client: this.openedBy ?? 'You', byOwner: false, tool: TRANSCRIPT_TOOL });
    job.passive = this.openedBy === null;
    job.update({ serverId: this.server.id, serverName: this.server.name });
    const masking = {
      masker,
      serverId: this.server.id,
      hide: (line: string) => this.ownerPassword.hide(line),
    };
    const transcript = (this.transcript = new Transcript(job, this.backend, masking));
    onAbort(job.signal, (reason) => {
      // A job can be cancelled long after its end, when the shell's process id may be somebody else's.
      if (transcript.isOpen) this.#stop(job, reason.message);
    });
    onAbort(job.ended, () => this.#wakeWaiters());
    const summary = masker.summarise(`${transcript.name}: ${this.target ?? this.backend.title}`);
    job.commit({
      summary,
      intent: { at: Date.now(), ...this.#options.machine },
      headers: { terminal: transcript.name },
    });
    return transcript;
  }

  /** From here on it is the owner's alone, whoever opened it. A session is listed only while it is shared. */
  unshare(): void {
    if (this.backend.kind === 'session') this.remove('It is no longer shared.');
    if (this.ended) return;
    this.revokeLease('The owner stopped sharing it.');
    this.#finishTranscript({ status: 'done', headers: { note: 'It is no longer shared.' } });
    this.transcript = undefined;
    this.openedBy = null;
    this.#stateChanged();
  }

  offerLease(): void {
    this.#lease ??= {};
  }

  mayType(holder: LeaseHolder): boolean {
    return this.#lease !== undefined && (this.holder ?? holder) === holder;
  }

  grantLease(holder: LeaseHolder): void {
    if (this.holder === holder) return;
    this.revokeLease('The owner gave it to another assistant.');
    this.#leaseLosses.delete(holder);
    const lease: Lease = (this.#lease = { holder });
    lease.stopListening = onAbort(holder.gone, () => this.revokeLease());
    this.#stateChanged();
  }

  /** With a reason, the holder is told at its next send. */
  revokeLease(why?: string): void {
    if (!this.#lease) return;
    const { holder, stopListening } = this.#lease;
    this.#lease = undefined;
    stopListening?.();
    if (holder && why) this.#leaseLosses.set(holder, why);
    this.password.withdraw();
    this.#stateChanged();
  }

  /** The refusal for a holder that has lost the lease and does not know yet. */
  leaseLossFor(holder: LeaseHolder): Refusal | undefined {
    const why = this.#leaseLosses.get(holder);
    this.#leaseLosses.delete(holder);
    if (why === undefined || this.mayType(holder)) return undefined;
    return new Refusal(
      'denied',
      `${why} Your lease on this terminal has ended, and nothing was typed. See what happened with terminal_read. Another send asks the owner for the lease.`,
      { terminal: this.transcript?.name, lease: 'ended' },
    );
  }

  ownerTyped(): void {
    this.revokeLease('The owner took the terminal back by typing in it.');
    this.line.forget();
    this.noteInput('owner');
  }

  noteInput(by: 'owner' | 'assistant'): void {
    this.inputs[by]++;
    this.lastInput = { by, at: performance.now() };
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => {
      this.#typing = undefined;
      this.#deps.changed();
    }, TYPING_MS).unref();
    this.#stateChanged();
  }

  reviewPassword(): Promise<void> {
    return this.password.review(() => this.holder !== undefined);
  }

  labelFor(jobId: string): string | undefined {
    const { transcript } = this;
    return !this.ended && transcript?.openingJobs.has(jobId) ? `The terminal ${transcript.name}` : undefined;
  }

  restrict(access: 'switched_off' | 'look_only'): void {
    const isOff = access === 'switched_off';
    this.revokeLease(isOff ? '"Let the assistant in" was turned off.' : 'The owner chose "Look only".');
    if (isOff && this.openedBy === null && this.sharing !== 'private') this.unshare();
  }

  /** An ended terminal expires, and so does an assistant's shell that has long stood unused at its prompt. */
  expiry(): string | undefined {
    const { ended, backend, lastInput } = this;
    if (ended) return Date.now() - ended.at > KEEP_ENDED_MS ? ended.message : undefined;
    const idleMs = performance.now() - Math.max(backend.changedAt, lastInput?.at ?? 0);
    const unused = this.openedBy !== null && lastInput?.by !== 'owner' && backend.shell?.running === false;
    if (!unused || idleMs <= limits.terminalIdleMinutes * 60_000) return undefined;
    return `It was closed after ${limits.terminalIdleMinutes} idle minutes.`;
  }

  /** Hangs up, if it has not ended by itself. */
  close(message: string, outcome?: Outcome): void {
    this.#end({ exitCode: null, message, lost: false }, outcome);
  }

  /** Closes it and takes it off the list. */
  remove(message: string): void {
    this.#deps.resources.remove(this, message);
  }

  #end(end: TerminalEnd, outcome?: Outcome): void {
    if (this.ended) return;
    this.ended = { ...end, at: Date.now() };
    this.revokeLease();
    const status = end.lost ? 'outcome_unknown' : 'done';
    this.#finishTranscript(outcome ?? { status, exitCode: end.exitCode, headers: { note: end.message } });
    clearTimeout(this.#settling);
    this.backend.close();
    this.ending = Promise.resolve(this.#options.cleanUp?.()).then(() => this.#released.resolve(undefined));
    this.#stateChanged();
  }

  #stop(job: Job, why: string): void {
    if (this.openedBy !== null && this.#options.kill) {
      this.revokeLease(why);
      this.ending = this.#options.kill(this.backend, job, why).then((outcome) => this.close(why, outcome));
    } else if (this.backend.kind === 'session') this.close(why);
    else this.unshare();
  }

  #finishTranscript(outcome: Outcome): void {
    if (!this.transcript?.isOpen) return;
    this.transcript.seal();
    this.transcript.job.finish({
      ...outcome,
      headers: { terminal: this.transcript.name, ...outcome.headers },
    });
  }

  #wakeWaiters(): void {
    this.#nextChange?.abort();
    this.#nextChange = undefined;
  }

  #stateChanged(): void {
    this.#wakeWaiters();
    this.#deps.changed();
  }

  #screenChanged(): void {
    this.#wakeWaiters();
    if (this.#settling) this.#settling.refresh();
    else {
      this.#settling = setTimeout(() => {
        this.#settling = undefined;
        void this.reviewPassword();
        this.#deps.changed();
      }, SETTLE_MS).unref();
    }
  }
}
