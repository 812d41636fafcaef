/** All that a set knows of one path. */
import { parentOf, parseRoles, parseStates, sameAccess, splitLine } from './format.ts';
import type { Key, Role, State } from './format.ts';
import { goneRefusal, may, type Account } from './shell.ts';

export interface Entry {
  key: Key;
  role: Role;
  /** The folder inside the set that holds its manifests and copies. */
  part: string;
  /** Undefined where nothing was at the path. */
  before: State | undefined;
  after: State | undefined;
  /** `after`, `same` and `moved` are known. */
  seen: boolean;
  /** The content is the same before and after. */
  same: boolean;
  /** The very file went to `role.to`. */
  moved?: boolean;
  /** Of the copy in `files`, when it was made. */
  copy?: State | undefined;
  /** It has a hard link in `links`. */
  linked?: boolean;
  /** The command closed a folder above it to this account. */
  hidden?: boolean;
}

/** `first` and `second` are the lists of the manifests `before` and `after`. The second may be missing. */
export function entriesOf(first: string[][], second: string[][], account: Account, part = '.'): Entry[] {
  const [paths = [], beforeLines = [], copyLines = [], how = [], end] = first;
  const [afterLines = [], verdicts] = second;
  if (end?.[0] !== 'end') throw goneRefusal();
  const [befores, copies, afters] = [
    parseStates(beforeLines),
    parseStates(copyLines),
    parseStates(afterLines),
  ];
  const said = new Set(
    [...how, ...(verdicts ?? [])].map(splitLine).map(([key, [word = '']]) => `${word} ${key}`),
  );
  const seen = verdicts !== undefined;
  const closed = new Set<Key>();
  const entries: Entry[] = [];
  for (const [key, role] of parseRoles(paths)) {
    const [before, after, copy] = [befores.get(key), afters.get(key), copies.get(key)];
    const hidden = !after && closed.has(parentOf(key));
    if (hidden || (after?.type === 'folder' && !may(account, after, 1))) closed.add(key);
    if (role.name === 'above') continue;
    if (before) before.digest ??= copy?.digest;
    entries.push({
      key,
      role,
      part,
      before,
      after,
      seen,
      hidden,
      same: said.has(`same ${key}`) || (seen && !before && !after),
      moved: said.has(`moved ${key}`),
      copy: !seen || said.has(`holds ${key}`) ? copy : undefined,
      linked: said.has(`${seen ? 'pins' : 'link'} ${key}`),
    });
  }
  return entries;
}

/** The time of a folder follows its entries, and that of a file follows its size, so neither is a change by itself. */
export const timeDiffers = ({ role, before, after }: Entry) =>
  before?.mtime !== after?.mtime &&
  (before?.type === 'folder'
    ? role.name === 'attributes'
    : before?.type !== 'other' && before?.size === after?.size && role.name !== 'delete');

export function differenceOf(entry: Entry): 'none' | 'time' | 'access' | 'content' {
  if (entry.hidden) return 'none';
  if (!entry.same) return 'content';
  if (!sameAccess(entry.before, entry.after)) return 'access';
  return timeDiffers(entry) ? 'time' : 'none';
}
