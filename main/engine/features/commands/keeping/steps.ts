/** Decides, path by path, what an undo does. It touches nothing. */
import type { OnConflict } from '../../../../contract/undo.ts';
import { differenceOf, timeDiffers, type Entry } from './entries.ts';
import { isOrCopies, parentOf, sameAccess, sameContent, seconds, type Key, type State } from './format.ts';
import { canOwn, goneRefusal } from './shell.ts';
import type { Survey } from './survey.ts';
import { named } from './words.ts';

export interface Step {
  entry: Entry;
  now: State | undefined;
  /** How the old state returns. A `link` is the kept hard link, and a `move` comes from `entry.role.to`. */
  by: 'attributes' | 'remove' | 'folder' | 'copy' | 'link' | 'move';
  /** Whether the old time is put back. */
  time: boolean;
}

export interface Steps {
  /** A folder comes before its entries. */
  steps: Map<Key, Step>;
  conflicts: Key[];
  stays: string[];
}

const NOTES = {
  hidden: 'Not put back, because this account can no longer look there',
  lost: 'Not put back, because no whole copy is kept',
  noFolder: 'Not put back, because the folder above is gone or is a link now',
  occupied: 'Not removed, because other files are in there by now',
  onlyCopy: 'Not moved back, because the old place is not free',
  away: 'Not put back, because what was moved stays in its new place',
  written: 'Put back with what was written since',
  parted: 'Put back without the hard links to other files',
  foreign: 'Put back under another owner or group, because this account cannot set the old one',
};
type Note = keyof typeof NOTES;

/**
 * The mode and the owners are each as at one of these ends, as a cut undo leaves them. chown drops set-id bits, and a
 * plain account opens a folder to itself while it works there.
 */
function isHalfway(now: State, ends: (State | undefined)[]): boolean {
  const opened = now.type === 'folder' ? 0o700 : 0;
  const modes = ends.flatMap((end) => (end ? [end.mode, end.mode & 0o1777, end.mode | opened] : []));
  return modes.includes(now.mode) && ends.some((end) => end?.uid === now.uid && end.gid === now.gid);
}

/** For a set that was never compared, whatever is there now counts as what the command left. */
function asIfCompared(entry: Entry, now: State | undefined): Entry {
  const { before, role } = entry;
  const isUnwritten = role.name === 'attributes' || (entry.linked === true && !entry.copy);
  const same = sameContent(before, now) || (isUnwritten && before?.inode === now?.inode);
  return { ...entry, after: now, same };
}

/** In a set that was never compared: the path is as the command was meant to leave it, and no content is removed. */
function losesNothing({ role, after }: Entry, origin: Entry | undefined): boolean {
  if (!after) return role.name === 'delete' || role.name === 'move';
  return after.inode === origin?.before?.inode && sameContent(origin.before, after);
}

/** What has to return, and whether somebody has changed the path since. Undefined where it is as it was. */
function needOf(entry: Entry, view: Survey, isFarEnd: boolean) {
  const { key, before, after, same, role } = entry;
  const now = view.now.get(key);
  const asLeft = isOrCopies(now, after);
  const returned = isOrCopies(now, before) && !(asLeft && now?.inode === after?.inode);
  if (same ? now?.type === before?.type : returned) {
    if (!before || !now) return undefined;
    // A later write has its own time, which stays.
    const time = same
      ? timeDiffers(entry) && now.mtime !== before.mtime && seconds(now) === seconds(after ?? now)
      : now.type === 'file' && seconds(now) !== seconds(before) && now.inode === before.inode;
    const accessDiffers = same && sameAccess(before, after) ? false : !sameAccess(before, now);
    if (!time && (!accessDiffers || (!canOwn(view.account, before) && before.mode === now.mode)))
      return undefined;
    const ends = [before, after, view.entries.get(role.to ?? '')?.after];
    return { content: false, time, conflict: accessDiffers && !isHalfway(now, ends) };
  }
  if (same && differenceOf(entry) === 'time') return undefined;
  // An undo first clears the place of a folder or of a moved file, and may have been cut there.
  const cleared = !now && (isFarEnd || (before?.type === 'folder') !== (after?.type === 'folder'));
  const hasAccessAsLeft = now?.type === 'folder' ? isHalfway(now, [after]) : sameAccess(after, now);
  return { content: true, time: true, conflict: same || !((asLeft && hasAccessAsLeft) || cleared) };
}

