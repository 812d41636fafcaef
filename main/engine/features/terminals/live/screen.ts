/** A terminal's screen as a person would see it, and the lines that it leaves behind. */
import serialize from '@xterm/addon-serialize';
import unicode from '@xterm/addon-unicode11';
import headless, { type IBuffer, type IMarker, type Terminal } from '@xterm/headless';
import { limits } from '../../../../contract/limits.ts';
import type { TerminalSize } from '../../../../contract/terminals.ts';
import { reachesEdge } from './masking.ts';
import { trackModes } from './modes.ts';
import type { ScreenState, LineSink } from './backend.ts';

/** Parsed at a time. It cannot scroll a line out of the scrollback before that line is emitted. */
const SLICE = 2048;
/** How far up the start of a line, or of a private key, is sought. */
const CONTEXT_ROWS = 200;
const ALTERNATE_SCREEN = new Set<unknown>([47, 1047, 1049]);

const continues = (buffer: IBuffer, row: number) => buffer.getLine(row)?.isWrapped ?? false;
const textAt = (buffer: IBuffer, row: number) => buffer.getLine(row)?.translateToString(true) ?? '';

function linesOf(buffer: IBuffer, from: number, to: number): string[] {
  const lines: string[] = [];
  let line = '';
  for (let row = from; row < to; row++) {
    line += textAt(buffer, row);
    if (row + 1 < to && continues(buffer, row + 1)) continue;
    lines.push(continues(buffer, row + 1) && textAt(buffer, row + 1).trim() ? line : line.trimEnd());
    line = '';
  }
  return lines;
}

function lineStart(buffer: IBuffer, row: number): number {
  let start = row;
  while (start > 0 && row - start < CONTEXT_ROWS && continues(buffer, start)) start--;
  return start;
}

function contentEnd(buffer: IBuffer, from: number): number {
  let end = buffer.length;
  while (end > from && textAt(buffer, end - 1).trim() === '') end--;
  return end;
}

export class Screen {
  readonly xterm: Terminal;
  readonly #serializer = new serialize.SerializeAddon();
  readonly #modes: () => string;
  #sink: LineSink | undefined;
  /** On the last row that is done with. It lies in the scrollback, where clearing the screen spares it. */
  #done: IMarker | undefined;
  /** The rows after that one, as they were emitted. A program may yet rewrite them. */
  #emitted: string[] = [];

  constructor(size: TerminalSize) {
    this.xterm = new headless.Terminal({
      ...size,
      scrollback: limits.terminalScrollback,
      allowProposedApi: true,
      logLevel: 'off',
    });
    this.xterm.loadAddon(this.#serializer);
    this.xterm.loadAddon(new unicode.Unicode11Addon());
    this.xterm.unicode.activeVersion = '11';
    this.#modes = trackModes(this.xterm);

    // Each of these runs before the terminal acts on the code, and leaves the acting to it.
    const { parser } = this.xterm;
    parser.registerCsiHandler({ final: 'J' }, ([mode]) => {
      const { cursorX, cursorY } = this.xterm.buffer.active;
      if (mode === 2 || (!mode && cursorX === 0 && cursorY === 0)) this.#beforeErasing();
      else if (mode === 3) this.#emitScrolled();
      return false;
    });
    parser.registerEscHandler({ final: 'c' }, () => {
      this.#beforeErasing();
      this.#done?.dispose();
      return false;
    });
    parser.registerCsiHandler({ prefix: '?', final: 'h' }, (modes) => {
      if (!modes.some((mode) => ALTERNATE_SCREEN.has(mode))) return false;
      this.settle();
      // It may be shared before the program ends, and no row can be marked until then.
      if (!this.#sink) this.follow(undefined);
      return false;
    });
  }

  get size(): TerminalSize {
    return { cols: this.xterm.cols, rows: this.xterm.rows };
  }

  get #isFullScreen(): boolean {
    return this.xterm.buffer.active.type === 'alternate';
  }

  get #open(): number {
    return this.#done && !this.#done.isDisposed ? this.#done.line + 1 : 0;
  }

  /** `parsed` gets the text in parts, each as soon as the screen shows it. */
  write(text: string, parsed: (part: string) => void): void {
    for (let at = 0; at < text.length; at += SLICE) {
      const part = text.slice(at, at + SLICE);
      this.xterm.write(part, () => {
        this.#emitScrolled();
        parsed(part);
      });
    }
  }

  snapshot(): string {
    return this.#serializer.serialize() + this.#modes();
  }

