/** What the rules of the basic file programs share about their operands. */
import { posix } from 'node:path';
import type { Content } from '../content.ts';
import { isWithin } from '../disk.ts';
import { Failure, FAILURE } from '../errors.ts';
import type { FileSystem } from '../file-system.ts';
import { WRITE } from '../path-resolver.ts';
import type { Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { withoutFailure } from './variant.ts';

export const endsInDot = (path: string) => /(^|\/)\.\.?\/*$/.test(path);

export const withoutSlash = (path: string) => path.replace(/(?<=[^/])\/+$/, '');

export const toolsDiffer = (step: Step) => step.unknown('its versions differ in what they do here');

/** Whether a name on the way does not exist. `rm -f` and `touch -c` forgive that, and not every other obstacle. */
export function isAbsent(fs: FileSystem, path: string): boolean {
  try {
    return !fs.locate(path, true).entry;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return posix.dirname(path) !== path && isAbsent(fs, posix.dirname(path));
  }
}

/** BusyBox may take the slash off the name of a file, for which GNU fails. */
export function losesSlash(fs: FileSystem, path: string): boolean {
  if (fs.account.isGnu || !/[^/]\/+$/.test(path)) return false;
  return (fs.find(withoutSlash(path), false)?.entry?.type ?? 'folder') !== 'folder';
}

/** Whether a name can be moved or hard-linked from one place to the other. */
export function isOneDisk(fs: FileSystem, from: Location, to: Location): boolean {
  if (from.folder === to.folder) return true;
  const isBetween = (mount: string) => isWithin(from.parent.path, mount) !== isWithin(to.parent.path, mount);
  return from.folder.device === to.folder.device && ![...fs.account.mountPoints].some(isBetween);
}

/** Where a program that makes a file or, with `isFolder`, a folder at this path would put it. */
export function locateNew(fs: FileSystem, path: string, isFolder: boolean): Location {
  const at = fs.locate(path, false);
  if (path.endsWith('/') && !isFolder) throw FAILURE;
  return at;
}

/** Pairs each source of `cp`, `mv`, `install` or `ln` with the path that it gets. */
export function destinations(step: Step, operands = step.operands, followsLast = true): [string, string][] {
  const { fs, has, values } = step;
  const [named, ...more] = values('-t --target-directory');
  const isExact = has('-T --no-target-directory');
  if (more.length > 0 || (named !== undefined && isExact))
    throw step.unknown('it names several destinations');
  const sources = named === undefined ? operands.slice(0, -1) : operands;
  const last = named ?? operands.at(-1) ?? '';
  if (sources.length === 0) throw FAILURE;
  for (const path of sources) fs.prefetch(path);

  if (isExact || fs.find(last, followsLast || named !== undefined)?.entry?.type !== 'folder') {
    if (named === undefined && sources.length === 1) return sources.map((source) => [source, last]);
    throw fs.account.isGnu ? FAILURE : toolsDiffer(step);
  }
  const names = sources.map((source) => posix.basename(source));
  if (names.includes('..') || names.includes('')) throw step.unknown('one of its sources has no name');
  const plain = names.filter((name) => name !== '.');
  if (new Set(plain).size < plain.length) throw step.unknown('two of its sources have the same name');
  if (step.program !== 'ln' && sources.some((path) => losesSlash(fs, path))) throw toolsDiffer(step);
  return sources.map((source) => [source, `${last}/${posix.basename(source)}`]);
}

/** Whether `-n` or `-u` leaves alone what is at `to`. */
export function isSpared(step: Step, from: Location, to: Location): boolean {
  const [source, old] = [from.entry, to.entry];
  if (!source || !old) return false;
  if (step.has('-n --no-clobber')) {
    if (step.has('-f --force') || (!step.fs.account.isGnu && old.type !== 'file')) throw toolsDiffer(step);
    // Some versions of GNU's tools report this as an error.
    step.mayFail();
    return true;
  }
  if (!step.has('-u --update')) return false;
  if (source.type !== 'file' || old.type !== 'file' || source.mtime === old.mtime)
    throw step.unknown('it is not clear which of two files is newer');
  return (source.mtime ?? Infinity) < (old.mtime ?? Infinity);
}

/**
 * Some builds of BusyBox copy into the file that is in the way, and others make a new one. Throws unless both give
 * the same list of changes. `isAlike` says that both leave the same mode and owner.
 */
export function requireEitherWay(step: Step, at: Location, { size }: Content, isAlike: boolean): void {
  const old = at.entry;
  const isEdit = size !== undefined && size !== (old?.content.size ?? size);
  if (old?.type !== 'file' || old.links > 1 || !(isEdit || isAlike)) throw toolsDiffer(step);
  withoutFailure(step, () => [at, at.parent].forEach((needed) => step.fs.require(needed, WRITE)));
}
