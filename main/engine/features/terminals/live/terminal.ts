/** One terminal: who may read it, who may type in it, and how it ends. */
import { Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Sharing, TerminalView } from '../../../../contract/terminals.ts';
import type { Outcome } from '../../../core/jobs/job.ts';
import type { Jobs } from '../../../core/jobs/jobs.ts';
import type { Masker } from '../../../core/jobs/masker.ts';
import { KeyedMutex } from '../../../platform/async/keyed-mutex.ts';
import { onAbort } from '../../../platform/async/signals.ts';
import type { Facts } from '../../../platform/hosts/host.ts';
import type { Prompts } from '../../../platform/hosts/prompts.ts';
import type { Secrets } from '../../../platform/store/secrets.ts';
import { OwnerPassword } from './owner-password.ts';
import { PasswordWatch } from './password.ts';
import type { End, Surface, SurfaceEvents } from './surface.ts';
import { Transcript, TRANSCRIPT_TOOL } from './transcript.ts';
import { TypedLine } from './typed-line.ts';

const TYPING_MS = 2000;
const SETTLE_MS = 300;

/** An assistant's connection. */
export interface Holder {
  name: string;
  gone: AbortSignal;
}

export interface TerminalDeps {
  jobs: Jobs;
  secrets: Secrets;
  masker: Masker;
  prompts: Prompts;
  changed: () => void;
}

type Machine = Pick<Facts, 'hostKey' | 'machineId'>;

export interface Origin<Made extends Surface> {
  id: number;
  server: Server;
  machine: Machine;
  /** The assistant's name; null for the owner. */
  openedBy: string | null;
  target: string | null;
  surface: (events: SurfaceEvents) => Made;
  /** Ends every process that it started, and says whether that is confirmed. */
  kill?: (surface: Made, why: string) => Promise<Outcome>;
  /** Called once, when it has ended. */
  release: () => Promise<void>;
}

export class Terminal<Made extends Surface = Surface> {
  readonly id: number;
  readonly server: Server;
  readonly target: string | null;
  readonly surface: Made;
  readonly password: PasswordWatch;
  readonly ownerPassword: OwnerPassword;
  readonly line = new TypedLine();
  readonly turns = new KeyedMutex();
  openedBy: string | null;
  /** Set while it is shared, and after it has ended so. */
  transcript: Transcript | undefined;
  ended: (End & { at: number }) | undefined;
  /** Counts the owner's keystrokes and the assistant's sends. */
  readonly inputs = { owner: 0, assistant: 0 };
  lastInput: { by: 'owner' | 'assistant'; at: number } | undefined;
  /** Settles when it has been stopped, or its traces on the server are gone. */
  ending: Promise<unknown> | undefined;
  readonly #around: TerminalDeps;
  readonly #machine: Machine;
  readonly #kill: ((why: string) => Promise<Outcome>) | undefined;
  readonly #release: () => Promise<void>;
  readonly #openedAt = Date.now();
  readonly #losses = new WeakMap<Holder, string>();
  /** Without a holder, it goes to the first assistant that types. */
  #lease: { holder?: Holder; stopListening?: () => void } | undefined;
  #typing: NodeJS.Timeout | undefined;
  #settling: NodeJS.Timeout | undefined;

  constructor(origin: Origin<Made>, around: TerminalDeps) {
    const { id, server, kill } = origin;
    this.id = id;
    this.server = server;
    this.target = origin.target;
    this.openedBy = origin.openedBy;
    this.#around = around;
    this.#machine = origin.machine;
    this.#release = origin.release;
    this.surface = origin.surface({
      changed: () => this.#changed(),
      touched: () => this.ownerTyped(),
      ended: (end) => {
        // One that is being stopped ends when that is confirmed.
        if (!this.ending) this.end(end);
      },
    });
    this.#kill = kill && ((why) => kill(this.surface, why));
    this.ownerPassword = new OwnerPassword(this.surface, (typed) =>
      around.masker.learnTyped(server.id, typed),
    );
    this.password = new PasswordWatch({
      ...around,
      terminalId: id,
      server,
      surface: this.surface,
      line: this.line,
    });
  }

  get holder(): Holder | undefined {
    return this.#lease?.holder;
  }

  get sharing(): Sharing {
    if (!this.transcript?.isOpen) return 'private';
    return this.#lease ? 'type' : 'watch';
  }

