import { counted } from '../../../contract/words.ts';
import { cleanText } from './escapes.ts';
import { joinStreams, withNote } from './read/reading.ts';
import { perStream, type Stream } from './spool/piece.ts';

const ROOM = 31_800;
const END = ROOM / 2;

/** The two ends of each stream, kept in memory for the history and the window. */
export class Excerpt {
  readonly #ends = perStream(() => ({ head: '', tail: '', size: 0 }));

  /** `skipped` characters are missing before `text`. */
  add(stream: Stream, text: string, skipped = 0): void {
    const ends = this.#ends[stream];
    const taken = Math.max(0, END - ends.size);
    ends.head += text.slice(0, taken);
    ends.size += skipped + text.length;
    if (skipped > 0 || text.length - taken >= END) ends.tail = text.slice(taken).slice(-END);
    else ends.tail += text.slice(taken);
    if (ends.tail.length > 2 * END) ends.tail = ends.tail.slice(-END);
  }

  text(): string {
    return joinStreams(
      perStream((stream) => {
        const { head, tail, size } = this.#ends[stream];
        const other = this.#ends[stream === 'stdout' ? 'stderr' : 'stdout'];
        const room = ROOM - Math.min(other.size, END);
        const kept = head + tail;
        if (size === kept.length && size <= room) return cleanText(kept);
        const start = head.slice(0, Math.floor(room / 2));
        const end = (size === kept.length ? kept : tail).slice(-Math.floor(room / 2));
        return (
          withNote(cleanText(start), `${counted(size - start.length - end.length, 'character')} left out`) +
          cleanText(end)
        );
      }),
    ).toWellFormed();
  }
}
