import { counted } from '../../../../contract/words.ts';
import { withoutNumbers } from '../error-lines.ts';
import { cleanText } from '../escapes.ts';
import { linesOf, type Chunk } from './chunks.ts';
import { jobReadCall } from './reading.ts';

/** How much of each end of a stream is looked at. Folding can make much of it fit. */
const END_CHARACTERS = 256 * 1024;
const PROGRESS = /\d ?%|[#=█▓━]{5}/;
const MIN_FOLDED_LINES = 4;
/** Cutting less than the note about the cut takes would make a line longer. */
const NOTE_LENGTH = 100;

/** A line, or a run of lines folded into one. */
export interface Row {
  first: number;
  last: number;
  offset: number;
  text: string;
  /** Characters of the output that the row stands for, and how many of them `text` lacks. */
  size: number;
  missing: number;
  /** Lines before it are not among the rows. */
  followsGap: boolean;
}

/** Collects the two ends of one stream. */
export class HeadAndTail {
  readonly #head: Chunk[] = [];
  readonly #tail: Chunk[] = [];
  #headSize = 0;
  #tailSize = 0;

  add(chunk: Chunk): void {
    if (this.#headSize < END_CHARACTERS) {
      this.#head.push(chunk);
      this.#headSize += chunk.text.length + 16;
      return;
    }
    this.#tail.push(chunk);
    this.#tailSize += chunk.text.length + 16;
    for (
      let [oldest, next] = this.#tail;
      oldest && next && this.#tailSize > END_CHARACTERS;
      [oldest, next] = this.#tail
    ) {
      this.#tail.shift();
      this.#tail[0] = { ...next, skipped: next.skipped + oldest.skipped + oldest.text.length };
      this.#tailSize -= oldest.text.length + 16;
    }
  }

  /** One cleaned row for each line. A long line is one row, even if its middle is missing. */
  rows(): Row[] {
    const rows: Row[] = [];
    let isOpen = false;
    for (const chunk of [...this.#head, ...this.#tail]) {
      for (const { number, offset, text } of linesOf(chunk)) {
        const skipped = number === chunk.line ? chunk.skipped : 0;
        const open = isOpen && number === chunk.line ? rows.at(-1) : undefined;
        if (open && (skipped === 0 || open.first === number)) {
          open.text += text;
          open.size += skipped + text.length;
          open.missing += skipped;
        } else {
          rows.push({
            first: number,
            last: number,
            offset,
            text,
            size: text.length + 1,
            missing: 0,
            followsGap: skipped > 0,
          });
        }
      }
      isOpen = !chunk.text.endsWith('\n');
    }
    for (const row of rows) row.text = cleanText(row.text);
    return rows;
  }
}

function foldKey(row: Row): string | undefined {
  if (row.text.length > 400) return undefined;
  return PROGRESS.test(row.text) ? withoutNumbers(row.text).replace(/[\s#=>.█▓░━-]+/g, ' ') : row.text;
}

/** Folds a run of equal lines, or of steps of a progress bar, into its last line and a count. */
export function fold(rows: readonly Row[]): Row[] {
  const runs: { key: string | undefined; rows: Row[] }[] = [];
  let previous: Row | undefined;
  for (const row of rows) {
    const run = runs.at(-1);
    const key = row.text === previous?.text ? run?.key : foldKey(row);
    if (run && key !== undefined && key === run.key && !row.followsGap) run.rows.push(row);
    else runs.push({ key, rows: [row] });
    previous = row;
  }
  return runs.flatMap(({ rows: run }) => {
    const [first] = run;
    const last = run.at(-1);
    if (!first || !last || run.length < MIN_FOLDED_LINES) return run;
    const size = run.reduce((sum, row) => sum + row.size, 0);
    const range = `lines ${first.first}-${last.last}`;
    const text = run.every((row) => row.text === first.text)
      ? `${first.text}\n[${range}: this line ${counted(run.length, 'time')}]\n${last.text}`
      : `${first.text}\n[${range}: ${counted(run.length, 'step')} of progress, the first and the last shown]\n${last.text}`;
    return [{ ...first, last: last.last, text, size, missing: size - first.size - last.size }];
  });
}

/** The row with the middle of a long line cut out. */
export function clip(row: Row, width: number, job: string): Row {
  if (row.first !== row.last || (row.text.length <= width + NOTE_LENGTH && row.missing === 0)) return row;
  const half = Math.floor(Math.min(width, row.text.length) / 2);
  const missing = row.missing + row.text.length - 2 * half;
  const call = jobReadCall(job, { lines: String(row.first) });
  const note = `[… ${counted(missing, 'character')} of this line left out: ${call} …]`;
  return {
    ...row,
    missing,
    text: `${row.text.slice(0, half)}${note}${row.text.slice(row.text.length - half)}`,
  };
}
