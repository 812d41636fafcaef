/** Sorts the steps of an undo by the means that each needs, and checks that the disks have room. */
import { Refusal } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import { sizeInWords } from '../../../../contract/words.ts';
import { BLOCK } from './decide-program.ts';
import {
  foldersAbove,
  identity,
  isOrCopies,
  parentOf,
  pathOf,
  sameAccess,
  sameContent,
  type Key,
  type State,
} from './format.ts';
import { canOwn, may } from './shell.ts';
import type { Step } from './steps.ts';
import type { Survey } from './survey.ts';

export interface Layout {
  /** One for each disk. `tops` are renamed into place, and take the other steps along. */
  stages: { folder: Key; steps: Step[]; tops: Step[] }[];
  /** These return as the kept hard link itself, which then leaves the set. */
  linked: Set<Step>;
  /** Another name of the same file: in the stage, or with `inode` in its place already. */
  mates: Map<Step, { key: Key; inode?: string }>;
  /** Staged folders that get their mode and time only at the end. */
  opened: Set<Step>;
  /** Folders that a plain account must open to itself first. */
  unlocked: Step[];
  /** A folder is in the way of a file, or the reverse. */
  clearFirst: Step[];
  /** In rounds, since one file may have to leave before another takes its place. */
  moves: Step[][];
  /** Written into the file that is there, which has other names or users. */
  rewrites: Step[];
  /** Something is at the path when its turn comes. */
  replacing: Set<Step>;
  removeLast: Step[];
  /** With the state that each has by then, where that is known. */
  attributes: Map<Step, State | undefined>;
}

/** Folders that can move back as a whole, with all that is in them. Gives each step's far end. */
function wholeMoves(steps: Map<Key, Step>): { tops: Step[]; carried: Map<Step, Step> } {
  const inside = Map.groupBy(steps.values(), ({ entry }) => parentOf(entry.key));
  function pairs(near: Step, to: Key): [Step, Step][] | undefined {
    const [far, { key, before, role }] = [steps.get(to), near.entry];
    if (far?.by !== 'remove' || far.now?.type !== before?.type || role.to !== to) return undefined;
    if (near.by !== 'folder')
      return near.by === 'move' || sameContent(before, far.now) ? [[near, far]] : undefined;
    const entries = inside.get(key) ?? [];
    if (far.now?.inode !== before?.inode || entries.length !== (inside.get(to)?.length ?? 0))
      return undefined;
    const below = entries.map((one) => pairs(one, to + one.entry.key.slice(key.length)));
    return below.every((some) => some !== undefined) ? [[near, far], ...below.flat()] : undefined;
  }
  const [tops, carried] = [[] as Step[], new Map<Step, Step>()];
  for (const step of steps.values()) {
    if (step.by !== 'folder' || !step.entry.role.to || carried.has(step)) continue;
    const found = pairs(step, step.entry.role.to);
    if (found) tops.push(step);
    for (const [near, far] of found ?? []) carried.set(near, far);
  }
  return { tops, carried };
}

function mustRewrite({ entry: { key, before, after }, now, by }: Step, view: Survey): boolean {
  if ((by !== 'copy' && by !== 'link') || before?.type !== 'file' || now?.type !== 'file') return false;
  // Of a change that was noticed afterwards, the old inode is not known.
  const inPlace = before.inode === after?.inode || before.inode.startsWith('0-');
  const folder = view.now.get(parentOf(key));
  const canRename = canOwn(view.account, before) && folder !== undefined && may(view.account, folder, 2);
  return inPlace && by === 'copy' && (now.links > 1 || view.inUse.has(key) || !canRename);
}

/** The names of one file that were all in the set become one file again. */
function matesOf(staged: Step[], rewrites: Step[], steps: Map<Key, Step>, view: Survey): Layout['mates'] {
  const first = new Map<string, { key: Key; inode?: string }>();
  const rewritten = new Set(rewrites);
  for (const { key, before } of view.entries.values()) {
    const [step, now] = [steps.get(key), view.now.get(key)];
    const stays = step && step.by !== 'attributes' ? rewritten.has(step) : isOrCopies(now, before);
    if (before?.type === 'file' && before.links > 1 && now && stays)
      first.set(identity(before), { key, inode: now.inode });
  }
  const mates: Layout['mates'] = new Map();
  for (const step of staged) {
    const { key, before } = step.entry;
    if (before?.type !== 'file' || before.links === 1) continue;
    const mate = first.get(identity(before));
    if (mate) mates.set(step, mate);
    else first.set(identity(before), { key });
  }
  return mates;
}

