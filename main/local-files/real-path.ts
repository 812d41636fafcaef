import { existsSync, lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { dirname, isAbsolute, join, parse, relative, sep } from 'node:path';
import { codeOf } from '../contract/refusal.ts';

const MAX_LINKS = 40;
const separators = sep === '/' ? '/' : /[\\/]/;

export function isInside(folder: string, path: string): boolean {
  const relativePath = relative(folder, path);
  return relativePath !== '..' && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath);
}

/** What is at the path itself, without following a link there. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function linkAt(path: string): string | undefined {
  try {
    return entryAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    // What cannot be examined cannot be opened either; the attempt to use it will say why.
    return undefined;
  }
}

export function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

export interface ResolvedPath {
  /** Where the path leads, whether or not anything is there. */
  end: string;
  /** The links that were crossed. */
  links: string[];
  loops: boolean;
}

/** Follows an absolute path as the system would. Unlike realpath, it also follows dangling links. */
export function resolveLinks(path: string, readLink = linkAt): ResolvedPath {
  const links: string[] = [];
  const remaining: string[] = [];
  let end = '';
  const enter = (target: string) => {
    const { root } = parse(target);
    if (root) end = root;
    remaining.unshift(...target.slice(root.length).split(separators));
  };
  enter(path);
  for (let name = remaining.shift(); name !== undefined; name = remaining.shift()) {
    const next = join(end, name);
    const target = readLink(next);
    if (target === undefined) end = next;
    else if (links.push(next) > MAX_LINKS) return { end: next, links, loops: true };
    else enter(target);
  }
  return { end, links, loops: false };
}

/** As `follow`, with the end in the disk's own spelling: its letter case, and no Windows short names. */
export function resolveOnDisk(path: string): ResolvedPath {
  const resolved = resolveLinks(path);
  const existing = nearestExisting(resolved.end);
  // On Windows even the root can be missing, as for a drive that is unplugged.
  if (!existsSync(existing)) return resolved;
  return { ...resolved, end: join(realpathSync.native(existing), relative(existing, resolved.end)) };
}