  get view(): TerminalView {
    const { id, target, openedBy, sharing, surface, ended } = this;
    return {
      ...{ id, target, openedBy, sharing, kind: surface.kind, title: surface.title, size: surface.size },
      name: this.transcript?.name ?? null,
      serverId: this.server.id,
      openedAt: this.#openedAt,
      leaseHolder: this.holder?.name ?? null,
      typing: (this.#typing && this.lastInput?.by) ?? null,
      passwordPrompt: this.password.asking ?? null,
      ended: ended ? { at: ended.at, exitCode: ended.exitCode, message: ended.message } : null,
    };
  }

  /** Lets the assistant read it from now on. Throws when that cannot be recorded. */
  share(): Transcript {
    if (this.transcript?.isOpen) return this.transcript;
    const { jobs, masker } = this.#around;
    const job = jobs.start({ client: this.openedBy ?? 'You', byOwner: false, tool: TRANSCRIPT_TOOL });
    job.passive = this.openedBy === null;
    job.update({ serverId: this.server.id, serverName: this.server.name });
    const masking = {
      masker,
      serverId: this.server.id,
      hide: (line: string) => this.ownerPassword.hide(line),
    };
    const transcript = (this.transcript = new Transcript(job, this.surface, masking));
    onAbort(job.signal, (reason) => {
      // A job can be cancelled long after its end, when the shell's process id may be somebody else's.
      if (transcript.isOpen) this.#stop(reason.message);
    });
    const summary = this.#around.masker.summarise(`${transcript.name}: ${this.target ?? this.surface.title}`);
    job.commit({
      summary,
      intent: { at: Date.now(), ...this.#machine },
      headers: { terminal: transcript.name },
    });
    return transcript;
  }

  /** From here on it is the owner's alone, whoever opened it. */
  makePrivate(): void {
    if (this.ended) return;
    this.takeBack('The owner stopped sharing it.');
    this.#finishTranscript({ status: 'done', headers: { note: 'It is no longer shared.' } });
    this.transcript = undefined;
    this.openedBy = null;
    this.#around.changed();
  }

  offerLease(): void {
    this.#lease ??= {};
  }

  mayType(holder: Holder): boolean {
    return this.#lease !== undefined && (this.holder ?? holder) === holder;
  }

  grantLease(holder: Holder): void {
    if (this.holder === holder) return;
    this.takeBack('The owner gave it to another assistant.');
    this.#losses.delete(holder);
    const lease = (this.#lease = { holder });
    Object.assign(lease, { stopListening: onAbort(holder.gone, () => this.takeBack()) });
    this.#around.changed();
  }

  /** With a reason, the holder is told at its next send. */
  takeBack(why?: string): void {
    if (!this.#lease) return;
    const { holder, stopListening } = this.#lease;
    this.#lease = undefined;
    stopListening?.();
    if (holder && why) this.#losses.set(holder, why);
    this.password.withdraw();
    this.#around.changed();
  }

  /** The refusal for a holder that has lost the lease and does not know yet. */
  newsFor(holder: Holder): Refusal | undefined {
    const why = this.#losses.get(holder);
    this.#losses.delete(holder);
    if (why === undefined || this.mayType(holder)) return undefined;
    return new Refusal(
      'denied',
      `${why} Your lease on this terminal has ended, and nothing was typed. See what happened with terminal_read. Another send asks the owner for the lease.`,
      { terminal: this.transcript?.name, lease: 'ended' },
    );
  }

  ownerTyped(): void {
    this.takeBack('The owner took the terminal back by typing in it.');
    this.line.forget();
    this.noteInput('owner');
  }

  noteInput(by: 'owner' | 'assistant'): void {
    this.inputs[by]++;
    this.lastInput = { by, at: performance.now() };
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => {
      this.#typing = undefined;
      this.#around.changed();
    }, TYPING_MS).unref();
    this.#around.changed();
  }

  reviewPassword(): Promise<void> {
    return this.password.review(() => this.holder !== undefined);
  }

  /** Hangs up, if it has not ended by itself. */
  end(end: End, outcome?: Outcome): void {
    if (this.ended) return;
    this.ended = { ...end, at: Date.now() };
    this.takeBack();
    const status = end.lost ? 'outcome_unknown' : 'done';
    this.#finishTranscript(outcome ?? { status, exitCode: end.exitCode, headers: { note: end.message } });
    clearTimeout(this.#settling);
    this.surface.close();
    this.ending = this.#release();
    this.#around.changed();
  }

  #stop(why: string): void {
    const end = { exitCode: null, message: why, lost: false };
    if (this.openedBy !== null && this.#kill) {
      this.takeBack(why);
      this.ending = this.#kill(why).then((outcome) => this.end(end, outcome));
    } else if (this.surface.kind === 'session') this.end(end);
    else this.makePrivate();
  }

  #finishTranscript(outcome: Outcome): void {
    if (!this.transcript?.isOpen) return;
    this.transcript.seal();
    this.transcript.job.finish({
      ...outcome,
      headers: { terminal: this.transcript.name, ...outcome.headers },
    });
  }

  #changed(): void {
    if (this.#settling) this.#settling.refresh();
    else {
      this.#settling = setTimeout(() => {
        this.#settling = undefined;
        void this.reviewPassword();
        this.#around.changed();
      }, SETTLE_MS).unref();
    }
  }
}
