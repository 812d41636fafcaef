import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, inject, it } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';

function setUpWithRuntimeIn(folder) {
  const env = { ...process.env, ELECTRON_OVERRIDE_DIST_PATH: folder };
  const runtime = JSON.stringify(new URL('../../scripts/setup/runtime.mjs', import.meta.url));
  const program = `import(${runtime}).then((m) => m.installRuntime()).then((r) => console.log(JSON.stringify(r)))`;
  return spawnSync(inject('nodePath'), ['-e', program], { env, encoding: 'utf8' });
}

describe('set-up', () => {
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
