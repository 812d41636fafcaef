/** The manifests of a set of kept files. docs/data.md describes them. A change to them needs a new `FORMAT`. */
import { randomBytes } from 'node:crypto';
import { attributeOf, type PathChange, type Forecast } from '../forecast.ts';

export const FORMAT = 1;

export type ToKeep = Pick<Forecast, 'changes' | 'alsoKeep' | 'onlyUnlinks' | 'replaced'>;

/** The name of a new set of kept files. It is recorded before anything is kept. */
export const newKeptName = () =>
  `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${randomBytes(6).toString('hex')}`;

/** A path as the manifests hold it: `./etc/hosts`, a character for each byte, and \x01 for a newline. */
export type Key = string;

export const keyOf = (path: string): Key =>
  path === '/' ? '.' : `.${Buffer.from(path).toString('latin1').replaceAll('\n', '\x01')}`;
export const pathOf = (key: Key) =>
  Buffer.from(key.slice(1).replaceAll('\x01', '\n'), 'latin1').toString() || '/';
export const parentOf = (key: Key): Key => key.slice(0, Math.max(1, key.lastIndexOf('/')));

/** The nearest comes first. */
export function foldersAbove(key: Key): Key[] {
  const folders: Key[] = [];
  for (let at = key; at !== '.'; at = parentOf(at)) folders.push(parentOf(at));
  return folders;
}

export const isCrontab = (path: string) => path.startsWith('crontab:');

/** Why a path is in the set. `above` is a folder on the way to another path, and is never restored. */
export interface Role {
  name: string;
  /** For a `move`. */
  to?: Key;
}

/** Whether a move can be reversed by moving back, which first needs a free place to move to. */
function movesBack(far: PathChange, byPath: Map<Key, PathChange>): boolean {
  if (far.action === 'edit' && far.type === 'folder') return false;
  if (foldersAbove(keyOf(far.path)).some((key) => byPath.get(key)?.action === 'edit')) return false;
  const passed = new Set<PathChange>();
  let at: PathChange | undefined = far;
  for (; at?.movedFrom !== undefined; at = byPath.get(keyOf(at.movedFrom))) {
    if (passed.has(at)) return false;
    passed.add(at);
  }
  return true;
}

/** Sorted, so that a folder comes before its entries. */
export function rolesOf({ changes, alsoKeep }: Omit<ToKeep, 'onlyUnlinks'>): Map<Key, Role> {
  const roles = new Map<Key, Role>();
  const byPath = new Map(changes.filter(({ path }) => !isCrontab(path)).map((one) => [keyOf(one.path), one]));
  for (const [key, { action }] of byPath) roles.set(key, { name: action });
  for (const [to, far] of byPath) {
    const from = far.movedFrom === undefined ? undefined : keyOf(far.movedFrom);
    if (from && byPath.has(from) && movesBack(far, byPath)) roles.set(from, { name: 'move', to });
  }
  for (const key of alsoKeep.filter((path) => !isCrontab(path)).map(keyOf)) {
    // A path that is also written to needs a true copy, whatever else happens to it.
    const written = { attributes: 'edit', delete: 'edit', move: 'edit' }[roles.get(key)?.name ?? ''];
    roles.set(key, { name: written ?? roles.get(key)?.name ?? 'also' });
  }
  for (const key of [...roles.keys()]) {
    for (let at = parentOf(key); !roles.has(at); at = parentOf(at)) roles.set(at, { name: 'above' });
  }
  return new Map([...roles].sort(([one], [two]) => (one < two ? -1 : 1)));
}

/** A move names its far end by the number of that line. */
export function roleLines(roles: Map<Key, Role>): string[] {
  const numbers = new Map([...roles.keys()].map((key, index) => [key, index + 1]));
  return [...roles].map(([key, { name, to }]) => `${name}${to ? `:${numbers.get(to) ?? ''}` : ''} ${key}`);
}

