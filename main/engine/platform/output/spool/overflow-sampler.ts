import { errorLines, withoutNumbers } from '../error-lines.ts';
import { cleanText } from '../escapes.ts';
import { countNewlines, lineEnd, lineStart, type Piece, slicePiece } from './piece.ts';

const ERROR_CHARACTERS = 512 * 1024;
const STREAM_END_CHARACTERS = 192 * 1024;
const STREAM_END = 8 * 1024;
const PER_SHAPE = 3;
/** A flood made of errors must not slow the engine down, so only so many are examined in each piece. */
const MAX_ERRORS_PER_PIECE = 100;
const CONTEXT_LINES = 3;
const CONTEXT_CHARACTERS = 1000;

/** A slice keeps the whole string that it was cut from alive. */
function withCopiedText(piece: Piece): Piece {
  return { ...piece, text: Buffer.from(piece.text).toString() };
}

/** Chooses what to keep of text that the spool cannot hold. */
export class OverflowSampler {
  readonly #seen = new Map<string, number>();
  #errorBudget = ERROR_CHARACTERS;
  #streamEndBudget = STREAM_END_CHARACTERS;

  /** `endsStream`: nothing later has come on the piece's stream, so it may be that stream's true tail. */
  sample(piece: Piece, endsStream: boolean): Piece[] {
    const ranges = this.#errorRanges(piece.text);
    if (endsStream && this.#streamEndBudget > 0) {
      const start = Math.max(0, piece.text.length - STREAM_END);
      this.#streamEndBudget -= piece.text.length - start + 64;
      ranges.push([start, piece.text.length]);
    }
    const kept: Piece[] = [];
    let reached = 0;
    for (const [start, end] of ranges.sort((a, b) => a[0] - b[0])) {
      if (end > reached) kept.push(withCopiedText(slicePiece(piece, Math.max(start, reached), end)));
      reached = Math.max(reached, end);
    }
    return kept;
  }

  #errorRanges(raw: string): [number, number][] {
    const ranges: [number, number][] = [];
    if (this.#errorBudget <= 0) return ranges;
    const text = raw.includes('\x1b') ? cleanText(raw) : raw;
    let examined = 0;
    for (const error of errorLines(text)) {
      if (++examined > MAX_ERRORS_PER_PIECE || this.#errorBudget <= 0) break;
      // Minor errors leave half of the budget to severe errors.
      if (!error.isSevere && this.#errorBudget < ERROR_CHARACTERS / 2) continue;
      const shape = withoutNumbers(error.text);
      const seen = this.#seen.get(shape) ?? 0;
      if (seen >= PER_SHAPE) continue;
      this.#seen.set(Buffer.from(shape).toString(), seen + 1);
      const linesAbove = countNewlines(text.slice(0, error.index));
      const at = text === raw ? error.index : lineEnd(raw, 0, linesAbove - 1);
      const start = Math.max(lineStart(raw, at, CONTEXT_LINES), at - CONTEXT_CHARACTERS);
      const end = Math.min(lineEnd(raw, at, CONTEXT_LINES), at + 2 * CONTEXT_CHARACTERS);
      this.#errorBudget -= end - start + 64;
      ranges.push([start, end]);
    }
    return ranges;
  }
}
