/** Seeded trees of files for property tests, and snapshots of them that share no code with the product. */
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';

export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(count: number): number {
    return createHash('sha256').update(`${this.#seed} ${this.#drawn++}`).digest().readUInt32BE() % count;
  }

  percent(share: number): boolean {
    return this.below(100) < share;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }
}

export interface Entry {
  path: string;
  kind: 'file' | 'folder' | 'link' | 'hard link';
  /** A file's text, a link's target, or the path of a hard link's first name. */
  content: string;
  mode: number;
  /** Only root can make it belong to another account. */
  isForeign: boolean;
  daysOld: number;
}

export const ORDINARY_ID = 61_001;
export const FOREIGN_ID = 61_002;

// Unquoted, a path falls apart at white space. No name ends in it, so no piece starts with a slash.
const FILES = ['a.txt', 'b.txt', 'c.log', 'd.log', 'app.conf', 'notes', '.hidden'];
const ODD_FILES = ['a b.txt', "it's.log", 'two\nlines', '-f', 'st*r.txt', 'größe.log', '$x"q', 'back\\slash'];
const FOLDERS = ['logs', 'www', 'old', 'my dir', '.cache'];
const LINKS = ['current', 'link.txt'];

/**
 * A link's target is one name, after at most one `..`. Wherever a command moves the link, it therefore
 * leads no further than into the folder above the tree, which the snapshots include.
 */
export function generateTree(random: Random, label: string): Entry[] {
  const entries = new Map<string, Entry>();
  const pathsOf = (kind: Entry['kind']) =>
    [...entries.values()].filter((entry) => entry.kind === kind).map(({ path }) => path);
  function add(kind: Entry['kind'], path: string, content: string, modes: number[]) {
    if (entries.has(path)) return;
    const mode = random.percent(75) ? modes[0]! : random.pick(modes);
    const daysOld = random.pick([1, 3, 20, 400]);
    entries.set(path, { path, kind, content, mode, isForeign: random.percent(8), daysOld });
  }
  const somewhere = (name: string) => join(random.percent(40) ? '.' : random.pick(pathsOf('folder')), name);

  const folderModes = [0o755, 0o700, 0o750, 0o2775, 0o1777, 0o555];
  add('folder', 'logs', '', folderModes);
  for (let count = 2 + random.below(3); count > 0; count--)
    add('folder', somewhere(random.pick(FOLDERS)), '', folderModes);
  for (let count = 8 + random.below(6); count > 0; count--) {
    const path = somewhere(random.pick(random.percent(25) ? ODD_FILES : FILES));
    const ending = random.pick(['\n', '\n', '\nport=80\n# end\n', '\nport=80', '\r\n\0\xff']);
    const text = random.percent(8) ? '' : `${label} ${count}${ending}`;
    add('file', path, text, [0o644, 0o600, 0o755, 0o640, 0o444, 0o4755, 0o666]);
  }
  add('folder', somewhere('empty'), '', folderModes);
  for (let count = random.below(3); count > 0; count--) {
    const target = random.percent(15) ? 'gone' : random.pick([...pathsOf('file'), ...pathsOf('folder')]);
    const below = pathsOf('folder').filter((path) => dirname(path) === dirname(target));
    const name = random.pick(LINKS);
    if (below.length > 0 && random.percent(30))
      add('link', join(random.pick(below), name), `../${basename(target)}`, [0]);
    else add('link', join(dirname(target), name), basename(target), [0]);
  }
  if (random.percent(25)) add('hard link', somewhere('same.txt'), random.pick(pathsOf('file')), [0]);
  return [...entries.values()];
}

/** `owner` is given where root makes the tree. */
export function writeTree(root: string, entries: Entry[], owner?: number): void {
  fs.mkdirSync(root, { recursive: true });
  if (owner !== undefined) fs.chownSync(root, owner, owner);
  for (const { path, kind, content } of entries) {
    if (kind === 'folder') fs.mkdirSync(join(root, path));
    else if (kind === 'file') fs.writeFileSync(join(root, path), content, 'latin1');
    else if (kind === 'link') fs.symlinkSync(content, join(root, path));
    else fs.linkSync(join(root, content), join(root, path));
  }
  for (const { path, kind, mode, isForeign, daysOld } of entries) {
    if (kind === 'hard link') continue;
    const id = isForeign ? FOREIGN_ID : owner;
    if (owner !== undefined) fs.lchownSync(join(root, path), id!, id!);
    if (kind !== 'link') fs.chmodSync(join(root, path), mode);
    // Half a day off, so that no file crosses a limit of `find -mtime` while a test runs.
    const time = Math.floor(Date.now() / 1000) - (daysOld + 0.5) * 86_400;
    fs.lutimesSync(join(root, path), time, time);
  }
}

export interface State {
  type: 'file' | 'folder' | 'link';
  content: string;
  mode: string;
  owner: string;
  /** Of a file, in seconds. */
  modified?: number;
  /** All the names of a file that has several. */
  names?: string[];
}

export type Snapshot = Record<string, State>;

export function snapshot(root: string): Snapshot {
  const states: Snapshot = {};
  const inodes = new Map<number, string[]>();
  function visit(path: string) {
    const stats = fs.lstatSync(path);
    const shared = { mode: (stats.mode & 0o7777).toString(8), owner: `${stats.uid}:${stats.gid}` };
    if (stats.isDirectory()) {
      states[path] = { type: 'folder', content: '', ...shared };
      for (const name of fs.readdirSync(path).sort()) visit(join(path, name));
    } else if (stats.isSymbolicLink())
      states[path] = { type: 'link', content: fs.readlinkSync(path), ...shared };
    else {
      const names = inodes.get(stats.ino) ?? [];
      inodes.set(stats.ino, names);
      names.push(path);
      const modified = Math.floor(stats.mtimeMs / 1000);
      states[path] = { type: 'file', content: fs.readFileSync(path, 'latin1'), ...shared, modified, names };
    }
  }
  visit(root);
  return states;
}

export interface Difference {
  path: string;
  action: 'create' | 'edit' | 'delete' | 'attributes';
  type: string;
  bytes: number;
}

export function differences(before: Snapshot, after: Snapshot): Difference[] {
  return Object.keys({ ...before, ...after }).flatMap((path): Difference[] => {
    const [old, now] = [before[path], after[path]];
    if (!old) return [{ path, action: 'create', type: now!.type, bytes: 0 }];
    const was = { path, type: old.type, bytes: old.type === 'file' ? old.content.length : 0 };
    if (!now) return [{ ...was, action: 'delete' }];
    if (old.type !== now.type || old.content !== now.content) return [{ ...was, action: 'edit' }];
    const isSame = old.mode === now.mode && old.owner === now.owner && old.modified === now.modified;
    return isSame ? [] : [{ ...was, action: 'attributes' }];
  });
}
