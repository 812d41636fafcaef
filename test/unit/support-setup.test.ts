import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { dependenciesAreCurrent } from '../../scripts/setup/dependencies.mjs';
import { scratchFolder } from '../support/scratch.ts';

function projectWith(installed?) {
  const root = scratchFolder();
  const locked = { '': { version: '1' }, a: { version: '1' }, b: { version: '1', optional: true } };
  writeFileSync(join(root, 'package-lock.json'), JSON.stringify({ packages: locked }));
  mkdirSync(join(root, 'node_modules'));
  if (installed)
    writeFileSync(join(root, 'node_modules/.package-lock.json'), JSON.stringify({ packages: installed }));
  return root;
}

describe('set-up', () => {
  it('leaves dependencies alone that match the lock file, with or without the optional ones', () => {
    expect(dependenciesAreCurrent(projectWith({ a: { version: '1' } }))).toBe(true);
    expect(dependenciesAreCurrent(projectWith({ a: { version: '1' }, b: { version: '1' } }))).toBe(true);
  });

  it.each([
    ['the install was cut short', undefined],
    ['a package is missing', {}],
    ['a package has another version', { a: { version: '2' } }],
    ['an optional package has another version', { a: { version: '1' }, b: { version: '2' } }],
  ])('finds them stale when %s', (_, installed) => {
    expect(dependenciesAreCurrent(projectWith(installed))).toBe(false);
  });
});
