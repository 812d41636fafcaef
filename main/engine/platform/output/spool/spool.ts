import { codeOf, messageOf } from '../../../../contract/refusal.ts';
import { lastIndexWhere } from '../bisect.ts';
import { type Trailer, SpoolFile } from './file.ts';
import { countNewlines, endOf, lineEnd, perStream, type Piece, slicePiece, type Stream } from './piece.ts';
import { OverflowSampler } from './overflow-sampler.ts';

export interface SpoolCaps {
  headBytes: number;
  tailCharacters: number;
}

/** With what is sampled from the middle, and at three bytes a character, a spool stays under 64 MiB. */
const CAPS: SpoolCaps = { headBytes: 54 * 1024 * 1024, tailCharacters: 2 * 1024 * 1024 };
const FLUSH_CHARACTERS = 64 * 1024;
const MERGE_CHARACTERS = 16 * 1024;
/** What a piece costs in memory beside its text, so that many tiny ones are bounded too. */
const PIECE_COST = 128;

/**
 * A job's masked output. The head goes to a file. Once that is full, or the disk is, the newest text
 * stays in memory until the job ends, and what falls out between the two is dropped.
 */
export class Spool {
  readonly #file: SpoolFile;
  readonly #caps: SpoolCaps;
  readonly #sampler = new OverflowSampler();
  readonly #streamEnds = perStream(() => 0);
  #sampled: Piece[] = [];
  #recent: Piece[] = [];
  #recentCost = 0;
  #line = 1;
  #isLineOpen = false;
  /** The offset past the last character. */
  end = 0;
  /** Why the file could not be written. */
  diskError: string | undefined;
  onDrop: ((piece: Piece) => void) | undefined;

  constructor(path: string, caps = CAPS) {
    this.#file = new SpoolFile(path);
    this.#caps = caps;
  }

  get lines(): number {
    return this.#isLineOpen ? this.#line : this.#line - 1;
  }

  load(onPiece: (piece: Piece) => void): Trailer | undefined {
    return this.#file.load((piece) => {
      this.#advance(piece);
      onPiece(piece);
    });
  }

  append(stream: Stream, text: string): void {
    const piece = { stream, text, offset: this.end, line: this.#line };
    this.#advance(piece);
    const last = this.#recent.at(-1);
    if (last?.stream === stream && last.text.length < MERGE_CHARACTERS) {
      this.#recent[this.#recent.length - 1] = { ...last, text: last.text + text };
    } else {
      this.#recent.push(piece);
      this.#recentCost += PIECE_COST;
    }
    this.#recentCost += text.length;
    if (this.#recentCost >= FLUSH_CHARACTERS) this.flush();
    while (this.#recentCost > this.#caps.tailCharacters && this.#recent.length > 1) this.#dropOldest();
  }

  flush(): void {
    if (this.#recent.length > 0 && this.#file.bytes < this.#caps.headBytes) this.#write();
  }

  close(trailer: Trailer): void {
    this.#write(trailer);
  }

  /** The kept text between two offsets. A piece that begins after the one before it ended follows a gap. */
  *pieces(from: number, to: number): Generator<Piece> {
    // Each step looks its position up afresh: text may move to the file, or be dropped, while a reader pauses.
    for (let at = from; at < to;) {
      const batch = at < this.#file.end ? this.#file.after(at) : this.#inMemoryAfter(at);
      if (batch.length === 0) return;
      for (const piece of batch) {
        if (piece.offset >= to) return;
        yield slicePiece(piece, Math.max(0, at - piece.offset), to - piece.offset);
        at = endOf(piece);
      }
    }
  }

  /** Where a line begins. For a line that was dropped, the two sides of its gap. */
  findLine(line: number): { earliest: number; latest: number } {
    const inMemory = [...this.#sampled, ...this.#recent].findLast((piece) => piece.line < line);
    let reached = inMemory?.offset ?? this.#file.offsetBefore(line);
    for (const piece of this.pieces(reached, this.end)) {
      if (piece.line > line) return { earliest: reached, latest: piece.offset };
      if (piece.line + countNewlines(piece.text) >= line) {
        const offset = line === 1 ? 0 : piece.offset + lineEnd(piece.text, 0, line - piece.line - 1);
        return { earliest: offset, latest: offset };
      }
      reached = endOf(piece);
    }
    return { earliest: this.end, latest: this.end };
  }

  #advance(piece: Piece): void {
    this.end = this.#streamEnds[piece.stream] = endOf(piece);
    this.#line = piece.line + countNewlines(piece.text);
    this.#isLineOpen = !piece.text.endsWith('\n');
  }

  #write(trailer?: Trailer): void {
    if (this.diskError !== undefined) return;
    try {
      this.#file.append([...this.#sampled, ...this.#recent], trailer);
      this.#sampled = [];
      this.#recent = [];
      this.#recentCost = 0;
    } catch (error) {
      const code = codeOf(error);
      this.diskError =
        code === 'ENOSPC' ? 'the disk is full' : typeof code === 'string' ? code : messageOf(error);
    }
  }

  #dropOldest(): void {
    const piece = this.#recent.shift();
    if (!piece) return;
    this.#recentCost -= piece.text.length + PIECE_COST;
    // Without a file, the head has to stay in memory too.
    if (piece.offset < FLUSH_CHARACTERS) this.#sampled.push(piece);
    else this.#sampled.push(...this.#sampler.sample(piece, this.#streamEnds[piece.stream] === endOf(piece)));
    this.onDrop?.(piece);
  }

  #inMemoryAfter(offset: number): Piece[] {
    for (const pieces of [this.#sampled, this.#recent]) {
      const piece = pieces[lastIndexWhere(pieces, (candidate) => endOf(candidate) <= offset) + 1];
      if (piece) return [piece];
    }
    return [];
  }
}
