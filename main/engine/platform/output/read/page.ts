import { counted } from '../../../../contract/words.ts';
import { cleanText, lengthBeforeUnfinishedEscape } from '../escapes.ts';
import { UNFINISHED_PLACEHOLDER } from '../mask/placeholder.ts';
import { perStream } from '../spool/piece.ts';
import {
  jobReadCall,
  droppedNote,
  joinStreams,
  PAGE_CHARACTERS,
  withNote,
  type ReadResult,
  type OutputRange,
} from './reading.ts';

const NOTE_CHARACTERS = 100;

/** How much of `text` to take: whole lines, or of a long line no half of a character, code or placeholder. */
function cutAt(text: string, budget: number, mayTakeNothing: boolean): number {
  const fitting = text.slice(0, budget);
  if (fitting.includes('\n') || mayTakeNothing) return fitting.lastIndexOf('\n') + 1;
  const end =
    lengthBeforeUnfinishedEscape(fitting) -
    (UNFINISHED_PLACEHOLDER.exec(fitting.slice(-100))?.[0].length ?? 0);
  return (text.codePointAt(end - 1) ?? 0) > 0xffff ? end - 1 : end;
}

/** Up to `size` characters from the start of a range, and the offset that they reach. */
export function takeText(
  { spool, from, to }: OutputRange,
  size: number,
  isRaw: boolean,
): { body: string; reached: number; dropped: number } {
  const texts = perStream(() => '');
  let reached = from;
  let dropped = 0;
  let budget = size;
  let isFull = false;
  for (const { stream, offset, text } of spool.pieces(from, to)) {
    if (offset > reached) {
      texts[stream] = withNote(texts[stream], droppedNote(offset - reached));
      dropped += offset - reached;
      budget = Math.max(0, budget - NOTE_CHARACTERS);
    }
    const length = text.length <= budget ? text.length : cutAt(text, budget, budget < size / 2);
    texts[stream] += text.slice(0, length);
    reached = offset + length;
    budget -= length;
    isFull = length < text.length;
    if (isFull) break;
  }
  let body = joinStreams(isRaw ? texts : perStream((stream) => cleanText(texts[stream])));
  if (!isFull && reached < to) {
    body = withNote(body, droppedNote(to - reached));
    dropped += to - reached;
    reached = to;
  }
  return { body, reached, dropped };
}

/** One page of a range. `lines` is the range that was asked for, to be repeated in the call for the next page. */
export function readPage(range: OutputRange, output: 'full' | 'raw', lines?: string): ReadResult {
  const { body, reached, dropped } = takeText(range, PAGE_CHARACTERS, output === 'raw');
  const rest = range.to - reached;
  const headers = rest + dropped > 0 ? { left_out: rest + dropped } : undefined;
  if (rest === 0) return { body, cursor: reached, headers: { ...headers } };
  const next = jobReadCall(range.job, { output, lines, since: reached });
  return {
    body: withNote(body, `${counted(rest, 'more character')}. Go on with ${next}`),
    cursor: reached,
    headers: { ...headers, more: 'yes' },
  };
}
