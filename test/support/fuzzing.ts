/** What the fuzz tests share. FUZZ_SEED and FUZZ_SCALE give other cases, and more. */
import * as fc from 'fast-check';

export const runs = (count: number) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: count * Number(process.env.FUZZ_SCALE ?? 1),
});

export const bytes = (maxLength: number) =>
  fc.uint8Array({ maxLength, size: 'max' }).map((all) => Buffer.from(all));

/** Good input with a few stretches cut out, overwritten or put in: by any bytes, or by words of its format. */
export function damaged(good: fc.Arbitrary<Buffer>, words: string[]): fc.Arbitrary<Buffer> {
  const word = fc.constantFrom(...words).map((one) => Buffer.from(one));
  const wound = fc.record({ at: fc.noBias(fc.nat()), lost: fc.nat(6), put: fc.oneof(bytes(4), word) });
  return fc.tuple(good, fc.array(wound, { maxLength: 4 })).map(([whole, wounds]) =>
    wounds.reduce((now, { at, lost, put }) => {
      const start = at % (now.length + 1);
      return Buffer.concat([now.subarray(0, start), put, now.subarray(start + lost)]);
    }, whole),
  );
}

export const pieceSizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });

export function* inPieces(whole: Buffer, sizes: number[]): Iterable<Buffer> {
  for (let at = 0, turn = 0; at < whole.length; turn++)
    yield whole.subarray(at, (at += sizes[turn % sizes.length]!));
}
