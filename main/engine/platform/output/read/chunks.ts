import { countNewlines, endOf, perStream, type Piece, type Stream, STREAMS } from '../spool/piece.ts';
import { pacer, type OutputRange } from './reading.ts';

/** Whole lines of one stream, or a part of a line that is too long for one chunk. */
export interface Chunk extends Piece {
  /** How many characters are missing just before it. */
  skipped: number;
}

/** Cuts pieces into chunks of a bounded size, and joins lines that arrived in parts. */
export class Chunker {
  readonly #size: number;
  readonly #overlap: number;
  readonly #open = perStream((): Chunk | undefined => undefined);
  /** The offset past the last piece. */
  reached: number;

  /** The parts of a long line share `overlap` characters, so that a match can lie across a cut. */
  constructor(from: number, size = 64 * 1024, overlap = 0) {
    this.reached = from;
    this.#size = size;
    this.#overlap = overlap;
  }

  *push(piece: Piece): Generator<Chunk> {
    const gap = piece.offset - this.reached;
    this.reached = endOf(piece);
    if (gap > 0) yield* this.end();
    const open = this.#open[piece.stream];
    let rest: Chunk = open
      ? { ...open, line: piece.line, text: open.text + piece.text }
      : { ...piece, skipped: gap };
    for (;;) {
      const whole = rest.text.lastIndexOf('\n', this.#size - 1) + 1;
      if (whole === 0 && rest.text.length <= this.#size) break;
      const text = rest.text.slice(0, whole || this.#size);
      yield { ...rest, text };
      const left = rest.text.slice(whole || this.#size - this.#overlap);
      const line = left ? rest.line + countNewlines(text) : 0;
      rest = {
        stream: piece.stream,
        offset: Math.max(rest.offset, this.reached - left.length),
        line,
        text: left,
        skipped: 0,
      };
    }
    this.#open[piece.stream] = rest.text ? rest : undefined;
  }

  unfinished(stream: Stream): string {
    return this.#open[stream]?.text ?? '';
  }

  *end(): Generator<Chunk> {
    for (const stream of STREAMS) {
      const open = this.#open[stream];
      this.#open[stream] = undefined;
      if (open) yield open;
    }
  }
}

/** The chunks of a range, with pauses for the event loop. */
export async function* chunksOf(
  { spool, from, to }: OutputRange,
  size?: number,
  overlap?: number,
): AsyncGenerator<Chunk> {
  const chunker = new Chunker(from, size, overlap);
  const pause = pacer();
  for (const piece of spool.pieces(from, to)) {
    for (const chunk of chunker.push(piece)) {
      yield chunk;
      await pause();
    }
  }
  yield* chunker.end();
}

export interface Line {
  number: number;
  offset: number;
  /** Not cleaned, and without its newline. */
  text: string;
}

export function* linesOf(piece: Piece): Generator<Line> {
  for (let at = 0, number = piece.line; at < piece.text.length; number++) {
    const newline = piece.text.indexOf('\n', at);
    const end = newline < 0 ? piece.text.length : newline;
    yield { number, offset: piece.offset + at, text: piece.text.slice(at, end) };
    at = end + 1;
  }
}
