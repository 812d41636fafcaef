/** Types the assistant's input, a line at a time where a line must be seen before it is submitted. */
import { pause } from '../../../platform/async/signals.ts';
import type { Terminal } from './terminal.ts';
import { submits, type Stroke } from './typed-line.ts';
import { waitForChange } from './waiting.ts';

const ARRIVAL_MS = 3000;
const REDRAW_MS = 250;
/** A tmux or screen window reports no changes, so it is captured again and again. */
const CAPTURE_MS = 50;
/** Escape would join the next key, and an interrupt throws away the input that waits behind it. */
const NEEDS_A_GAP = new Set(['\x1b', '\x03', '\x1a', '\x1c']);
const GAP_MS = 60;

export interface Typing {
  strokes: Stroke[];
  /** Text goes in as a paste, so that its line ends and tabs are not acted on. */
  paste: boolean;
  /** No echo is to be expected. */
  hidden: boolean;
  /** When the terminal was last typed in, by `performance.now`. */
  lastInputAt: number;
  mayContinue: () => boolean;
  /** Why a line, as the screen shows it, must not be submitted. */
  refusalFor: (line: string) => string | undefined;
  signal: AbortSignal;
}

const withoutSpaces = (text: string) => text.replace(/\s+/g, '');

function screenText({ backend }: Terminal): string {
  const { lines, top } = backend.screenState();
  return withoutSpaces(lines.slice(top).join(''));
}

async function appearsOnScreen(terminal: Terminal, text: string, before: string, signal: AbortSignal) {
  // GNU screen gives back only Latin-1.
  const ending = /[!-~]{0,40}$/.exec(withoutSpaces(text).slice(-40))?.[0] ?? '';
  const count = (screen: string) => screen.split(ending).length;
  for (const began = performance.now(); performance.now() - began < ARRIVAL_MS;) {
    await terminal.backend.refresh(signal);
    const now = screenText(terminal);
    const atCursor = withoutSpaces(terminal.backend.screenState().prompt).includes(ending);
    if (now !== before && (atCursor || count(now) > count(before))) return true;
    await pause(CAPTURE_MS, signal);
  }
  return false;
}

/** The cursor's line, once the program has stopped redrawing it. */
async function lineAfterRedraw(terminal: Terminal, typedAt: number, signal: AbortSignal): Promise<string> {
  const { backend } = terminal;
  const latest = performance.now() + ARRIVAL_MS;
  for (;;) {
    const checkedAt = performance.now();
    await backend.refresh(signal);
    const quietAt = backend.changedAt > typedAt ? backend.changedAt + REDRAW_MS : typedAt + 4 * REDRAW_MS;
    const deadline = Math.min(latest, quietAt);
    if (deadline <= checkedAt) break;
    if (backend.kind === 'session') await pause(CAPTURE_MS, signal);
    else await waitForChange(terminal.nextChange, deadline, signal);
    signal.throwIfAborted();
  }
  const { lines, cursor } = backend.screenState();
  return lines[cursor] ?? '';
}

/** Returns why it stopped short, if it did. */
export async function typeStrokes(terminal: Terminal, typing: Typing): Promise<string | undefined> {
  const { backend, line } = terminal;
  const { strokes, signal } = typing;
  const checksArrival = backend.kind === 'session' && !typing.hidden;
  let unsent: Stroke[] = [];
  let lineText = '';
  let before = screenText(terminal);
  let typedAt = typing.lastInputAt;

  async function flush(): Promise<boolean> {
    if (signal.aborted || !typing.mayContinue()) {
      // It has followed strokes that will never arrive.
      line.forget();
      return false;
    }
    const data = unsent.map(({ data, isKey }) =>
      typing.paste && !isKey ? `\x1b[200~${data}\x1b[201~` : data,
    );
    unsent = [];
    if (data.length === 0) return true;
    await backend.type(data.join(''));
    typedAt = performance.now();
    return true;
  }
  const cutShort = 'The lease ended, or the call was cancelled, before all of it was typed.';

  for (const [index, stroke] of strokes.entries()) {
    if (submits(stroke)) {
      const mustSee = !line.isKnown;
      const mustArrive = checksArrival && withoutSpaces(lineText) !== '';
      if ((mustSee || mustArrive) && !(await flush())) return cutShort;
      if (mustArrive && !(await appearsOnScreen(terminal, lineText, before, signal)))
        return 'The text did not appear in the window, so Enter was not pressed. Read the screen; if all is well, send the key enter.';
      const refusalFor = mustSee
        ? typing.refusalFor(await lineAfterRedraw(terminal, typedAt, signal))
        : undefined;
      if (refusalFor !== undefined) return refusalFor;
      before = screenText(terminal);
    }
    lineText = stroke.isKey ? '' : lineText + stroke.data;
    line.add(stroke);
    unsent.push(stroke);
    if (stroke.isKey && NEEDS_A_GAP.has(stroke.data) && index < strokes.length - 1) {
      if (!(await flush())) return cutShort;
      await pause(GAP_MS, signal);
    }
  }
  return (await flush()) ? undefined : cutShort;
}
