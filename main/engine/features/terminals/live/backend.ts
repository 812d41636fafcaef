/** What a terminal is made of: a pseudo-terminal of Gatehouse's own, or a tmux or screen window seen from outside. */
import type { TerminalSize } from '../../../../contract/terminals.ts';

/** One moment of a terminal, unmasked. Wrapped rows are joined into their line. */
export interface ScreenState {
  /** The screen without its empty end, after some lines that have scrolled away and that masking needs. */
  lines: string[];
  /** Indexes in `lines`: where the screen starts, where the cursor is, and the first line not yet emitted. */
  top: number;
  cursor: number;
  fresh: number;
  /** The cursor's line up to the cursor. */
  prompt: string;
  /** The first line is so long that its start is missing. */
  clipped: boolean;
  /** A program has the alternate screen, which leaves no history. */
  fullScreen: boolean;
}

/**
 * Takes lines that are final. `typed` ones are a shell's prompt and the command that was typed at it. Of
 * `unfinished` ones, the last is too long to wait for, and goes on in the next call.
 */
export type LineSink = (lines: string[], kind: 'output' | 'typed' | 'unfinished') => void;

/** What a shell that Gatehouse started has said of itself. */
export interface ShellState {
  name: string;
  running: boolean;
  /** Enter was pressed since the last prompt, so a command may be on its way. */
  entered: boolean;
  /** How many commands have started and how many prompts have come, and when the last prompt did. */
  starts: number;
  prompts: number;
  promptAt: number;
  exitCode: number | undefined;
  cwd: string | undefined;
}

export interface TerminalBackend {
  readonly kind: 'shell' | 'session';
  readonly title: string;
  readonly size: TerminalSize;
  /** When it last showed something new, by `performance.now`. */
  readonly changedAt: number;
  readonly shell: ShellState | undefined;
  readonly modes: { applicationKeys: boolean; bracketedPaste: boolean };
  /** Whether a secret can reach it without showing in a process list. */
  readonly takesSecrets: boolean;
  /** Emits lines from the top of the screen on; for a session, from the top of its scrollback. */
  follow(sink: LineSink | undefined): void;
  /** Brings the screen's state up to date. */
  refresh(signal: AbortSignal): Promise<void>;
  screenState(): ScreenState;
  /** Emits the lines above the cursor, or all. Those that scroll away are emitted unasked. */
  commit(all?: boolean): void;
  /** Whether a program reads a line with the echo off. False where that cannot be told. */
  hidesInput(signal: AbortSignal): Promise<boolean>;
  type(data: string): Promise<void>;
  resize(size: TerminalSize): void;
  close(): void;
}

export interface TerminalEnd {
  exitCode: number | null;
  message: string;
  /** Nobody can say what became of its programs. */
  lost: boolean;
}

export interface BackendEvents {
  changed(): void;
  /** Somebody typed in a session from a client that is not Gatehouse. */
  typedElsewhere(): void;
  ended(end: TerminalEnd): void;
}

/** Reads `stty -a`. Line editors turn the echo off too, but they also leave line mode. */
export const hidesLine = (settings: string) =>
  /(^|\s)-echo\s/.test(settings) && /(^|\s)icanon\s/.test(settings);
