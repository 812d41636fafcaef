import { Alphabet } from '../alphabet.ts';
import { StartFilter } from '../start-filter.ts';

const SHORTEST_STRING = 4;
/** A match of six characters has four of them at a multiple of three, so only those places need a look. */
const STRIDE = 3;
/** From this length on, it pays to ask first whether the text has the characters of any string. */
const LONG_TEXT = 16 * 1024;

/** Finds any of thousands of strings in one pass over a text. */
export class StringSet<Item extends { text: string }> {
  readonly #items = new Map<string, Item>();
  readonly #lengths = new Map<string, Set<number>>();
  #filter: StartFilter | undefined;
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
    this.#filter ??= new StartFilter();
    for (let offset = 0; offset < STRIDE && offset + SHORTEST_STRING <= text.length; offset++)
      this.#filter.add(text, offset);
  }

  #mayBeIn(alphabet: Alphabet): boolean {
    for (const prefix of this.#lengths.keys()) if (alphabet.mayContain(prefix)) return true;
    return false;
  }

  find(text: string, found: (item: Item, start: number) => void): void {
    if (!this.#filter || (text.length >= LONG_TEXT && !this.#mayBeIn(new Alphabet(text)))) return;
    for (const start of this.#filter.startsIn(text, this.#stride)) {
      for (const length of this.#lengths.get(text.slice(start, start + SHORTEST_STRING)) ?? []) {
        const item = this.#items.get(text.slice(start, start + length));
        if (item) found(item, start);
      }
    }
  }
}
