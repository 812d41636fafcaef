/** The net difference between the server's disk and the tree that a pass has left. */
import { attributeOf, type PathChange } from '../forecast.ts';
import type { Content } from './content.ts';
import { childPath } from './disk.ts';
import { PENDING, Unknown } from './errors.ts';
import { hasPlaceholder } from './placeholders.ts';
import type { Stat } from './stat-scripts.ts';
import type { Entry, Location, Tree } from './tree.ts';

/** A file that is written to, whose old and new content have still to be compared. */
export interface Rewritten {
  change: PathChange;
  content: Content;
  /** What the change amounts to if they are the same. */
  hasOtherAttributes: boolean;
}

const hasOwnContent = ({ type, real, content }: Entry) =>
  type === 'folder' || (real !== undefined && content.file === real.path);

const differsFrom = (entry: Entry, stat: Stat) =>
  stat.mode !== entry.mode ||
  stat.uid !== entry.uid ||
  stat.gid !== entry.gid ||
  (entry.isDated === true && entry.mtime !== stat.mtime);

const isAltered = (entry: Entry) =>
  entry.real !== undefined && (!hasOwnContent(entry) || differsFrom(entry, entry.real.stat));

export class Differences {
  readonly changes: PathChange[] = [];
  readonly rewritten: Rewritten[] = [];
  /** The new files, with what they hold. */
  readonly created: { change: PathChange; content: Content }[] = [];
  readonly alsoKeep = new Set<string>();
  readonly unknown = new Set<string>();
  /** What is left under a name with a placeholder. */
  readonly unnamed: PathChange[] = [];
  readonly #tree: Tree;
  /** The paths at which another file takes the place of the old one. */
  readonly replaced: string[] = [];
  /** Of files with several names, how many of the names were seen. */
  readonly #namesSeen = new Map<Entry, number>();
  #isPending = false;

  /** Throws `PENDING` until all that is in moved folders has been listed. */
  constructor(tree: Tree) {
    this.#tree = tree;
    if (tree.edits.length === 0) return;
    this.#compare(tree.root, tree.disk.stat('/'), undefined);
    if (this.#isPending) throw PENDING;
    for (const entry of tree.hardLinked.values()) {
      if (entry.type === 'file' && isAltered(entry) && entry.links > (this.#namesSeen.get(entry) ?? 0))
        this.unknown.add(`${entry.real?.path ?? ''} has other names (hard links), which change with it.`);
    }
  }

  #deleteAll(path: string, stat: Stat): void {
    this.changes.push({
      path,
      action: 'delete',
      type: stat.type,
      bytes: stat.type === 'file' ? stat.size : 0,
    });
    this.#deleteBelow(path, stat);
  }

  #deleteBelow(folder: string, { type }: Stat): void {
    const { disk } = this.#tree;
    for (const name of type === 'folder' ? (this.#guarded(() => disk.names(folder, true)) ?? []) : []) {
      const path = childPath(folder, name);
      const stat = this.#guarded(() => disk.stat(path));
      if (stat) this.#deleteAll(path, stat);
    }
  }

  #guarded<Result>(look: () => Result): Result | undefined {
    try {
      return look();
    } catch (error) {
      if (error instanceof Unknown) this.unknown.add(error.message);
      else if (error === PENDING) this.#isPending = true;
      else throw error;
      return undefined;
    }
  }

  #compareEntry(path: string, before: Stat | null, entry: Entry, movedFrom: string | undefined): void {
    const { real, content, type } = entry;
    const isSame = before !== null && real?.stat.inode === before.inode;
    const moved = movedFrom !== undefined && movedFrom !== path && !isSame ? { movedFrom } : undefined;
    if (moved && isAltered(entry)) this.alsoKeep.add(moved.movedFrom);
    if (real && real.stat.links > 1) this.#namesSeen.set(entry, (this.#namesSeen.get(entry) ?? 0) + 1);
    if (!before) {
      const change: PathChange = { path, action: 'create', type, bytes: 0, ...moved };
      (hasPlaceholder(path) ? this.unnamed : this.changes).push(change);
      if (type === 'file' && !hasPlaceholder(path)) this.created.push({ change, content });
      return;
    }
    const bytes = before.type === 'file' ? before.size : 0;
    const change: PathChange = { path, action: 'edit', type: before.type, bytes, ...moved };
    const isKept = isSame && hasOwnContent(entry);
    if (!isSame) this.replaced.push(path);
    if (before.type !== type) this.changes.push(change);
    else if (type === 'file' && !isKept)
      this.rewritten.push({ change, content, hasOtherAttributes: differsFrom(entry, before) });
    else if (type === 'link' && !isKept && this.#isRetargeted(path, entry)) this.changes.push(change);
    else {
      if (differsFrom(entry, before))
        this.changes.push({ path, action: 'attributes', type, bytes, attribute: attributeOf(before, entry) });
      if (!isKept) this.alsoKeep.add(path);
    }
  }

  #isRetargeted(path: string, entry: Entry): boolean {
    const tree = this.#tree;
    const isKnown = entry.content.bytes !== undefined || entry.content.file !== undefined;
    return (
      !isKnown || this.#guarded(() => tree.disk.details(path).target !== tree.target(entry, path)) !== false
    );
  }

  /** `carriedFrom` is where a move of a folder above has taken it from. */
  #compare(at: Location, before: Stat | null, carriedFrom: string | undefined): void {
    const { path, entry } = at;
    const tree = this.#tree;
    if (before && !entry) this.#deleteAll(path, before);
    if (!entry) return;
    const movedFrom = entry.real && (entry.movedFrom ?? carriedFrom);
    this.#compareEntry(path, before, entry, movedFrom);
    if (before && entry.type !== 'folder') this.#deleteBelow(path, before);
    if (entry.type !== 'folder') return;

    const wasFolder = before?.type === 'folder';
    const names = new Set(entry.children?.keys());
    if (entry.real?.path !== path) {
      for (const name of this.#guarded(() => tree.names(entry, true)) ?? []) names.add(name);
      for (const name of (wasFolder && this.#guarded(() => tree.disk.names(path, true))) || [])
        names.add(name);
    }
    for (const name of names) {
      this.#guarded(() => {
        const child = tree.child(at, entry, name);
        const source = movedFrom ? childPath(movedFrom, name) : undefined;
        const isCarried =
          source !== undefined && tree.disk.stat(source)?.inode === child.entry?.real?.stat.inode;
        this.#compare(child, wasFolder ? tree.disk.stat(child.path) : null, isCarried ? source : undefined);
      });
    }
  }
}
