import { counted } from '../../../contract/words.ts';
import { cleanText } from './escapes.ts';
import { joinStreams, withNote } from './read/reading.ts';
import { perStream, type Stream } from './spool/piece.ts';

const MAX_CHARACTERS = 31_800;
const END_CHARACTERS = MAX_CHARACTERS / 2;

/** The two ends of each stream, kept in memory for the history and the window. */
export class Excerpt {
  readonly #ends = perStream(() => ({ head: '', tail: '', size: 0 }));

  /** `skipped` characters are missing before `text`. */
  add(stream: Stream, text: string, skipped = 0): void {
    const ends = this.#ends[stream];
    const taken = Math.max(0, END_CHARACTERS - ends.size);
    ends.head += text.slice(0, taken);
    ends.size += skipped + text.length;
    if (skipped > 0 || text.length - taken >= END_CHARACTERS)
      ends.tail = text.slice(taken).slice(-END_CHARACTERS);
    else ends.tail += text.slice(taken);
    if (ends.tail.length > 2 * END_CHARACTERS) ends.tail = ends.tail.slice(-END_CHARACTERS);
  }

  text(): string {
    return joinStreams(
      perStream((stream) => {
        const { head, tail, size } = this.#ends[stream];
        const other = this.#ends[stream === 'stdout' ? 'stderr' : 'stdout'];
        const budget = MAX_CHARACTERS - Math.min(other.size, END_CHARACTERS);
        const kept = head + tail;
        if (size === kept.length && size <= budget) return cleanText(kept);
        const start = head.slice(0, Math.floor(budget / 2));
        const end = (size === kept.length ? kept : tail).slice(-Math.floor(budget / 2));
        return (
          withNote(cleanText(start), `${counted(size - start.length - end.length, 'character')} left out`) +
          cleanText(end)
        );
      }),
    ).toWellFormed();
  }
}