/** Every line of a manifest is some fields and then a key. No field starts with a dot. */
export function splitLine(line: string): [Key, string[]] {
  const at = line.indexOf(' .');
  return [line.slice(at + 1), line.slice(0, at).split(' ')];
}

export function parseRoles(lines: string[]): Map<Key, Role> {
  const split = lines.map(splitLine);
  return new Map(
    split.map(([key, [role = '']]) => {
      const [name = '', number] = role.split(':');
      const to = number === undefined ? undefined : split[Number(number) - 1]?.[0];
      return [key, to ? { name, to } : { name }];
    }),
  );
}

/** What is at a path. */
export interface State {
  type: PathChange['type'];
  /** Without the type. */
  mode: number;
  uid: number;
  gid: number;
  size: number;
  diskBytes: number;
  device: string;
  inode: string;
  links: number;
  /** Seconds, a dot and nanoseconds. */
  mtime: string;
  ctime: string;
  /** A link's target, or the SHA-256 of a file that was small enough. */
  digest: string | undefined;
  /** The fields by which a script sees that the path is still the same. */
  stamp: string;
}

const TYPES: Record<number, State['type']> = { 4: 'folder', 8: 'file', 10: 'link' };

export function parseStates(lines: string[]): Map<Key, State> {
  const states = new Map<Key, State>();
  for (const [key, fields] of lines.map(splitLine)) {
    const [
      mode = '',
      uid,
      gid,
      size,
      blocks,
      device = '',
      inode = '',
      links,
      mtime = '',
      ctime = '',
      target,
    ] = fields;
    if (mode.length === 64) {
      const hashed = states.get(key);
      if (hashed) hashed.digest = mode;
      continue;
    }
    const type = TYPES[parseInt(mode, 16) >> 12] ?? 'other';
    states.set(key, {
      type,
      mode: parseInt(mode, 16) & 0o7777,
      uid: Number(uid),
      gid: Number(gid),
      size: Number(size),
      diskBytes: Number(blocks) * 512,
      device,
      inode,
      links: Number(links),
      mtime,
      ctime,
      digest: type === 'link' ? target : undefined,
      stamp: [mode, uid, gid, inode, ...(type === 'file' ? [size, mtime] : [])].join(' '),
    });
  }
  return states;
}

export const identity = ({ device, inode }: State) => `${device}:${inode}`;

/** A file that was too large to hash is known by its inode, size and time. */
export function sameContent(one: State | undefined, two: State | undefined): boolean {
  if (!one || !two) return one === two;
  if (one.type !== two.type) return false;
  if (one.type === 'folder' || one.type === 'other') return true;
  if (one.digest !== undefined && two.digest !== undefined) return one.digest === two.digest;
  return one.inode === two.inode && one.size === two.size && one.mtime === two.mtime;
}

export const seconds = (state: State) => parseInt(state.mtime);

/** Like `sameContent`, but `now` may be a copy, which has another inode. BusyBox's cp drops the fraction of a second. */
export function isOrCopies(now: State | undefined, state: State | undefined): boolean {
  if (sameContent(state, now)) return true;
  if (state?.type !== 'file' || now?.type !== 'file' || state.digest !== undefined) return false;
  const times = [state.mtime, `${seconds(state)}.000000000`];
  return state.inode !== now.inode && state.size === now.size && times.includes(now.mtime);
}

export const sameAccess = (one: State | undefined, two: State | undefined) =>
  one?.mode === two?.mode && one?.uid === two?.uid && one?.gid === two?.gid;

export function changeOf(
  key: Key,
  from: State | undefined,
  to: State | undefined,
  same: boolean,
): PathChange {
  return {
    path: pathOf(key),
    action: same ? 'attributes' : !from ? 'create' : to ? 'edit' : 'delete',
    type: (from ?? to)?.type ?? 'other',
    bytes: from?.type === 'file' ? from.size : 0,
    ...(same && from && to && { attribute: attributeOf(from, to) }),
  };
}
