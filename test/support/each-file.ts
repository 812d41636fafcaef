/** Runs before every test file, so its hook runs after the file's own. The next file may get the same worker. */
import { afterAll, vi } from 'vitest';
import { removeScratchFolders } from './scratch.ts';

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  removeScratchFolders();
});
