import { parse, sep } from 'node:path';
import type { LocalEntry } from '../contract/link.ts';
import { fileFailed } from './file-errors.ts';
import { entryAt, type ResolvedPath } from './real-path.ts';
import { NOT_ON_WINDOWS, windowsRefuses } from './windows-names.ts';

/** Decides which paths on this computer a transfer may touch. Each `why…` names the reason against a path. */
export interface Bounds {
  allows(realPath: string): boolean;
  whyForbidden(path: string): string | undefined;
  whyLinkIsForbidden(path: string): string | undefined;
  whyResolvedIsForbidden(resolved: ResolvedPath): string | undefined;
  /** Resolves a path, or refuses it. */
  describe(given: string): LocalEntry;
}

export function describeResolved(given: string, { end: path, loops }: ResolvedPath): LocalEntry {
  if (loops) throw fileFailed(given, 'its links form a loop');
  if (windowsRefuses(path.slice(parse(path).root.length).split(sep)))
    throw fileFailed(given, `a part of it is ${NOT_ON_WINDOWS}`);
  const stats = entryAt(path);
  if (!stats) return { path, kind: 'missing', size: 0, mode: 0, mtimeMs: 0 };
  if (!stats.isFile() && !stats.isDirectory()) throw fileFailed(path, 'it is a pipe, a socket or a device');
  const { size, mode, mtimeMs } = stats;
  return { path, kind: stats.isFile() ? 'file' : 'folder', size, mode: mode & 0o777, mtimeMs };
}
