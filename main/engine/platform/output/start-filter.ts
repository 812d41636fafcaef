const FILTER_BITS = 18;
const THREE_IN_ANY_CASE = 0xdfdfdf;
const WINDOW = 32 * 1024;

/** One byte for each character, since four bytes are read much faster than four characters. */
const window = Buffer.alloc(WINDOW + 4);
const view = new DataView(window.buffer, window.byteOffset, window.length);

const hashAt = (at: number, mask: number) =>
  Math.imul(view.getInt32(at, true) & mask, 0x9e3779b1) >>> (32 - FILTER_BITS);

/** Every character of a flood passes this loop. It is apart so that the compiler keeps it tight. */
function nextHit(table: Uint8Array, mask: number, from: number, end: number, stride: number): number {
  let at = from;
  // Four places at a time take half as long.
  for (; at + 3 * stride < end; at += 4 * stride) {
    const first = (table[hashAt(at, mask)] ?? 0) | (table[hashAt(at + stride, mask)] ?? 0);
    if (first | (table[hashAt(at + 2 * stride, mask)] ?? 0) | (table[hashAt(at + 3 * stride, mask)] ?? 0))
      break;
  }
  while (at < end && table[hashAt(at, mask)] === 0) at += stride;
  return at;
}

/** Tells by a hash of a few characters where some string may begin. It errs only towards too many places. */
export class StartFilter {
  /** A bit for each offset at which some string has the characters. */
  readonly #table = new Uint8Array(2 ** FILTER_BITS);
  readonly #mask: number;

  /** The mask chooses the bits of four characters that count. */
  constructor(mask = ~0) {
    this.#mask = mask;
  }

  /** For strings of two characters or more, in any letter case. */
  static byThree(strings: readonly string[]): StartFilter {
    const filter = new StartFilter(THREE_IN_ANY_CASE);
    for (const text of strings) {
      if (text.length > 2) filter.add(text);
      else for (let third = 0; third < 256; third++) filter.add(text + String.fromCharCode(third));
    }
    return filter;
  }

  /** The string must have the characters that count at this offset. */
  add(text: string, offset = 0): void {
    window.write(text.slice(offset, offset + 4), 'latin1');
    const hash = hashAt(0, this.#mask);
    this.#table[hash] = (this.#table[hash] ?? 0) | (1 << offset);
  }

  /** Looks at one place in `stride`, so every string must have been added with each offset below that. */
  startsIn(text: string, stride = 1): number[] {
    const starts: number[] = [];
    const step = WINDOW - (WINDOW % stride);
    for (let base = 0; base < text.length; base += step) {
      const end = Math.min(step, window.write(text.slice(base, base + step + 4), 'latin1'));
      for (let at = 0; (at = nextHit(this.#table, this.#mask, at, end, stride)) < end; at += stride) {
        const offsets = this.#table[hashAt(at, this.#mask)] ?? 0;
        for (let offset = 0; offset < stride && offset <= base + at; offset++)
          if (offsets & (1 << offset)) starts.push(base + at - offset);
      }
    }
    return starts;
  }
}
