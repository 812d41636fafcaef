import type { Size } from '../transport/transport.ts';

export interface PtyRequest {
  size: Size;
  /** A program and its arguments, none with a quote, backslash, `!` or line break. Default: the login shell. */
  run?: string[];
  /** Only this computer takes these, and any characters in `run`. */
  local?: { cwd: string | undefined; env: Record<string, string> } | undefined;
  output: (chunk: Buffer) => void;
  /** Called once, after the last output. `lost` is for a connection that ended without an exit status. */
  ended: (end: { code: number | null; signal: string | null; lost: boolean }) => void;
}

/** A program on a pseudo-terminal, with TERM set to xterm-256color. */
export interface Pty {
  write(data: string | Buffer): void;
  resize(size: Size): void;
  /** Holds the program back, once the buffers in between are full. */
  pause(): void;
  resume(): void;
  /** Hangs up. */
  close(): void;
}
