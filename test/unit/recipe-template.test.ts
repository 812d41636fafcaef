import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fill, fillStep, valuesFor } from '../../main/engine/features/recipes/template.ts';
import { recipeContent } from '../../main/contract/recipes.ts';

const RUNS = { seed: 7, numRuns: 500 };
const tricky = fc
  .array(fc.oneof(fc.string(), fc.constantFrom('{{A}}', '{{B}}', '{{', '}}', '$&', '$1', '\n')))
  .map((parts) => parts.join(''));
const plain = tricky.map((text) => text.replaceAll('{', ''));

test('a value takes the place of its slot as it is, and is not read as a template', async () => {
  await fc.assert(
    fc.property(plain, plain, tricky, tricky, (before, between, a, b) => {
      const values = new Map(Object.entries({ A: a, B: b }));
      expect(fill(`${before}{{A}}${between}{{ B }}{{C}}{{.Names}}`, values)).toBe(
        `${before}${a}${between}${b}{{C}}{{.Names}}`,
      );
    }),
    RUNS,
  );
});

test('shell text is never filled in', async () => {
  await fc.assert(
    fc.property(tricky, tricky, (text, value) => {
      const step = { command: text, undo: text, check: text };
      expect(fillStep(step, new Map([['A', value]]))).toEqual(step);
    }),
    RUNS,
  );
});

test('a parameter named like a property of every object is an ordinary one', () => {
  const content = recipeContent.parse({
    steps: [{ command: 'true' }],
    parameters: [{ name: 'constructor' }],
  });
  expect(() => valuesFor(content, {})).toThrow('needs a value for constructor');
  expect(fill('{{toString}}', valuesFor(content, { constructor: 0 }))).toBe('{{toString}}');
});
