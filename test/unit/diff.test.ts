import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffOf } from '../../main/engine/features/files/text/diff.ts';

const words = Array.from({ length: 5000 }, (_, index) => `w${10_000 + index}`);

test('the diff of a long line shows every changed word, and little else', () => {
  const places = fc.uniqueArray(fc.nat(words.length - 1), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(places, (changed) => {
      const after = words.map((word, index) => (changed.includes(index) ? `tulip${index}!` : word));
      const diff = diffOf(words.join(' '), after.join(' '));
      for (const index of changed) {
        expect(diff).toMatch(new RegExp(`^-.*${words[index]}`, 'm'));
        expect(diff).toMatch(new RegExp(`^\\+.*tulip${index}!`, 'm'));
      }
      expect(diff.length).toBeLessThan(300 * changed.length);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('a long line beside a change is shortened, and one that is added is whole', () => {
  const line = words.join(' ');
  expect(diffOf(`${line}\na\n`, `${line}\nb\n`)).toMatch(/^@@.*\n w10000[\w ]{1,100}…\n-a\n\+b$/);
  expect(diffOf('a\n', `a\n${line}\n`)).toContain(`+${line}`);
});