  follow(sink: LineSink | undefined): void {
    this.#sink = sink;
    this.#emitted = [];
    const { normal } = this.xterm.buffer;
    if (!this.#isFullScreen) {
      this.#finishBefore(lineStart(normal, normal.baseY));
      return;
    }
    // What the alternate screen covers counts as emitted.
    for (let row = this.#open; row < normal.length; row++) this.#emitted.push(textAt(normal, row));
  }

  resize({ cols, rows }: TerminalSize): void {
    this.settle();
    this.xterm.resize(cols, rows);
    // The same lines now lie on other rows.
    const { normal } = this.xterm.buffer;
    const cursor = lineStart(normal, normal.baseY + normal.cursorY);
    if (!this.#isFullScreen) this.#finishBefore(Math.min(cursor, lineStart(normal, normal.baseY)));
    this.#emitted = [];
    for (let row = this.#open; row < cursor; row++) this.#emitted.push(textAt(normal, row));
  }

  commit(all = false): void {
    if (this.#isFullScreen) return;
    const { normal } = this.xterm.buffer;
    const cursor = normal.baseY + normal.cursorY;
    this.#emit(all ? contentEnd(normal, this.#open) : this.#safeCut(cursor), false);
  }

  /** Commits at a point where no line above the cursor can be waiting for its rest. */
  settle(typed = false): void {
    const { normal } = this.xterm.buffer;
    if (!this.#isFullScreen) this.#emit(lineStart(normal, normal.baseY + normal.cursorY), typed);
  }

  screenState(): ScreenState {
    const buffer = this.xterm.buffer.active;
    const row = buffer.baseY + buffer.cursorY;
    const top = lineStart(buffer, buffer.baseY);
    const cursor = lineStart(buffer, row);
    const fresh = this.#isFullScreen || !this.#sink ? top : Math.min(this.#firstFresh(), cursor);
    const from = lineStart(buffer, Math.max(0, Math.min(top, fresh) - CONTEXT_ROWS));
    const indexOf = (sought: number) => {
      let index = 0;
      for (let at = from + 1; at <= sought; at++) if (!continues(buffer, at)) index++;
      return index;
    };
    let prompt = '';
    for (let at = cursor; at < row; at++) prompt += textAt(buffer, at);
    return {
      lines: linesOf(buffer, from, contentEnd(buffer, row + 1)),
      top: indexOf(top),
      cursor: indexOf(cursor),
      fresh: indexOf(fresh),
      prompt: prompt + (buffer.getLine(row)?.translateToString(false, 0, buffer.cursorX) ?? ''),
      clipped: continues(buffer, from),
      fullScreen: this.#isFullScreen,
    };
  }

  #beforeErasing(): void {
    if (this.#isFullScreen || !this.#sink) return;
    this.commit(true);
    this.#finishBefore(this.xterm.buffer.normal.baseY);
    this.#emitted = [];
  }

  #emitScrolled(): void {
    if (!this.#sink || this.#isFullScreen) return;
    const cut = this.#safeCut(this.xterm.buffer.normal.baseY);
    const open = this.#open;
    if (cut <= open) return;
    this.#emit(cut, false);
    this.#emitted.splice(0, cut - open);
    this.#finishBefore(cut);
  }

  /** The nearest row at or above this one before which no secret can be cut in two. */
  #safeCut(row: number): number {
    const { normal } = this.xterm.buffer;
    for (let cut = row; row - cut < CONTEXT_ROWS; cut--) {
      const above = textAt(normal, cut - 1).trimEnd();
      if (cut === 0 || !(continues(normal, cut) || reachesEdge(above, this.xterm.cols))) return cut;
    }
    return row;
  }

  /** The first row that was not emitted, or has been rewritten since. */
  #firstFresh(): number {
    const { normal } = this.xterm.buffer;
    const open = this.#open;
    const same = this.#emitted.findIndex((text, index) => text !== textAt(normal, open + index));
    return same < 0 ? open + this.#emitted.length : Math.max(open, lineStart(normal, open + same));
  }

  #emit(end: number, typed: boolean): void {
    const { normal } = this.xterm.buffer;
    const from = this.#firstFresh();
    if (!this.#sink || from >= end) return;
    this.#emitted.length = from - this.#open;
    for (let row = from; row < end; row++) this.#emitted.push(textAt(normal, row));
    const unfinished = end < contentEnd(normal, end) && continues(normal, end);
    this.#sink(linesOf(normal, from, end), unfinished ? 'unfinished' : typed ? 'typed' : 'output');
  }

  #finishBefore(row: number): void {
    const { baseY, cursorY } = this.xterm.buffer.normal;
    this.#done?.dispose();
    this.#done = row > 0 ? this.xterm.registerMarker(row - 1 - baseY - cursorY) : undefined;
  }
}
