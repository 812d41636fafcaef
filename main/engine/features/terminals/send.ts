import { keyOfHazard } from '../../../contract/hazards.ts';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Job, Outcome } from '../../core/jobs/job.ts';
import type { Operation, OperationOf } from '../../core/plans/plan.ts';
import { onAbort, pause } from '../../platform/async/signals.ts';
import { requireOpen, type TerminalContext } from './access.ts';
import type { Input } from './input.ts';
import { refusalForLine } from './judging.ts';
import type { Terminal } from './live/terminal.ts';
import type { Transcript } from './live/transcript.ts';
import { submits } from './live/typed-line.ts';
import { typeStrokes } from './live/typing.ts';
import { waitFor, type Wait } from './live/waiting.ts';
import { planTyping } from './send-plan.ts';
import { SendReport } from './send-report.ts';

type Request = Arguments<'terminal_send'>;

const IN_BACKGROUND = /(?<![&>|])&(?![&>])/;

/** Resolves when earlier sends are done, with the function that unlocks. The end of the job unlocks too. */
function lockForSend(terminal: Terminal, job: Job): Promise<() => void> {
  return new Promise((begin, refuse) => {
    const hold = () =>
      new Promise<void>((release) => {
        onAbort(job.ended, () => release());
        begin(release);
      });
    terminal.sendLock.run('send', job.signal, hold).catch(refuse);
  });
}

/** One send, from taking the lock to the end of its wait. */
export class Send {
  readonly #context: TerminalContext;
  readonly #args: Request;
  readonly #terminal: Terminal;
  readonly #transcript: Transcript;
  readonly #until: string[];
  readonly #deadline: number;
  #unlock: (() => void) | undefined;
  /** Set once it has begun to type. */
  report: SendReport | undefined;

  constructor(context: TerminalContext, args: Request, deadline: number) {
    this.#deadline = deadline;
    this.#context = context;
    this.#args = args;
    this.#until = [args.until ?? []].flat();
    [this.#terminal, this.#transcript] = requireOpen(context, args.terminal);
  }

  async plan(): Promise<Operation> {
    const { job } = this.#context;
    job.update({ headers: { terminal: this.#transcript.name } });
    this.#unlock = await lockForSend(this.#terminal, job);
    await this.#refresh();
    return planTyping(this.#context, this.#args);
  }

  async type({
    params: { input, needsLease, keystrokes, prompt },
    hazards,
  }: OperationOf<'type_in_terminal'>): Promise<Outcome> {
    const { caller, job, masker, server } = this.#context;
    const terminal = this.#terminal;
    await this.#refresh();
    const promptNow = await terminal.password.prompt();
    // While that was awaited, the owner may have made it private, switched off or chosen Look only.
    requireOpen(this.#context, this.#args.terminal);
    if (needsLease) terminal.grantLease(caller);
    this.#context.resources.review();
    if (!terminal.mayType(caller))
      throw (
        terminal.leaseLossFor(caller) ??
        new Refusal('denied', 'The owner took the terminal back. Nothing was typed.')
      );
    terminal.grantLease(caller);
    if (terminal.inputs.owner !== keystrokes || promptNow !== prompt) {
      throw new Refusal(
        'conflict',
        'The terminal moved on while this waited, so nothing was typed. You hold the lease: read the screen, then send again.',
      );
    }
    // From here on the server may keep them, so they must stay masked after a restart too.
    for (const value of input.variables.values()) masker.learnTyped(server.id, value);
    // Never before all is typed, or the next send's text would join this one's line.
    const unlockAtDeadline = () =>
      void pause(Math.max(0, this.#deadline - performance.now()), job.ended).then(this.#unlock);
    return this.#run(input, prompt !== undefined, new Set(hazards.map(keyOfHazard)), unlockAtDeadline);
  }

  async #refresh(): Promise<void> {
    await this.#terminal.backend.refresh(this.#context.job.signal);
    requireOpen(this.#context, this.#args.terminal);
  }

  async #run(
    { strokes, paste, note }: Input,
    hidden: boolean,
    approved: Set<string>,
    unlockAtDeadline: () => void,
  ): Promise<Outcome> {
    const { caller, job } = this.#context;
    const [terminal, transcript] = [this.#terminal, this.#transcript];
    const { backend } = terminal;
    const lines = strokes
      .map((stroke) =>
        submits(stroke) ? '\n' : /^\P{Cc}/u.test(stroke.data) || !stroke.isKey ? stroke.data : '',
      )
      .join('');
    if (this.#args.size) backend.resize(this.#args.size);
    transcript.expect(hidden ? [] : lines.split('\n'));
    const lastInputAt = terminal.lastInput?.at ?? 0;
    terminal.noteInput('assistant');
    if (hidden && strokes.some(submits)) terminal.password.answered();
    const before = backend.shell && { ...backend.shell };
    const sends = terminal.inputs.assistant;
    const isEmptyLine =
      before?.running === false &&
      terminal.line.isKnown &&
      (terminal.line.text + lines).trim() === '' &&
      !this.#args.keys;
    const report = new SendReport(this.#context, {
      terminal,
      transcript,
      note,
      until: this.#until,
      since: transcript.inputCursor,
      prompts: isEmptyLine ? Infinity : (before?.prompts ?? 0),
    });
    this.report = report;
    const wait: Wait = {
      until: this.#until,
      quietMs: this.#args.quiet_ms,
      before,
      submitted: strokes.filter(submits).length,
      outlastsCommand: this.#until.length > 0 && IN_BACKGROUND.test(lines),
      interrupted: () => terminal.holder !== caller || terminal.inputs.assistant !== sends,
    };
    const mayContinue = () => !wait.interrupted();
    // At once, because "Stop everything" ends the lease in its next step.
    const stopListening = onAbort(
      job.signal,
      () => void (mayContinue() && backend.type('\x03').catch(() => undefined)),
    );
    try {
      const refusalFor = (line: string) => refusalForLine(this.#context, terminal, line, approved);
      const stoppedBy = await typeStrokes(terminal, {
        strokes,
        paste,
        hidden,
        lastInputAt,
        mayContinue,
        refusalFor,
        signal: job.signal,
      });
      terminal.line.endSend();
      unlockAtDeadline();
      if (stoppedBy !== undefined) {
        const { headers, text = '' } = await report.outcome(undefined);
        job.update({ ranInPart: true });
        throw new Refusal('conflict', `${stoppedBy}\n\n${text}`, { terminal: headers?.terminal });
      }
      const waited = await waitFor(terminal, transcript, wait, job.signal);
      return job.signal.aborted ? await report.stopped() : await report.outcome(waited);
    } catch (error) {
      if (error instanceof Refusal && error.code === 'conflict') throw error;
      const doubt = `The input may or may not have arrived: ${messageOf(error)} Read the terminal before you send it again.`;
      return { status: 'outcome_unknown', headers: { terminal: transcript.name, note: doubt } };
    } finally {
      stopListening();
    }
  }
}
