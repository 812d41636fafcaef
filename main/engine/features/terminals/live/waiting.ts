/** Waits for what an input causes, and says what ended the wait. */
import { pause, whenAborted } from '../../../platform/async/signals.ts';
import { Pattern, SEARCH_OVERLAP } from '../../../platform/output/read/pattern.ts';
import { pacer } from '../../../platform/output/read/reading.ts';
import type { ScreenState, ShellState } from './backend.ts';
import type { Terminal } from './terminal.ts';
import type { Transcript } from './transcript.ts';

/** Silence at what looks like a prompt, and silence with no sign of one. */
const PROMPT_QUIET_MS = 400;
const NO_PROMPT_QUIET_MS = 2500;
/** After a command's end: for the prompt to be drawn, and for a line that was typed ahead to start. */
const PROMPT_DRAW_MS = 25;
const TYPED_AHEAD_MS = 400;
const SLOW_PROMPT_MS = 5000;
/** A prompt that has not appeared by then may be an empty one. */
const UNSEEN_PROMPT_MS = 2000;

export type EndedBy = 'command_end' | 'until' | 'quiet' | 'password_prompt' | 'closed' | 'interrupted';

export interface Wait {
  until: string[];
  quietMs: number | undefined;
  /** The shell as it was before the input. */
  before: ShellState | undefined;
  /** How many lines were submitted. */
  submitted: number;
  /** The end of the command does not end the wait for a pattern. */
  outlastsCommand: boolean;
  /** A password prompt that already awaits the owner does not end the wait. */
  awaitsOwner?: boolean;
  /** Where in the answer matching starts. */
  from?: number;
  interrupted: () => boolean;
}

export interface Waited {
  endedBy: EndedBy;
  matched?: string;
}

async function firstMatch(patterns: Pattern[], text: string): Promise<string | undefined> {
  const yieldIfBusy = pacer();
  for (const pattern of patterns) {
    for (let at = 0; at < text.length;) {
      const part = text.slice(at, at + pattern.chunkSize);
      const whole = at + part.length === text.length ? part.length : part.lastIndexOf('\n') + 1;
      if (pattern.matchesAnyLine(whole > 0 ? part.slice(0, whole) : part)) return pattern.source;
      at += whole > 0 ? whole : part.length - SEARCH_OVERLAP;
      await yieldIfBusy();
    }
  }
  return undefined;
}

/** Waits for a terminal's `nextChange`, at most until the deadline, which is by `performance.now`. */
export function waitForChange(change: AbortSignal, deadline: number, signal?: AbortSignal): Promise<void> {
  const either = signal ? AbortSignal.any([change, signal]) : change;
  if (deadline === Infinity) return whenAborted(either);
  return pause(Math.max(0, Math.ceil(deadline - performance.now())) + 1, either);
}

/** When the command counts as ended, if the terminal shows nothing more. */
function commandEndsAt({ backend }: Terminal, { before, submitted }: Wait): number {
  const { shell, changedAt } = backend;
  if (!shell || !before || shell.running || shell.prompts === before.prompts) return Infinity;
  const showsPrompt = backend.screenState().prompt !== '';
  const moreMayStart = submitted > (before.running ? 0 : shell.prompts - before.prompts);
  // A line that was typed ahead starts only once the prompt is drawn, which a slow one puts off.
  if (moreMayStart)
    return Math.min(shell.promptAt + SLOW_PROMPT_MS, showsPrompt ? changedAt + TYPED_AHEAD_MS : Infinity);
  if (!showsPrompt) return shell.promptAt + UNSEEN_PROMPT_MS;
  // Line editors turn bracketed paste on when they are ready to read.
  const drawnAt = backend.modes.bracketedPaste ? changedAt + PROMPT_DRAW_MS : Infinity;
  return Math.min(shell.promptAt + TYPED_AHEAD_MS, drawnAt);
}

