import { setImmediate } from 'node:timers/promises';
import { counted } from '../../../../contract/words.ts';
import type { Stream } from '../spool/piece.ts';
import type { Spool } from '../spool/spool.ts';

export type OutputMode = 'auto' | 'full' | 'preview' | 'summary' | 'minimal' | 'raw';

export interface ReadRequest {
  mode: OutputMode;
  since?: number;
  /** "120-180", "120-", "120", or "-50" for the last 50. */
  lines?: string;
  pattern?: string;
  context?: number;
}

export interface ReadResult {
  body: string;
  cursor: number;
  /** Counts and fixed words, never text from the server. */
  headers: Record<string, string | number>;
}

/** The part of a job's output that a request is about. */
export interface OutputRange {
  job: string;
  spool: Spool;
  from: number;
  to: number;
}

export const AUTO_CHARACTERS = 16_000;
export const PAGE_CHARACTERS = 40_000;

/** The call to make, with arguments that can be copied as they stand. */
export function jobReadCall(job: string, args: Record<string, string | number | undefined>): string {
  return `job_read ${JSON.stringify({ job, ...args })}`;
}

/** `text`, ready for another line to follow. */
function terminated(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

export function withNote(body: string, note: string): string {
  return `${terminated(body)}[${note}]\n`;
}

export function droppedNote(characters: number): string {
  return `${counted(characters, 'character')} in the middle did not fit the spool and cannot be read`;
}

export function joinStreams({ stdout, stderr }: Record<Stream, string>): string {
  return stderr === '' ? stdout : `${terminated(stdout)}--- stderr ---\n${stderr}`;
}

/** Returns a function to await often in long work. It lets the event loop run every few milliseconds. */
export function pacer(): () => Promise<void> {
  let last = performance.now();
  return async () => {
    if (performance.now() - last < 8) return;
    await setImmediate();
    last = performance.now();
  };
}
