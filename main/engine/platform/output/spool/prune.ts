import { lstat, readdir, rm } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { codeOf } from '../../../../contract/refusal.ts';

const TOTAL_BYTES = 1024 * 1024 * 1024;
const MAX_AGE_MS = 7 * 24 * 60 * 60 * 1000;
const MAX_FILES = 10_000;

function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
  return undefined;
}

/**
 * Removes spools that are too old, then the oldest until the rest fit. `folder` holds spools and nothing else,
 * and `limits` may be stricter than the defaults. Returns the size of those that stay, and the names of those that went.
 */
export async function pruneSpools(
  folder: string,
  keep: ReadonlySet<string>,
  limits = { bytes: TOTAL_BYTES, since: 0 },
): Promise<{ bytes: number; removed: string[] }> {
  const spools = [];
  for (const name of (await readdir(folder).catch(ignoreMissing)) ?? []) {
    const path = resolve(folder, name);
    const stats = await lstat(path).catch(ignoreMissing);
    if (stats?.isFile()) spools.push({ path, bytes: stats.size, changed: stats.mtimeMs });
  }
  const running = new Set([...keep].map((path) => resolve(path)));
  const since = Math.max(limits.since, Date.now() - MAX_AGE_MS);
  const removed: string[] = [];
  let [total, bytes] = [0, 0];
  for (const [rank, spool] of spools.sort((a, b) => b.changed - a.changed).entries()) {
    total += spool.bytes;
    const fits = total <= Math.min(limits.bytes, TOTAL_BYTES) && rank < MAX_FILES && spool.changed >= since;
    if (fits || running.has(spool.path)) bytes += spool.bytes;
    else {
      await rm(spool.path, { force: true });
      removed.push(basename(spool.path));
    }
  }
  return { bytes, removed };
}