/** How much silence means that the program waits for input. */
function quietMsFor({ backend }: Terminal, wait: Wait, screenState: ScreenState, answered: boolean): number {
  const { shell } = backend;
  if (wait.quietMs !== undefined) return wait.quietMs;
  const started =
    shell !== undefined &&
    shell.starts + shell.prompts !== (wait.before?.starts ?? 0) + (wait.before?.prompts ?? 0);
  // A shell that starts nothing for a submitted line wants the rest of it, so no pattern will come.
  const incomplete = shell?.running === false && !started && wait.submitted > 0;
  if (wait.until.length > 0) return incomplete ? NO_PROMPT_QUIET_MS : Infinity;
  const asks = screenState.fullScreen || screenState.prompt.trim() !== '' || backend.modes.applicationKeys;
  if (asks && answered)
    return shell?.running === false && wait.submitted > 0 ? 2 * PROMPT_QUIET_MS : PROMPT_QUIET_MS;
  return started && shell.running ? Infinity : NO_PROMPT_QUIET_MS;
}

/** Undefined when the signal aborts first. */
export async function waitFor(
  terminal: Terminal,
  transcript: Transcript,
  wait: Wait,
  signal: AbortSignal,
): Promise<Waited | undefined> {
  const { backend } = terminal;
  const patterns = wait.until.map((source) => new Pattern(source));
  const began = performance.now();
  let position = wait.from ?? 0;
  let seen: { at: number; screenState: ScreenState; answered: boolean } | undefined;
  for (;;) {
    const checkedAt = performance.now();
    if (transcript.isOpen) await backend.refresh(AbortSignal.timeout(20_000));
    const { nextChange } = terminal;
    const endsAt = commandEndsAt(terminal, wait);
    const ended = endsAt <= checkedAt;
    const { changedAt, shell } = backend;
    const isOpen = transcript.isOpen;
    if (seen?.at !== changedAt || ended || !isOpen) {
      const screenState = backend.screenState();
      const { text, next } = transcript.answerFrom(position);
      // At a shell's prompt, the lines that are not final are the command being typed.
      const typing = shell?.running === false && wait.submitted > 0 && shell.prompts === wait.before?.prompts;
      const open = isOpen
        ? transcript.openAnswer(screenState, shell?.running !== false || ended || typing)
        : [];
      seen = {
        at: changedAt,
        screenState,
        answered: wait.submitted === 0 ? changedAt > began : open.length > 0,
      };
      position = next;
      const matched = await firstMatch(patterns, text + (typing ? '' : open.join('\n')));
      if (matched !== undefined) return { endedBy: 'until', matched };
    }
    if (!isOpen) return { endedBy: 'closed' };
    if (wait.interrupted()) return { endedBy: 'interrupted' };
    if (ended && !wait.outlastsCommand) return { endedBy: 'command_end' };

    const silentSince = Math.max(changedAt, began);
    const quietAt = silentSince + quietMsFor(terminal, wait, seen.screenState, seen.answered);
    const passwordCheckAt = silentSince + PROMPT_QUIET_MS;
    const quiet = quietAt <= checkedAt;
    if (quiet || passwordCheckAt <= checkedAt) {
      await terminal.reviewPassword();
      const asked = terminal.holder && (await terminal.password.prompt()) !== undefined;
      if (backend.changedAt === changedAt) {
        if (asked && !wait.awaitsOwner) return { endedBy: 'password_prompt' };
        if (quiet && !asked) return { endedBy: 'quiet' };
      }
    }
    if (signal.aborted) return undefined;
    // A session is captured at this pace. A shell reports its changes, and this only batches a flood of them.
    const [least, most] = backend.kind === 'session' ? [100, 1000] : [5, 100];
    await pause(Math.min(most, least + (performance.now() - began) / 20), signal);
    const deadline = Math.min(...[endsAt, quietAt, passwordCheckAt].filter((at) => at > checkedAt));
    if (backend.kind === 'shell') await waitForChange(nextChange, deadline, signal);
  }
}
