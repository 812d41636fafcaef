/** What a send tells the assistant: while it waits, when the wait has ended, and when it was stopped. */
import type { Headers } from '../../../contract/refusal.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { reasonOf } from '../../platform/async/signals.ts';
import { readWithOpenLines, stateOf, textOf, waitedHeaders, type TerminalContext } from './access.ts';
import type { Terminal } from './live/terminal.ts';
import type { Transcript } from './live/transcript.ts';
import { waitForChange, type Waited } from './live/waiting.ts';

const INTERRUPT_MS = 5000;

interface Typed {
  terminal: Terminal;
  transcript: Transcript;
  /** About the input. */
  note: string | undefined;
  until: string[];
  /** The transcript's cursor, and the number of the shell's prompts, before the input. */
  since: number;
  prompts: number;
}

export class SendReport {
  readonly #context: TerminalContext;
  readonly #typed: Typed;
  /** The cursor that goes with the text last reported. */
  cursor: number | undefined;

  constructor(context: TerminalContext, typed: Typed) {
    this.#context = context;
    this.#typed = typed;
  }

  /** For a call that returns before the wait has ended. */
  async progress(): Promise<void> {
    const { job } = this.#context;
    if (job.ended.aborted) return;
    const { headers, text = '' } = await this.outcome(undefined);
    if (job.record.endedAt !== null) return;
    job.text = text;
    job.update({ headers: { ...headers } });
  }

  async stopped(): Promise<Outcome> {
    const { terminal } = this.#typed;
    const isOver = () => terminal.ended !== undefined || terminal.backend.shell?.running === false;
    const deadline = performance.now() + INTERRUPT_MS;
    while (terminal.backend.shell && !isOver() && performance.now() < deadline)
      await waitForChange(terminal.nextChange, deadline);
    await terminal.ending;
    const { headers, text } = await this.outcome({ endedBy: 'interrupted' });
    const why = reasonOf(this.#context.job.signal).message;
    const note = isOver()
      ? `${why} The command has ended.`
      : `${why} Ctrl+C was pressed, but the command may still run.`;
    return { status: isOver() ? 'cancelled' : 'outcome_unknown', headers: { ...headers, note }, text };
  }

  async outcome(waited: Waited | undefined): Promise<Outcome> {
    const { terminal, transcript, note, until, since, prompts } = this.#typed;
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
    const headers: Headers = {
      ...state.headers,
      ...waitedHeaders(terminal, waited, until),
      ...lease,
      ...counts,
    };
    if (note) headers.note = [headers.note, note].filter(Boolean).join(' ');
    return {
      status: terminal.ended?.lost ? 'outcome_unknown' : 'done',
      exitCode: state.exitCode ?? null,
      headers,
      text: reading.body,
    };
  }
}
