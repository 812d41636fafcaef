/**
 * All of a terminal that the assistant may read. It is the output of a job, which gives it pages, cursors and
 * search, and a place in the history that outlives a restart. Terminal t12 is job j12.
 */
import type { Job } from '../../../core/jobs/job.ts';
import type { Masker } from '../../../core/jobs/masker.ts';
import { maskText, type JobOutput, type Recall } from '../../../platform/output/index.ts';
import { formsOf, type Form } from '../../../platform/output/mask/known.ts';
import { exceptEndOf } from '../../../platform/output/mask/learned.ts';
import { StreamMasker } from '../../../platform/output/mask/stream.ts';
import { Echo } from './echo.ts';
import { maskScreen, rejoin } from './masking.ts';
import type { ScreenState, LineSink, TerminalBackend } from './backend.ts';

export const TRANSCRIPT_TOOL = 'terminal';
export const jobOfName = (name: string) => name.trim().replace(/^t/i, 'j');

const ANSWER_CHARACTERS = 1024 * 1024;

interface Masking {
  masker: Masker;
  serverId: string;
  /** Takes the echo of a password that the owner types out of a line. */
  hide: (line: string) => string;
}

export class Transcript {
  readonly job: Job;
  readonly name: string;
  readonly output: JobOutput;
  /** The calls that opened it or attached to it. Their tasks list it as still open. */
  readonly openingJobs = new Set<string>();
  /** Where the assistant's last input begins. */
  inputCursor = 0;
  readonly #backend: TerminalBackend;
  readonly #masking: Masking;
  /** Made anew for each input. */
  #recall: Recall;
  readonly #forms: Form[] = [];
  readonly #stream = new StreamMasker(this.#forms, {
    find: (...search) => this.#recall.find(...search),
    learn: (...found) => this.#recall.learn?.(...found),
  });
  #secretsKnown = 0;
  #echo = new Echo(undefined, []);
  /** The end of the final lines since the last input, without its echo, and how much came before that end. */
  #answer = '';
  #answerStart = 0;
  #screenAtInput: string[] = [];

  constructor(job: Job, backend: TerminalBackend, masking: Masking) {
    this.job = job;
    this.name = job.id.replace('j', 't');
    this.output = job.openOutput('');
    this.#backend = backend;
    this.#masking = masking;
    this.#recall = masking.masker.recall(masking.serverId);
    // A private key may have begun above the screen.
    const { lines, top } = backend.screenState();
    this.#mask(lines.slice(0, top));
    backend.follow((final, kind) => this.#add(final, kind));
  }

  get isOpen(): boolean {
    return !this.job.ended.aborted;
  }

  /** Marks the start of an input, whose lines will be echoed. */
  expect(typed: string[]): void {
    this.#backend.commit();
    const screenState = this.#backend.screenState();
    const lines = this.#masked(screenState);
    const { masker, serverId } = this.#masking;
    this.#recall = masker.recall(serverId, screenState.prompt + typed.join('\n'));
    const mask = (text: string) => maskText(text, masker.known, exceptEndOf(text, this.#recall));
    this.inputCursor = this.output.cursor;
    this.#answerStart += this.#answer.length;
    this.#answer = '';
    this.#screenAtInput = screenState.fullScreen ? lines : [];
    this.#echo = new Echo(mask(screenState.prompt), typed.map(mask));
  }

  /** The answer's final lines from a position on, and the position after them. */
  answerFrom(position: number): { text: string; next: number } {
    const text = this.#answer.slice(Math.max(0, position - this.#answerStart));
    return { text, next: this.#answerStart + this.#answer.length };
  }

  /** The answer's lines that may still change. */
  openAnswer(screenState: ScreenState, withCursorLine: boolean): string[] {
    const echo = this.#echo.copy();
    return this.#masked(screenState).flatMap((line, index) => {
      const atCursor = index === screenState.cursor;
      if (index < screenState.fresh || (atCursor && !withCursorLine)) return [];
      if (screenState.fullScreen && line === this.#screenAtInput[index]) return [];
      const rest = echo.strip(line, atCursor);
      if (rest === undefined) return [];
      // A pattern for a prompt may or may not have the space after it.
      return atCursor && screenState.prompt.endsWith(' ') ? [rest, `${rest} `] : [rest];
    });
  }

  /** The masked screen, or only those of its lines that are not in the output yet. */
  screen(part: 'top' | 'fresh'): string[] {
    if (!this.isOpen) return [];
    const screenState = this.#backend.screenState();
    const lines = this.#masked(screenState).slice(screenState[part]);
    return lines.slice(0, lines.findLastIndex(Boolean) + 1);
  }

  /** Takes the last lines, and no more after them. */
  seal(): void {
    this.#backend.commit(true);
    if (this.#backend.screenState().fullScreen) this.#add(this.screen('top'), 'output');
    this.#backend.follow(undefined);
  }

  #masked(screenState: ScreenState): string[] {
    const { masker, hide } = this.#masking;
    const lines = screenState.lines.map(hide);
    return maskScreen({ ...screenState, lines }, this.#backend.size, masker.known, this.#recall);
  }

  #mask(lines: string[], ending = '\n'): string {
    const { known } = this.#masking.masker;
    if (known.length > this.#secretsKnown) this.#forms.push(...formsOf(known.slice(this.#secretsKnown)));
    this.#secretsKnown = known.length;
    const joined = rejoin(lines.map(this.#masking.hide), this.#backend.size.cols, known, this.#recall);
    return this.#stream.push(joined.join('\n') + ending);
  }

  #add(lines: string[], kind: Parameters<LineSink>[1]): void {
    const text = this.#mask(lines, kind === 'unfinished' ? '' : '\n');
    if (text === '') return;
    this.output.write('stdout', Buffer.from(text));
    if (kind === 'typed') {
      this.#echo = new Echo(undefined, []);
      return;
    }
    const answer = text
      .replace(/\n$/, '')
      .split('\n')
      .flatMap((line) => this.#echo.strip(line) ?? []);
    if (answer.length > 0) this.#answer += `${answer.join('\n')}\n`;
    if (this.#answer.length < 2 * ANSWER_CHARACTERS) return;
    this.#answerStart += this.#answer.length - ANSWER_CHARACTERS;
    this.#answer = this.#answer.slice(-ANSWER_CHARACTERS);
  }
}
