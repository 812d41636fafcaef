import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LocalHost } from '../../main/engine/platform/hosts/local/local-host.ts';
import { query } from '../../main/engine/platform/shell/capture.ts';
import { scratchFolder } from '../support/scratch.ts';

test("on macOS, this computer finds what is only on the login shell's PATH, as Homebrew is", async () => {
  const home = scratchFolder();
  writeFileSync(join(home, 'brew'), '#!/bin/sh\necho found\n', { mode: 0o755 });
  for (const file of ['.profile', '.zshrc']) writeFileSync(join(home, file), 'export PATH="$PATH:$HOME"\n');
  vi.stubEnv('HOME', home);
  vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  const host = new LocalHost(home, { obtain: () => Promise.reject(new Error()), judged() {} });
  onTestFinished(() => host.close());
  const { stdout } = await query(host, { signal: new AbortController().signal }, 'brew');
  expect(stdout.toString()).toBe('found\n');
});
