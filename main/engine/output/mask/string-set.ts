/** The shortest string that a set can hold. */
const PREFIX = 6;
/** A match of six characters has four of them at a multiple of three, so only those places are looked at. */
const STRIDE = 3;
const FILTER_BITS = 20;

function hashAt(text: string, at: number): number {
  const packed =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 16) ^
    (text.charCodeAt(at + 3) << 24);
  return Math.imul(packed, 0x9e3779b1) >>> (32 - FILTER_BITS);
}

/** Finds any of thousands of strings in one pass over a text. */
export class StringSet<Item extends { text: string }> {
  readonly #items = new Map<string, Item>();
  readonly #lengths = new Map<string, Set<number>>();
  /** By the hash of four characters: a bit for each offset at which some string has them. */
  #filter: Uint8Array | undefined;

  get items(): Iterable<Item> {
    return this.#items.values();
  }

  /** Replaces an item with the same text, and ignores one that is too short. */
  add(item: Item): void {
    const { text } = item;
    if (text.length < PREFIX) return;
    this.#items.set(text, item);
    const prefix = text.slice(0, PREFIX);
    this.#lengths.set(prefix, (this.#lengths.get(prefix) ?? new Set<number>()).add(text.length));
    const filter = (this.#filter ??= new Uint8Array(2 ** FILTER_BITS));
    for (let offset = 0; offset < STRIDE; offset++) {
      const hash = hashAt(text, offset);
      filter[hash] = (filter[hash] ?? 0) | (1 << offset);
    }
  }

  find(text: string, found: (item: Item, start: number) => void): void {
    const filter = this.#filter;
    if (!filter) return;
    for (let at = 0; at + 4 <= text.length; at += STRIDE) {
      const offsets = filter[hashAt(text, at)];
      if (!offsets) continue;
      for (let offset = 0; offset < STRIDE && offset <= at; offset++) {
        if (!(offsets & (1 << offset))) continue;
        const start = at - offset;
        for (const length of this.#lengths.get(text.slice(start, start + PREFIX)) ?? []) {
          const item = this.#items.get(text.slice(start, start + length));
          if (item) found(item, start);
        }
      }
    }
  }
}
