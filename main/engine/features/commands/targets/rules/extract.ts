/** What tar, unzip and rsync share: they put a list of entries below one folder. */
import { posix } from 'node:path';
import { limits } from '../../../../../contract/limits.ts';
import { childPath } from '../disk.ts';
import { cannotFollow, Failure } from '../errors.ts';
import type { Step } from '../rule.ts';
import type { Entry, Location } from '../tree.ts';
import { withoutFailure } from './variant.ts';

export interface Member {
  /** Relative to the folder. */
  name: string;
  type: Entry['type'];
}

/** Each file whose old and new content are compared costs a pass through the archive. */
const COMPARED = { files: 20, archiveBytes: 4 * 1024 * 1024 };

/** Says for each file in turn whether its content may still be read from the archive. */
export function comparisonBudget(archiveBytes = Infinity): (at: Location) => boolean {
  let left = archiveBytes <= COMPARED.archiveBytes ? COMPARED.files : 0;
  return (at) => (at.entry ? left-- : left) > 0;
}

function namesOf(step: Step, name: string): string[] {
  const names = name.split('/').filter((part) => part !== '' && part !== '.');
  if (name.startsWith('/') || names.includes('..'))
    throw step.unknown('the archive holds a path that leads out of its folder');
  return names;
}

/** Where a member goes. The folders above it are made, and none of them may be a link. */
export function locateMember(step: Step, folder: Location, name: string): Location {
  const { fs } = step;
  return namesOf(step, name).reduce((above, part) => {
    if (!above.entry) fs.makeFolder(above);
    if (above.entry?.type === 'link')
      throw cannotFollow(above.path, 'files would be written through this link');

    return fs.child(above, part);
  }, folder);
}

/** Asks about all the paths in two round trips: the top level first, since little may lie below it. */
function lookAhead(step: Step, folder: Location, members: Member[]): void {
  const { fs } = step;
  const paths = members.map(({ name }) => namesOf(step, name));
  const tops = new Set(paths.flatMap((names) => names.slice(0, 1)));
  fs.each(tops, (name) => fs.child(folder, name));
  const existing = new Set([...tops].filter((name) => fs.child(folder, name).entry?.real));
  fs.each(paths, (names) => {
    if (existing.has(names[0] ?? '')) fs.find(childPath(folder.path, posix.join(...names)), false);
  });
}

/** Calls `put` for each member in order. Where it goes, there is a folder only if the member is one. */
export function extract<Item extends Member>(
  step: Step,
  folder: Location,
  members: Item[],
  put: (member: Item, at: Location) => void,
): void {
  if (members.length > limits.previewFiles) throw step.unknown('it handles too many files to list');
  withoutFailure(step, () => {
    lookAhead(step, folder, members);
    for (const member of members) {
      const at = locateMember(step, folder, member.name);
      if (member.type === 'other') throw cannotFollow(at.path, 'it would be a device, a socket or a pipe');
      if (at.entry && (at.entry.type === 'folder') !== (member.type === 'folder'))
        throw cannotFollow(at.path, 'a folder and something else would take the same name');
      put(member, at);
    }
  });
}

/** For a change that the program tries, and does without where it is not allowed. */
export function attempt(change: () => void): boolean {
  try {
    change();
    return true;
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}