function sourceOf(entry: Entry, view: Survey, note: (note: Note) => void): Step['by'] | undefined {
  const { key, before, role } = entry;
  if (!before) return 'remove';
  if (before.type === 'folder') return 'folder';
  // A folder that was swapped for a link during the keeping gives another's file, which root must not hand over.
  const isOwn = (kept: State | undefined) =>
    kept !== undefined && (view.account.uid !== 0 || kept.inode === before.inode || sameAccess(kept, before));
  const link = isOwn(view.links.get(key)) ? view.links.get(key) : undefined;
  const far = role.to === undefined ? undefined : view.now.get(role.to);
  const hasCopy = isOwn(entry.copy) && sameContent(entry.copy, view.copies.get(key));
  const left = role.to === undefined ? undefined : view.entries.get(role.to)?.after;
  const wentThere =
    before.type === 'file' && far?.type === 'file' && (entry.moved || far.inode === before.inode);
  if (link && sameContent(before, link)) return 'link';
  if (wentThere && (sameContent(before, far) || (entry.moved && isOrCopies(far, left)))) return 'move';
  if (hasCopy) {
    if (entry.linked && view.now.get(key)?.inode !== before.inode) note('parted');
    return 'copy';
  }
  if (!link && !wentThere) return undefined;
  note('written');
  return link ? 'link' : 'move';
}

/** Why a step cannot be taken, given the others. */
function obstacleTo(
  { entry, now, by }: Step,
  steps: Map<Key, Step>,
  view: Survey,
  waiting: Map<Key, Key>,
): Note | undefined {
  if (by === 'attributes') return undefined;
  const { key, role } = entry;
  const above = steps.get(parentOf(key));
  const hasFolder =
    above && above.by !== 'attributes'
      ? above.by === 'folder'
      : view.now.get(parentOf(key))?.type === 'folder';
  if (by !== 'remove' && !hasFolder) return 'noFolder';
  if (now?.type === 'folder' && view.listings.get(key)?.some((inside) => steps.get(inside)?.by !== 'remove'))
    return 'occupied';
  if (by === 'move' && (steps.get(role.to ?? '')?.by ?? 'attributes') === 'attributes') return 'away';
  const origin = waiting.get(key);
  return now && origin !== undefined && !steps.has(origin) ? 'onlyCopy' : undefined;
}

export function stepsOf(view: Survey, onConflict: OnConflict): Steps {
  const steps = new Map<Key, Step>();
  const conflicts = new Set<Key>();
  const notes = new Map<Key, Note>();
  const later = new Map<Key, Note>();
  /** From the far end of a move to its origin, as long as the far end is the only version of that file. */
  const waiting = new Map<Key, Key>();
  const origins = new Map([...view.entries.values()].map((entry) => [entry.role.to, entry]));
  for (const [key, stored] of view.entries) {
    const now = view.now.get(key);
    const entry = stored.seen ? stored : asIfCompared(stored, now);
    if (entry.hidden) notes.set(key, 'hidden');
    const need = differenceOf(entry) === 'none' ? undefined : needOf(entry, view, origins.has(key));
    if (!need) continue;
    if (need.content && entry.role.to && entry.before?.type === 'file' && !entry.copy)
      waiting.set(entry.role.to, key);
    if (need.conflict || !(entry.seen || losesNothing(entry, origins.get(key)))) conflicts.add(key);
    if (conflicts.has(key) && onConflict !== 'replace') continue;
    const by = need.content ? sourceOf(entry, view, (note) => later.set(key, note)) : 'attributes';
    if (by) steps.set(key, { entry, now, by, time: need.time });
    else if (entry.copy && onConflict === 'stop') throw goneRefusal();
    else {
      notes.set(key, 'lost');
      // What was moved has left its new place. It may return there when a later change is undone.
      if (entry.moved && entry.role.to && onConflict !== 'replace') conflicts.add(entry.role.to);
    }
  }
  // Each step that drops out can take others along, upwards and downwards, so the direction alternates.
  for (let order = [...steps.values()], size = Infinity; steps.size < size; order = order.reverse()) {
    size = steps.size;
    for (const step of order) {
      const obstacle = steps.has(step.entry.key) && obstacleTo(step, steps, view, waiting);
      if (!obstacle) continue;
      steps.delete(step.entry.key);
      notes.set(step.entry.key, obstacle);
      if (obstacle === 'noFolder') conflicts.add(step.entry.key);
    }
  }
  for (const [key, { entry, now, by }] of steps) {
    const keepsOwner = by === 'move' || by === 'link' || (now && now.inode === entry.before?.inode);
    const ownerDiffers =
      !keepsOwner || (now && (now.uid !== entry.before?.uid || now.gid !== entry.before.gid));
    const note =
      entry.before && ownerDiffers && !canOwn(view.account, entry.before) ? 'foreign' : later.get(key);
    if (note) notes.set(key, note);
  }
  const stays = [...Map.groupBy(notes, ([, note]) => note)].flatMap(([note, some]) =>
    named(
      NOTES[note],
      some.map(([key]) => key),
    ),
  );
  return { steps, conflicts: [...conflicts], stays };
}
