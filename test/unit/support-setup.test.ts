import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, inject, it } from 'vitest';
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

function setUpWithRuntimeIn(folder) {
  const env = { ...process.env, ELECTRON_OVERRIDE_DIST_PATH: folder };
  const runtime = JSON.stringify(new URL('../../scripts/setup/runtime.mjs', import.meta.url));
  const program = `import(${runtime}).then((m) => m.installRuntime()).then((r) => console.log(JSON.stringify(r)))`;
  return spawnSync(inject('nodePath'), ['-e', program], { env, encoding: 'utf8' });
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

  it('takes a named runtime and says so', () => {
    expect(JSON.parse(setUpWithRuntimeIn(dirname(process.execPath)).stdout)).toEqual({
      folder: dirname(process.execPath),
      path: process.execPath,
      version: process.versions.electron,
      source: 'named by ELECTRON_OVERRIDE_DIST_PATH',
    });
  });

  it('refuses a named runtime that is missing or does not run', () => {
    const folder = scratchFolder();
    expect(setUpWithRuntimeIn(folder).stderr).toContain(`${folder}, which holds no Electron`);
    writeFileSync(join(folder, 'electron'), '#!/bin/sh\necho no libnss3 >&2; exit 127', { mode: 0o755 });
    expect(setUpWithRuntimeIn(folder).stderr).toContain('does not run: no libnss3');
  });
});
