import { hinted } from '../../../contract/effects.ts';
import { hazard, keyOfHazard } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import { messageOf, Refusal, type Headers } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Section } from '../../../contract/views.ts';
import type { Job, Outcome } from '../../core/jobs/job.ts';
import { DEFAULT_WAIT_SECONDS } from '../../core/jobs/result.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import { requireWithin, type Action } from '../../core/pipeline/tool.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import { planOf, type Operation, type OperationOf } from '../../core/plans/plan.ts';
import { onAbort, pause, reasonOf } from '../../platform/async/signals.ts';
import { checkPattern } from '../../platform/output/index.ts';
import {
  FULL_SHELL,
  NO_UNDO,
  readWithOpenLines,
  requireOpen,
  stateOf,
  targetOf,
  textOf,
  waitedHeaders,
  type TerminalContext,
  type TerminalToolDeps,
} from './access.ts';
import { inputOf, type Input } from './input.ts';
import { judgeInput, refusalForLine, shownOf } from './judging.ts';
import { keyData } from './live/keys.ts';
import type { Terminal } from './live/terminal.ts';
import type { Transcript } from './live/transcript.ts';
import { submits } from './live/typed-line.ts';
import { typeStrokes } from './live/typing.ts';
import { waitFor, waitForChange, type Wait, type Waited } from './live/waiting.ts';

type Request = Arguments<'terminal_send'>;

/** `keystrokes` and `prompt` are how the terminal stood when the send was planned. It runs only if it still does. */
interface Typing {
  name: string;
  summary: string;
  sections: Section[];
  input: Input;
  needsLease: boolean;
  keystrokes: number;
  prompt: string | undefined;
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    type_in_terminal: Typing;
  }
}

const INTERRUPT_MS = 5000;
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

/** One send, from taking the lock to reporting what it caused. */
class Send {
  readonly #context: TerminalContext;
  readonly #args: Request;
  readonly #terminal: Terminal;
  readonly #transcript: Transcript;
  readonly #until: string[];
  readonly #deadline: number;
  #unlock: (() => void) | undefined;
  #typed: { cursor: number; prompts: number } | undefined;
  /** The cursor that goes with the text last reported. */
  cursor: number | undefined;

