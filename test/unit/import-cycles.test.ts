import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

test('the engine and the contract have no import cycle, not even of types', () => {
  const importsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/ from '(\.[^']+\.ts)'/g)].map(([, path]) =>
      join(dirname(file), path),
    );
  const left = new Map(globSync('main/{engine,contract}/**/*.ts').map((file) => [file, importsOf(file)]));
  expect(left.size).toBeGreaterThan(100);
  // A file that imports nothing that is left, or that nothing left imports, is on no cycle.
  for (let before = 0; before !== left.size;) {
    before = left.size;
    const imported = new Set([...left.values()].flat());
    for (const [file, imports] of left)
      if (!imported.has(file) || !imports.some((one) => left.has(one))) left.delete(file);
  }
  expect([...left.keys()]).toEqual([]);
});
