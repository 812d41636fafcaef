import { Alphabet } from '../alphabet.ts';

export const SHORTEST_STRING = 4;
/** A match of six characters has four of them at a multiple of three, so only those places need a look. */
const STRIDE = 3;
/** From this length on, it pays to ask first whether the text has the characters of any string. */
const LONG_TEXT = 16 * 1024;
const FILTER_BITS = 18;

/** One byte for each character, since four bytes are read much faster than four characters. */
function bytesOf(text: string): DataView {
  const { buffer, byteOffset, length } = Buffer.from(text, 'latin1');
  return new DataView(buffer, byteOffset, length);
}

const hashAt = (bytes: DataView, at: number) =>
  Math.imul(bytes.getInt32(at, true), 0x9e3779b1) >>> (32 - FILTER_BITS);

/** Finds any of thousands of strings in one pass over a text. */
export class StringSet<Item extends { text: string }> {
  readonly #items = new Map<string, Item>();
  readonly #lengths = new Map<string, Set<number>>();
  /** By the hash of four characters: a bit for each offset at which some string has them. */
  #filter: Uint8Array | undefined;
  #stride = STRIDE;

  get items(): Iterable<Item> {
    return this.#items.values();
  }

  /** Replaces an item with the same text, and ignores one that is too short. */
  add(item: Item): void {
    const { text } = item;
    if (text.length < SHORTEST_STRING) return;
    this.#items.set(text, item);
    if (text.length < SHORTEST_STRING + STRIDE - 1) this.#stride = 1;
    const prefix = text.slice(0, SHORTEST_STRING);
    this.#lengths.set(prefix, (this.#lengths.get(prefix) ?? new Set<number>()).add(text.length));
    const filter = (this.#filter ??= new Uint8Array(2 ** FILTER_BITS));
    const bytes = bytesOf(text);
    for (let offset = 0; offset < STRIDE && offset + 4 <= text.length; offset++) {
      const hash = hashAt(bytes, offset);
      filter[hash] = (filter[hash] ?? 0) | (1 << offset);
    }
  }

  #mayBeIn(alphabet: Alphabet): boolean {
    for (const prefix of this.#lengths.keys()) if (alphabet.mayContain(prefix)) return true;
    return false;
  }

  find(text: string, found: (item: Item, start: number) => void): void {
    const filter = this.#filter;
    const stride = this.#stride;
    if (!filter || (text.length >= LONG_TEXT && !this.#mayBeIn(new Alphabet(text)))) return;
    const bytes = bytesOf(text);
    for (let at = 0, last = text.length - 4; at <= last; at += stride) {
      const offsets = filter[hashAt(bytes, at)];
      if (!offsets) continue;
      for (let offset = 0; offset < stride && offset <= at; offset++) {
        if (!(offsets & (1 << offset))) continue;
        const start = at - offset;
        for (const length of this.#lengths.get(text.slice(start, start + SHORTEST_STRING)) ?? []) {
          const item = this.#items.get(text.slice(start, start + length));
          if (item) found(item, start);
        }
      }
    }
  }
}
