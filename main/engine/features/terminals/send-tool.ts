import { limits } from '../../../contract/limits.ts';
import { messageOf, Refusal, type Headers } from '../../../contract/refusal.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { onAbort, pause, reasonOf } from '../../platform/async/signals.ts';
import type { Job, Outcome } from '../../core/jobs/job.ts';
import { DEFAULT_WAIT_SECONDS } from '../../core/jobs/result.ts';
import { checkPattern } from '../../platform/output/index.ts';
import { keyData } from './live/keys.ts';
import type { Terminal } from './live/terminal.ts';
import type { Transcript } from './live/transcript.ts';
import { submits } from './live/typed-line.ts';
import { typeStrokes } from './live/typing.ts';
import { waitFor, type Wait, type Waited } from './live/waiting.ts';
import { refusePlaceholder, runsAs } from '../../core/plans/judge.ts';
import { FULL_SHELL, readOn, requireOpen, standingOf, targetOf, textOf, waitedHeaders } from './access.ts';
import { inputOf, type Input } from './input.ts';
import { judgeInput, objectionTo, shownOf } from './judging.ts';
import { requireWithin, section, tool, type Plan, type Planning } from '../../core/pipeline/tool.ts';

type Request = Arguments<'terminal_send'>;

const INTERRUPT_MS = 5000;
const IN_BACKGROUND = /(?<![&>|])&(?![&>])/;

/** Resolves when earlier sends are done, with the way to let the next one go. The end of the job does that too. */
function takeTurn(terminal: Terminal, job: Job): Promise<() => void> {
  return new Promise((begin, refuse) => {
    const hold = () =>
      new Promise<void>((release) => {
        onAbort(job.ended, () => release());
        begin(release);
      });
    terminal.turns.run('send', job.signal, hold).catch(refuse);
  });
}

/** One send, from its turn to what it caused. */
class Send {
  readonly #planning: Planning;
  readonly #args: Request;
  readonly #terminal: Terminal;
  readonly #transcript: Transcript;
  readonly #until: string[];
  #typed: { cursor: number; prompts: number } | undefined;
  /** The cursor that goes with the text last reported. */
  cursor: number | undefined;