  constructor(context: TerminalContext, args: Request, deadline: number) {
    this.#deadline = deadline;
    this.#context = context;
    this.#args = args;
    this.#until = [args.until ?? []].flat();
    [this.#terminal, this.#transcript] = requireOpen(context, args.terminal);
  }

  async plan(): Promise<Operation> {
    const { caller, job, server, masker } = this.#context;
    const terminal = this.#terminal;
    job.update({ headers: { terminal: this.#transcript.name } });
    this.#unlock = await lockForSend(terminal, job);
    await this.#refresh();
    const leaseLoss = terminal.leaseLossFor(caller);
    if (leaseLoss) throw leaseLoss;
    const needsLease = !terminal.mayType(caller);
    const keystrokes = terminal.inputs.owner;
    const input = await inputOf(this.#context, this.#args, terminal.backend);
    const prompt = await terminal.password.prompt();
    this.#refuseMisplaced(input, prompt);

    // Anybody may have typed in a session, before it was shared or from a client that goes unnoticed.
    if (terminal.backend.kind === 'session') terminal.line.isKnown = false;
    const judged = judgeInput(this.#context, terminal, input.strokes);
    const { lines, cursor } = terminal.backend.screenState();
    const { terminal: name, text, keys = [] } = this.#args;
    // Text that is refused at a password prompt may be a password, so it is recorded only once it is planned.
    const summary = masker.summarise(`${name}: ${[text, ...keys].filter(Boolean).join(' ')}`);
    job.update({ summary });
    const sections = [
      ...section('The line so far', 'command', masker.maskForCard(lines[cursor] ?? '')),
      ...section('Text', 'command', shownOf(input.strokes).trimEnd()),
      ...section('Keys', 'text', keys.join(' ')),
    ];
    // The line may be for a REPL, where "runs print" would only mislead.
    const hints = judged.flatMap(({ effects }) => effects).filter((hint) => !/^runs \S+$/.test(hint));
    return {
      kind: 'type_in_terminal',
      serverId: server.id,
      params: { name: this.#transcript.name, summary, sections, input, needsLease, keystrokes, prompt },
      accounts: judged.flatMap(({ accounts }) => accounts),
      effects: hinted('typing', [...new Set(hints)]),
      hazards: [
        ...(needsLease ? [FULL_SHELL] : []),
        ...judged.flatMap(({ hazards }) => hazards),
        ...[...input.secrets].map((secret) =>
          hazard('named_secret', secret, `Your secret ${secret} is typed into the terminal.`),
        ),
      ],
    };
  }

  async type({
    params: { input, needsLease, keystrokes, prompt },
    hazards,
  }: OperationOf<'type_in_terminal'>): Promise<Outcome> {
    const { caller, job } = this.#context;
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
    // Never before all is typed, or the next send's text would join this one's line.
    const unlockAtDeadline = () =>
      void pause(Math.max(0, this.#deadline - performance.now()), job.ended).then(this.#unlock);
    return this.#run(input, prompt !== undefined, new Set(hazards.map(keyOfHazard)), unlockAtDeadline);
  }

  /** For a call that returns before the wait has ended. */
  async reportProgress(): Promise<void> {
    const { job } = this.#context;
    if (!this.#typed || job.ended.aborted) return;
    const { headers, text = '' } = await this.#report(undefined);
    if (job.record.endedAt !== null) return;
    job.text = text;
    job.update({ headers: { ...headers } });
  }

  async #refresh(): Promise<void> {
    await this.#terminal.backend.refresh(this.#context.job.signal);
    requireOpen(this.#context, this.#args.terminal);
  }

  #refuseMisplaced({ hasPlainText, secrets }: Input, prompt: string | undefined): void {
    const { backend } = this.#terminal;
    if (this.#args.size && backend.kind === 'session') backend.resize(this.#args.size);
    if (secrets.size > 0 && !backend.takesSecrets) {
      throw new Refusal(
        'invalid_arguments',
        "A secret cannot be typed into GNU screen: it would show in the server's process list. Open a terminal of your own.",
      );
    }
    if (prompt === undefined || !hasPlainText) return;
    void this.#terminal.reviewPassword();
    throw new Refusal(
      'denied',
      'The terminal asks for a password, which only the owner gives. Nothing was typed. Wait with terminal_read and wait_s, send one of the named secrets as ${secret:NAME}, or give up with ctrl+c.',
      { terminal: this.#transcript.name, state: 'awaiting_owner' },
    );
  }

  async #run(
    { strokes, paste }: Input,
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
    this.#typed = {
      cursor: transcript.inputCursor,
      prompts: isEmptyLine ? Infinity : (before?.prompts ?? 0),
    };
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
        const { headers, text = '' } = await this.#report(undefined);
        job.update({ ranInPart: true });
        throw new Refusal('conflict', `${stoppedBy}\n\n${text}`, { terminal: headers?.terminal });
      }
      const waited = await waitFor(terminal, transcript, wait, job.signal);
      return job.signal.aborted ? await this.#stopped() : await this.#report(waited);
    } catch (error) {
      if (error instanceof Refusal && error.code === 'conflict') throw error;
      const note = `The input may or may not have arrived: ${messageOf(error)} Read the terminal before you send it again.`;
      return { status: 'outcome_unknown', headers: { terminal: transcript.name, note } };
    } finally {
      stopListening();
    }
  }

  async #stopped(): Promise<Outcome> {
    const terminal = this.#terminal;
    const isOver = () => terminal.ended !== undefined || terminal.backend.shell?.running === false;
    const deadline = performance.now() + INTERRUPT_MS;
    while (terminal.backend.shell && !isOver() && performance.now() < deadline)
      await waitForChange(terminal.nextChange, deadline);
    await terminal.ending;
    const { headers, text } = await this.#report({ endedBy: 'interrupted' });
    const why = reasonOf(this.#context.job.signal).message;
    const note = isOver()
      ? `${why} The command has ended.`
      : `${why} Ctrl+C was pressed, but the command may still run.`;
    return { status: isOver() ? 'cancelled' : 'outcome_unknown', headers: { ...headers, note }, text };
  }

  async #report(waited: Waited | undefined): Promise<Outcome> {
    const [terminal, transcript] = [this.#terminal, this.#transcript];
    const { cursor: since = 0, prompts = 0 } = this.#typed ?? {};
    const superseded =
      transcript.inputCursor !== since ||
      (waited?.endedBy === 'interrupted' && terminal.holder !== undefined);
    const state = stateOf(this.#context, terminal, transcript, superseded ? Infinity : prompts);
    const reading = state.headers.full_screen
      ? { body: textOf(transcript.screen('top')), headers: { cursor: transcript.output.cursor } }
      : await readWithOpenLines(terminal, transcript, { mode: 'auto', since });
    const { cursor, ...counts } = reading.headers;
    this.cursor = cursor;
    const lease: Headers =
      terminal.holder === this.#context.caller || !transcript.isOpen ? {} : { lease: 'ended' };
    return {
      status: terminal.ended?.lost ? 'outcome_unknown' : 'done',
      exitCode: state.exitCode ?? null,
      headers: { ...state.headers, ...waitedHeaders(terminal, waited, this.#until), ...lease, ...counts },
      text: reading.body,
    };
  }
}

/** A send holds the terminal's lock from its plan to its end. */
const sends = new WeakMap<Job, Send>();

export const sendKind: OperationKind<'type_in_terminal'> = {
  describe: ({ params: { name, summary, sections, needsLease } }) => ({
    title: `Type in terminal ${name}${needsLease ? ': a full shell' : ''}`,
    sections,
    change: { done: `Typed in a terminal: ${summary}`, undo: 'none', undoText: NO_UNDO },
  }),
  apply(operation, { job }) {
    const send = sends.get(job);
    if (!send) throw new Error(`${job.id} does not hold the lock of its terminal`);
    return send.type(operation);
  },
};

export function terminalSend(deps: TerminalToolDeps, args: Request): Action {
  requireWithin('text', args.text, limits.terminalInputBytes, 'Put it on the server with remote_save.');
  refusePlaceholder('text', args.text);
  for (const pattern of [args.until ?? []].flat()) checkPattern(pattern);
  for (const name of args.keys ?? []) keyData(name, false);
  if (args.text === undefined && !args.keys?.length && !args.enter && !args.size)
    throw new Refusal('invalid_arguments', 'Give text, keys, enter or size. To wait, use terminal_read.');
  const deadline = performance.now() + (args.wait_s ?? DEFAULT_WAIT_SECONDS) * 1000;
  return {
    kind: 'action',
    summary: args.terminal,
    target: targetOf(deps, args.terminal),
    alwaysChanges: true,
    waitSeconds: args.wait_s,
    async plan(context) {
      const send = new Send({ ...deps, ...context }, args, deadline);
      sends.set(context.job, send);
      return planOf(await send.plan());
    },
    async beforeAnswer(job) {
      const send = sends.get(job);
      await send?.reportProgress();
      return { cursor: send?.cursor };
    },
  };
}
