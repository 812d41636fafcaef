import { Refusal } from '../../../../contract/refusal.ts';
import { counted } from '../../../../contract/words.ts';
import type { Spool } from '../spool/spool.ts';
import type { ReadRequest } from './reading.ts';

function parseLines(lines: string, total: number): { first: number; last: number } {
  const [, start, dash, end] = /^(\d{1,15})? *(-)? *(\d{1,15})?$/.exec(lines.trim()) ?? [];
  const first = start === undefined ? Math.max(1, total - Number(end) + 1) : Number(start);
  const last = start === undefined ? total : dash ? Number(end ?? Math.max(first, total)) : first;
  const isValid = start === undefined ? Number(end) > 0 : first > 0 && last >= first && (dash || !end);
  if (!isValid)
    throw new Refusal(
      'invalid_arguments',
      `lines must be a range such as "120-180", "120-", "120", or "-50" for the last 50, counted from 1. It was ${JSON.stringify(lines)}.`,
    );
  return { first, last };
}

export function checkCursor(since: number, spool: Spool): void {
  if (Number.isInteger(since) && since >= 0 && since <= spool.end) return;
  throw new Refusal(
    'invalid_arguments',
    `since must be a cursor of this job, from 0 to ${spool.end}. It was ${since}.`,
  );
}

/** The offsets that `since` and `lines` select together, and the range in line numbers that stay true. */
export function resolveRange(
  { since = 0, lines }: ReadRequest,
  spool: Spool,
  hasEnded: boolean,
): { from: number; to: number; lines?: string } {
  checkCursor(since, spool);
  if (lines === undefined) return { from: since, to: spool.end };
  const { first, last } = parseLines(lines, spool.lines);
  if (hasEnded && first > Math.max(1, spool.lines))
    throw new Refusal(
      'invalid_arguments',
      `There is no line ${first}: the output has ${counted(spool.lines, 'line')}.`,
    );
  const from = Math.max(since, spool.findLine(first).earliest);
  const to = Math.max(from, spool.findLine(last + 1).latest);
  return { from, to, lines: first > spool.lines ? undefined : `${first}-${Math.min(last, spool.lines)}` };
}