/** A kept link is copied, which leaves the set whole, unless the file has other names or the disk lacks the room. */
function linkedOf(staged: Step[], rewrites: Step[], folder: Key, view: Survey): Step[] {
  const links = staged.filter(({ by }) => by === 'link');
  const names = Map.groupBy(links, ({ entry }) => view.links.get(entry.key)?.inode);
  const shared = links.filter(({ entry }) => {
    const link = view.links.get(entry.key);
    return link && link.links > (names.get(link.inode)?.length ?? 0);
  });
  const free = view.free.get(view.now.get(folder)?.device ?? '') ?? { bytes: Infinity, inodes: Infinity };
  const needs = (linked: Step[]) => {
    const spared = new Set(linked);
    const made = [...staged, ...rewrites].filter((step) => !spared.has(step));
    const bytes = made.reduce((sum, { entry }) => sum + Math.max(BLOCK, entry.before?.diskBytes ?? 0), 0);
    return { bytes, inodes: made.length };
  };
  const [copying, least] = [needs(shared), needs(links)];
  if (copying.bytes * 2 < free.bytes && copying.inodes * 2 < free.inodes) return shared;
  if (least.bytes <= free.bytes && least.inodes <= free.inodes) return links;
  throw new Refusal(
    'limit_exceeded',
    `The undo needs ${sizeInWords(least.bytes)} on the disk of ${oneLine(pathOf(folder))}, which lacks the room. Nothing was changed.`,
  );
}

export function layoutOf(steps: Map<Key, Step>, view: Survey): Layout {
  const { tops, carried } = wholeMoves(steps);
  const all = [...steps.values()];
  const single = all.filter((step) => step.by === 'move' && !carried.has(step));
  const farOf = (step: Step) => steps.get(step.entry.role.to ?? '');
  const leaving = new Map([...carried.keys(), ...single].map((step) => [farOf(step), step]));
  const present = (step: Step) => step.now !== undefined && !leaving.has(step);
  const inTheWay = (step: Step | undefined) =>
    step?.now !== undefined &&
    step.by !== 'remove' &&
    step.by !== 'attributes' &&
    (step.now.type === 'folder') !== (step.by === 'folder');
  const clearFirst = all.filter(
    (step) =>
      present(step) &&
      [step.entry.key, ...foldersAbove(step.entry.key)].some((key) => inTheWay(steps.get(key))),
  );
  const cleared = new Set(clearFirst);
  const rewrites = all.filter((step) => present(step) && mustRewrite(step, view));
  const rewritten = new Set(rewrites);
  const staged = new Set(
    all.filter(
      (step) => ['folder', 'copy', 'link'].includes(step.by) && !carried.has(step) && !rewritten.has(step),
    ),
  );
  const homeOf = ({ entry }: Step) =>
    foldersAbove(entry.key).find((key) => view.now.get(key)?.type === 'folder') ?? '.';
  const linked = new Set<Step>();
  const stages = [
    ...Map.groupBy([...staged, ...rewrites], (step) => view.now.get(homeOf(step))?.device).values(),
  ].flatMap((some) => {
    const [own, folder] = [some.filter((step) => staged.has(step)), some[0] ? homeOf(some[0]) : '.'];
    for (const step of linkedOf(
      own,
      some.filter((one) => rewritten.has(one)),
      folder,
      view,
    ))
      linked.add(step);
    const isTop = (step: Step) =>
      !staged.has(steps.get(parentOf(step.entry.key)) ?? step) || !steps.has(parentOf(step.entry.key));
    return own.length > 0 ? [{ folder, steps: own, tops: own.filter(isTop) }] : [];
  });
  const round = (step: Step): number => (leaving.has(step) ? 1 + round(leaving.get(step) ?? step) : 0);
  const moved = [...tops, ...single];
  const receiving = new Set(moved.map(({ entry }) => parentOf(entry.key)));
  const isLocked = (state: State | undefined) =>
    state?.type === 'folder' &&
    view.account.uid === state.uid &&
    view.account.uid !== 0 &&
    (state.mode & 0o700) !== 0o700;
  const opened = new Set(
    [...staged].filter(
      (step) => step.by === 'folder' && (receiving.has(step.entry.key) || isLocked(step.entry.before)),
    ),
  );
  const unlocked = all.filter((step) => isLocked(step.now) && present(step));
  const attributes: Layout['attributes'] = new Map();
  for (const step of all) {
    const { by, now } = step;
    if (opened.has(step)) attributes.set(step, undefined);
    else if (by === 'attributes')
      attributes.set(step, now && isLocked(now) ? { ...now, mode: now.mode | 0o700 } : now);
    else if (by === 'move' || carried.has(step)) {
      const far = farOf(step)?.now;
      // What was written since keeps its time.
      const timed =
        far && !sameContent(farOf(step)?.entry.after, far)
          ? { ...far, mtime: step.entry.before?.mtime ?? '' }
          : far;
      if (!sameAccess(timed, step.entry.before) || timed?.mtime !== step.entry.before?.mtime)
        attributes.set(step, timed);
    }
  }
  return {
    stages,
    linked,
    mates: matesOf(
      [...staged].filter((step) => !linked.has(step)),
      rewrites,
      steps,
      view,
    ),
    opened,
    unlocked,
    clearFirst,
    moves: [...Map.groupBy(moved, round)].sort(([one], [two]) => one - two).map(([, some]) => some),
    rewrites,
    replacing: new Set(all.filter((step) => present(step) && !cleared.has(step))),
    removeLast: all.filter((step) => step.by === 'remove' && present(step) && !cleared.has(step)),
    attributes,
  };
}
