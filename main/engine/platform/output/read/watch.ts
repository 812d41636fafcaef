import { cleanText } from '../escapes.ts';
import { type Piece, type Stream, STREAMS } from '../spool/piece.ts';
import type { Spool } from '../spool/spool.ts';
import { Chunker } from './chunks.ts';
import { Pattern, SEARCH_OVERLAP } from './pattern.ts';
import { pacer } from './reading.ts';

/** Patterns that may be run on this much without a pause are quick enough to be run inside a write. */
const QUICK_CHUNK = 16 * 1024;

/** Follows a job's output from a cursor, looking for the first of some patterns. */
export class PatternWatcher {
  readonly #patterns: Pattern[];
  readonly #chunkSize: number;
  readonly #chunker: Chunker;
  matched: string | undefined;
  /** Ends a `sleep`. */
  wake: (() => void) | undefined;

  constructor(sources: readonly string[], since: number) {
    this.#patterns = sources.map((source) => new Pattern(source));
    this.#chunkSize = Math.min(64 * 1024, ...this.#patterns.map((pattern) => pattern.chunkSize));
    this.#chunker = new Chunker(since, this.#chunkSize, SEARCH_OVERLAP);
  }

  async sleep(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const wake = (): void => this.wake?.();
    signal.addEventListener('abort', wake);
    await new Promise<void>((resolve) => (this.wake = resolve));
    signal.removeEventListener('abort', wake);
  }

  /** Looks at all that the spool has by now. */
  async catchUp(spool: Spool, signal?: AbortSignal): Promise<void> {
    const pause = pacer();
    for (const piece of spool.pieces(this.#chunker.reached, spool.end)) {
      for (const chunk of this.#chunker.push(piece)) {
        this.#test(chunk.text);
        await pause();
        if (this.matched !== undefined || signal?.aborted) return;
      }
    }
  }

  /** Looks at each stream's unfinished line, with the end of it that masking still holds back. */
  testUnfinished(held: (stream: Stream) => string): void {
    for (const stream of STREAMS) {
      const line = this.#chunker.unfinished(stream);
      this.#test(line);
      this.#test(line + held(stream));
    }
  }

  /** A flood can outrun `catchUp`. This is the last chance to see a piece. */
  testDropped(piece: Piece): void {
    if (piece.offset >= this.#chunker.reached && this.#chunkSize >= QUICK_CHUNK) this.#test(piece.text);
  }

  #test(raw: string): void {
    if (this.matched !== undefined) return;
    const text = cleanText(raw);
    this.matched = this.#patterns.find((pattern) => pattern.matchesAnyLine(text))?.source;
  }
}
