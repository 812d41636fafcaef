import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Alphabet } from '../../../main/engine/platform/output/alphabet.ts';
import { cueFinder } from '../../../main/engine/platform/output/mask/cues.ts';
import { StringSet } from '../../../main/engine/platform/output/mask/string-set.ts';

/** ĉ has the low byte of a tab, so the filter cannot tell them apart. */
const word = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...Array.from('abA\tĉ')), minLength, maxLength });

/** The filter reads a text in parts of 32 KiB, so half of the texts cross the end of one. */
const text = fc
  .tuple(fc.oneof(fc.nat(3), fc.integer({ min: 32_740, max: 32_770 })), fc.array(fc.nat(), { maxLength: 8 }))
  .map(
    ([gap, picks]) =>
      (words: string[]) =>
        ' '.repeat(gap) + picks.map((pick) => words[pick % words.length]).join(''),
  );

const options = { seed: 1, numRuns: 150 };

test('a cue is found exactly where a plain search finds it', async () => {
  await fc.assert(
    fc.property(fc.array(word(1, 6), { minLength: 1 }), text, (cues, textOf) => {
      const sample = textOf(cues);
      const hasCue = cueFinder(cues)(sample, new Alphabet(sample));
      expect(cues.filter(hasCue)).toEqual(cues.filter((cue) => sample.includes(cue)));
    }),
    options,
  );
});

test.each([4, 6])('every occurrence of strings of %i characters or more is found', async (shortest) => {
  await fc.assert(
    fc.property(fc.uniqueArray(word(shortest, 9), { minLength: 1 }), text, (strings, textOf) => {
      const sample = textOf(strings);
      const set = new StringSet();
      for (const text of strings) set.add({ text });
      const found = new Set<string>();
      set.find(sample, (item, start) => found.add(`${start} ${item.text}`));
      const expected = strings.flatMap((one) =>
        Array.from(sample.matchAll(new RegExp(`(?=${one})`, 'g')), ({ index }) => `${index} ${one}`),
      );
      expect(found).toEqual(new Set(expected));
    }),
    options,
  );
});
