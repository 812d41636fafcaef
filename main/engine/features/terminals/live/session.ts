/** A tmux or screen window as a terminal. It is captured when somebody reads it, and only then. */
import { Refusal } from '../../../../contract/refusal.ts';
import { KeyedMutex } from '../../../platform/async/keyed-mutex.ts';
import type { Host } from '../../../platform/hosts/host.ts';
import { captureOn, query, type Captured } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { reachesEdge } from './masking.ts';
import { GONE, withScreenLock, type Capture, type Pane } from './multiplexers.ts';
import {
  hidesLine,
  type ScreenState,
  type LineSink,
  type TerminalBackend,
  type BackendEvents,
} from './backend.ts';

const CONTEXT_LINES = 200;
const ANSWER_MS = 20_000;

/** How many of the first lines of `now` were in `before`, whose own first lines may have left the scrollback. */
export function overlap(before: string[], now: string[], rewritable: number): number {
  let best = 0;
  for (let gone = 0; before.length - gone > best; gone++) {
    let same = 0;
    while (gone + same < before.length && before[gone + same] === now[same]) same++;
    if (gone + same >= before.length - rewritable) best = Math.max(best, same);
  }
  return best;
}

export class Session implements TerminalBackend {
  readonly kind = 'session';
  readonly shell = undefined;
  readonly title: string;
  readonly takesSecrets: boolean;
  changedAt = performance.now();
  readonly #host: Host;
  readonly #pane: Pane;
  readonly #events: BackendEvents;
  readonly #captureLock = new KeyedMutex();
  #capture: Capture | undefined;
  #sink: LineSink | undefined;
  /** The lines of the last capture that were emitted. */
  #emitted: string[] = [];
  #activity: number | undefined;

  constructor(host: Host, pane: Pane, events: BackendEvents) {
    this.#host = host;
    this.#pane = pane;
    this.#events = events;
    this.title = `${pane.view.session}: ${pane.view.title}`;
    this.takesSecrets = pane.takesSecrets;
  }

  get size() {
    return this.#capture?.size ?? { cols: 80, rows: 24 };
  }

  get modes() {
    return { applicationKeys: this.#capture?.applicationKeys ?? false, bracketedPaste: false };
  }

  follow(sink: LineSink | undefined): void {
    this.#sink = sink;
  }

  refresh(signal: AbortSignal): Promise<void> {
    return this.#captureLock.run('capture', signal, async () => {
      const answer = await this.#withProgramLock(signal, () =>
        query(this.#host, { signal }, this.#pane.captureScript),
      );
      if (!this.#succeeded(answer)) return;
      const [last, now] = [this.#capture, this.#pane.parse(answer.stdout)];
      this.#capture = now;
      if (now.activity > (this.#activity ?? Infinity)) this.#events.typedElsewhere();
      this.#activity = Math.max(this.#activity ?? 0, now.activity);
      if (last?.cursor === now.cursor && last.lines.join('\n') === now.lines.join('\n')) return;
      this.changedAt = performance.now();
      this.#emitted = now.lines.slice(0, overlap(this.#emitted, now.lines, now.size.rows));
      this.#emit(now.top);
      this.#events.changed();
    });
  }

  screenState(): ScreenState {
    const { lines = [''], top = 0, cursor = 0, spaced = false, fullScreen = false } = this.#capture ?? {};
    const fresh = fullScreen ? top : Math.min(this.#emitted.length, cursor);
    const from = Math.max(0, Math.min(top, fresh) - CONTEXT_LINES);
    return {
      lines: lines.slice(from, Math.max(cursor, lines.findLastIndex(Boolean)) + 1),
      top: top - from,
      cursor: cursor - from,
      fresh: fresh - from,
      prompt: (lines[cursor] ?? '') + (spaced ? ' ' : ''),
      clipped: false,
      fullScreen,
    };
  }

  commit(all = false): void {
    if (!this.#capture || this.#capture.fullScreen) return;
    this.#emit(all ? this.#capture.lines.findLastIndex(Boolean) + 1 : this.#capture.cursor, all);
  }

  async hidesInput(signal: AbortSignal): Promise<boolean> {
    const tty = this.#capture?.tty;
    if (tty === undefined) return false;
    return hidesLine((await query(this.#host, { signal }, `stty -a <${quote(tty)}`)).stdout.toString());
  }

  async type(data: string): Promise<void> {
    const signal = AbortSignal.timeout(ANSWER_MS);
    const text = this.#pane.typeScript(Buffer.from(data));
    this.#succeeded(await this.#withProgramLock(signal, () => captureOn(this.#host, { signal }, { text })));
  }

  resize(): void {
    throw new Refusal('invalid_arguments', "A tmux or screen window keeps the owner's size.");
  }

  close(): void {
    // The window is the owner's, and lives on.
  }

  #withProgramLock(signal: AbortSignal, script: () => Promise<Captured>): Promise<Captured> {
    return this.#pane.view.program === 'screen' ? withScreenLock(this.#host, signal, script) : script();
  }

  #succeeded({ code, stderr }: Captured): boolean {
    if (code === GONE) this.#events.ended({ exitCode: null, message: 'The window has closed.', lost: false });
    else if (code !== 0) throw new Refusal('ssh_failed', `${this.#pane.view.program} failed: ${stderr}`);
    return code === 0;
  }

  #emit(before: number, isLast = false): void {
    const lines = this.#capture?.lines ?? [];
    let end = before;
    while (!isLast && end > 0 && reachesEdge(lines[end - 1] ?? '', this.size.cols)) end--;
    if (!this.#sink || end <= this.#emitted.length) return;
    this.#sink(lines.slice(this.#emitted.length, end), 'output');
    this.#emitted = lines.slice(0, end);
  }
}
