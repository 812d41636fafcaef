/** Works out what a loaded folder does to its destination. It only looks, so a refusal changes nothing. */
import { readdirSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, sep } from 'node:path';
import { unsafeEntry, type ArchiveItem } from './archive-extractor.ts';
import { fileFailed } from './file-errors.ts';
import { entryAt, resolveLinks, resolveOnDisk, isInside, linkAt } from './real-path.ts';
import type { Selection } from './selection.ts';

export interface Addition {
  path: string;
  item: Exclude<ArchiveItem, { kind: 'leftOut' }>;
}

export interface FolderPlan {
  /** Children before their parents. */
  removals: string[];
  /** Parents before their children. */
  additions: Addition[];
}

/** Lists what `replace` removes from a folder. Returns whether nothing of the old content stays. */
function prune(
  selection: Selection,
  items: Map<string, ArchiveItem>,
  parent: string,
  removals: string[],
): boolean {
  let emptied = true;
  for (const entry of readdirSync(selection.pathOf(parent), { withFileTypes: true })) {
    const name = posix.join(parent, entry.name);
    const path = selection.pathOf(name);
    const coming = items.get(name)?.kind;
    if (coming === 'leftOut' || selection.excludes(name) || selection.skipReason(name)) {
      emptied = false;
      continue;
    }
    const isClear = !entry.isDirectory() || prune(selection, items, name, removals);
    if (entry.isDirectory() && coming === 'folder') emptied = false;
    else if (isClear) removals.push(path);
    else if (coming)
      throw fileFailed(path, 'the server has a file there, and this folder holds entries that must stay');
    else emptied = false;
  }
  return emptied;
}

/** Where an entry goes in a merge. A link to a folder inside the destination is followed, and stays. */
function mergedPath(selection: Selection, name: string, { path, item }: Addition): string {
  const resolved = linkAt(path) !== undefined && item.kind !== 'link' ? resolveOnDisk(path) : undefined;
  const leavesDestination = resolved && !isInside(selection.folder, resolved.end);
  if (leavesDestination || selection.bounds.whyForbidden(resolved?.end ?? path)) {
    throw unsafeEntry(name, 'would be written through a link on this computer that leads out of bounds');
  }
  return resolved && item.kind === 'folder' ? resolved.end : path;
}

function refuseOtherKind({ path, item }: Addition): void {
  const existing = entryAt(path);
  if (!existing || existing.isDirectory() === (item.kind === 'folder')) return;
  const here = existing.isDirectory() ? 'folder' : 'file';
  throw fileFailed(
    path,
    `it is a ${here}, and a ${item.kind} on the server. Move it, or use if_exists "replace"`,
  );
}

/** After a name, where `..` leads depends on links that a later load could change. */
function hasInnerDotDot(target: string): boolean {
  const parts = target.split('/').filter((part) => part !== '' && part !== '.');
  return parts.some((part, index) => part === '..' && index > 0 && parts[index - 1] !== '..');
}

/** Judges each link by where it would lead once everything is in place. */
function linkChecker(selection: Selection, additions: Addition[]) {
  const coming = new Map(additions.map(({ path, item }) => [path, item]));
  const readLink = (path: string) => {
    const item = coming.get(path);
    if (!item) return linkAt(path);
    if (item.kind !== 'link') return undefined;
    // Such a link is left out, and takes with it the links that lead through it.
    return isAbsolute(item.target) || hasInnerDotDot(item.target) ? path : item.target;
  };
  return (path: string, target: string): string | undefined => {
    // An ordinary account may not make one.
    if (process.platform === 'win32') return 'a link, which is not made on Windows';
    const outside = 'a link that points outside the folder';
    if (isAbsolute(target)) return outside;
    const resolved = resolveLinks(dirname(path) + sep + target, readLink);
    if (![resolved.end, ...resolved.links].every((step) => isInside(selection.folder, step))) return outside;
    if (resolved.loops || hasInnerDotDot(target)) return 'a link that may point outside the folder, or loops';
    const why = selection.bounds.whyResolvedIsForbidden(resolved);
    return why ? `a link to what is ${why}` : selection.bounds.whyLinkIsForbidden(path);
  };
}

export function planFolder(
  selection: Selection,
  items: Map<string, ArchiveItem>,
  replace: boolean,
): FolderPlan {
  const paths = new Map([['.', selection.folder]]);
  const named: (Addition & { name: string })[] = [];
  for (const [name, item] of items) {
    if (item.kind === 'leftOut') continue;
    const spelled = join(paths.get(posix.dirname(name)) ?? selection.folder, posix.basename(name));
    // A replacement first removes every link and file that is in the way.
    const path = replace ? spelled : mergedPath(selection, name, { path: spelled, item });
    paths.set(name, path);
    named.push({ name, path, item });
  }

  const whyLinkIsSkipped = linkChecker(selection, named);
  const staying = new Map(items);
  const additions = named.filter(({ name, path, item }) => {
    const skipReason = item.kind === 'link' && whyLinkIsSkipped(path, item.target);
    if (!skipReason) return true;
    selection.leaveOut(name, skipReason);
    staying.set(name, { kind: 'leftOut' });
    return false;
  });

  const removals: string[] = [];
  const top = entryAt(selection.folder);
  if (!replace) additions.forEach(refuseOtherKind);
  else if (top?.isDirectory()) prune(selection, staying, '', removals);
  else if (top) removals.push(selection.folder);
  return { removals, additions };
}