  constructor(planning: Planning, args: Request) {
    this.#planning = planning;
    this.#args = args;
    this.#until = [args.until ?? []].flat();
    [this.#terminal, this.#transcript] = requireOpen(planning, args.terminal);
  }

  async plan(deadline: number): Promise<Plan> {
    const { caller, job } = this.#planning;
    const terminal = this.#terminal;
    job.update({ headers: { terminal: this.#transcript.name } });
    const release = await takeTurn(terminal, job);
    await this.#look();
    const news = terminal.newsFor(caller);
    if (news) throw news;
    const needsLease = !terminal.mayType(caller);
    const keystrokes = terminal.inputs.owner;
    const input = await inputOf(this.#planning, this.#args, terminal.surface);
    const prompt = await terminal.password.prompt();
    this.#refuseMisplaced(input, prompt);

    // Anybody may have typed in a session, before it was shared or from a client that goes unnoticed.
    if (terminal.surface.kind === 'session') terminal.line.isKnown = false;
    const judged = judgeInput(this.#planning, terminal, input.strokes);
    const warnings = new Set(judged.flatMap((judgement) => judgement.warnings));
    const named = [...input.secrets].map((name) => `Your secret ${name} is typed into the terminal.`);
    const { lines, cursor } = terminal.surface.picture();
    return {
      // The lease is the owner's yes to what is typed under it.
      changes: false,
      mustAsk: needsLease || warnings.size + named.length > 0,
      card: {
        title: needsLease
          ? `Type in terminal ${this.#transcript.name}: a full shell`
          : `Type in terminal ${this.#transcript.name}`,
        ...runsAs(
          this.#planning,
          {},
          judged.flatMap(({ accounts }) => accounts),
        ),
        reason: null,
        sections: [
          ...section('The line so far', 'command', this.#planning.masker.maskForCard(lines[cursor] ?? '')),
          ...section('Text', 'command', shownOf(input.strokes).trimEnd()),
          ...section('Keys', 'text', this.#args.keys?.join(' ')),
        ],
        // The line may be for a REPL, where "runs print" would only mislead.
        effects: [...new Set(judged.flatMap((judgement) => judgement.effects))].filter(
          (effect) => !/^runs \S+$/.test(effect),
        ),
        warnings: [...(needsLease ? [FULL_SHELL] : []), ...warnings, ...named],
        undo: { possible: false, text: 'What is typed in a terminal cannot be undone.' },
      },
      run: async () => {
        await this.#look();
        const promptNow = await terminal.password.prompt();
        // While that was awaited, the owner may have made it private, switched off or chosen Look only.
        requireOpen(this.#planning, this.#args.terminal);
        if (needsLease) terminal.grantLease(caller);
        this.#planning.terminals.review();
        if (!terminal.mayType(caller))
          throw (
            terminal.newsFor(caller) ??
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
        const passTurn = () => void pause(Math.max(0, deadline - performance.now()), job.ended).then(release);
        return this.#run(input, prompt !== undefined, warnings, passTurn);
      },
    };
  }

  /** For a call that returns before the wait has ended. */
  async glance(): Promise<void> {
    const { job } = this.#planning;
    if (!this.#typed || job.ended.aborted) return;
    const { headers, text = '' } = await this.#report(undefined);
    if (job.record.endedAt !== null) return;
    job.text = text;
    job.update({ headers: { ...headers } });
  }

  async #look(): Promise<void> {
    await this.#terminal.surface.look(this.#planning.job.signal);
    requireOpen(this.#planning, this.#args.terminal);
  }

  #refuseMisplaced({ hasPlainText, secrets }: Input, prompt: string | undefined): void {
    const { surface } = this.#terminal;
    if (this.#args.size && surface.kind === 'session') surface.resize(this.#args.size);
    if (secrets.size > 0 && !surface.takesSecrets) {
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
    passTurn: () => void,
  ): Promise<Outcome> {
    const { caller, job } = this.#planning;
    const [terminal, transcript] = [this.#terminal, this.#transcript];
    const { surface } = terminal;
    const lines = strokes
      .map((stroke) =>
        submits(stroke) ? '\n' : /^\P{Cc}/u.test(stroke.data) || !stroke.isKey ? stroke.data : '',
      )
      .join('');
    if (this.#args.size) surface.resize(this.#args.size);
    transcript.expect(hidden ? [] : lines.split('\n'));
    const lastInputAt = terminal.lastInput?.at ?? 0;
    terminal.noteInput('assistant');
    if (hidden && strokes.some(submits)) terminal.password.answered();
    const before = surface.shell && { ...surface.shell };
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
    const mayGoOn = () => !wait.interrupted();
    // At once, because "Stop everything" ends the lease in its next step.
    const stopListening = onAbort(
      job.signal,
      () => void (mayGoOn() && surface.type('\x03').catch(() => undefined)),
    );
    try {
      const objection = (line: string) => objectionTo(this.#planning, terminal, line, approved);
      const short = await typeStrokes(terminal, {
        strokes,
        paste,
        hidden,
        lastInputAt,
        mayGoOn,
        objection,
        signal: job.signal,
      });
      terminal.line.endSend();
      passTurn();
      if (short !== undefined) {
        const { headers, text = '' } = await this.#report(undefined);
        throw new Refusal('conflict', `${short}\n\n${text}`, { terminal: headers?.terminal });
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
    const isOver = () => terminal.ended !== undefined || terminal.surface.shell?.running === false;
    for (let waited = 0; terminal.surface.shell && !isOver() && waited < INTERRUPT_MS; waited += 50)
      await pause(50);
    await terminal.ending;
    const { headers, text } = await this.#report({ endedBy: 'interrupted' });
    const why = reasonOf(this.#planning.job.signal).message;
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
    const standing = standingOf(this.#planning, terminal, transcript, superseded ? Infinity : prompts);
    const reading = standing.headers.full_screen
      ? { body: textOf(transcript.screen('top')), headers: { cursor: transcript.output.cursor } }
      : await readOn(terminal, transcript, { mode: 'auto', since });
    const { cursor, ...counts } = reading.headers;
    this.cursor = cursor;
    const lease: Headers =
      terminal.holder === this.#planning.caller || !transcript.isOpen ? {} : { lease: 'ended' };
    return {
      status: terminal.ended?.lost ? 'outcome_unknown' : 'done',
      exitCode: standing.exitCode ?? null,
      headers: { ...standing.headers, ...waitedHeaders(terminal, waited, this.#until), ...lease, ...counts },
      text: reading.body,
    };
  }
}

export const terminalSend = tool(tools.terminal_send, (args, services) => {
  requireWithin('text', args.text, limits.terminalInputBytes, 'Put it on the server with remote_save.');
  refusePlaceholder('text', args.text);
  for (const pattern of [args.until ?? []].flat()) checkPattern(pattern);
  for (const name of args.keys ?? []) keyData(name, false);
  if (args.text === undefined && !args.keys?.length && !args.enter && !args.size)
    throw new Refusal('invalid_arguments', 'Give text, keys, enter or size. To wait, use terminal_read.');
  const deadline = performance.now() + (args.wait_s ?? DEFAULT_WAIT_SECONDS) * 1000;
  let send: Send | undefined;
  // Text that is refused at a password prompt may be a password, so it is recorded only once it is planned.
  return {
    summary: args.terminal,
    target: targetOf(services, args.terminal),
    sudo: false,
    alwaysChanges: true,
    waitSeconds: args.wait_s,
    async prepare(planning) {
      send = new Send(planning, args);
      const plan = await send.plan(deadline);
      const typed = [args.text, ...(args.keys ?? [])].filter(Boolean).join(' ');
      planning.job.update({ summary: planning.jobs.summarise(`${args.terminal}: ${typed}`) });
      return plan;
    },
    async beforeAnswer() {
      await send?.glance();
      return { cursor: send?.cursor };
    },
  };
});
