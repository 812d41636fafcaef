/** Works out what an upload does to a folder on the server. */
import { posix } from 'node:path';
import { withParents } from '../../contract/exclude.ts';
import { Refusal } from '../../contract/refusal.ts';
import { oneLine } from '../../contract/result.ts';
import { query } from '../hosts/capture.ts';
import { quote } from '../hosts/quote.ts';
import type { PathState, Step } from '../store/changes.ts';
import { listWhole, parentsFirst } from './listing.ts';
import type { Place } from './locate.ts';
import { fileTrouble, inBatches } from './shell-functions.ts';
import type { StagedItem } from './staging.ts';
import { foldersAbove } from './steps.ts';
import { matches, survey, type Remote, type Seen, type Survey } from './survey.ts';

export interface Modes {
  file?: number | undefined;
  folder?: number | undefined;
}

export function usable(seen: Seen, remote: Remote): PathState {
  if (seen.kind !== 'unusable') return seen;
  throw fileTrouble('Nothing was changed, since no backup can be made', seen.why, remote.access.sudo);
}

/** The folders between the nearest one that exists and the place. */
export function missingParents(place: Place, mode: number | undefined): Step[] {
  const steps: Step[] = [];
  const after: PathState = { kind: 'folder', mode: (mode ?? 0o777 & ~place.umask) | 0o700, owner: null };
  for (let path = posix.dirname(place.path); path.length > place.base.length; path = posix.dirname(path)) {
    steps.unshift({ path, before: { kind: 'missing' }, after });
  }
  return steps;
}

/** A file that is there keeps its owner and mode, except that it becomes executable when its source is. */
function stateAfter(item: StagedItem, before: PathState, modes: Modes, umask: number): PathState {
  if (item.kind === 'link') return { kind: 'link', target: item.target, owner: null };
  if (item.kind === 'folder') {
    return before.kind === 'folder'
      ? before
      : { kind: 'folder', mode: (modes.folder ?? item.mode & ~umask) | 0o700, owner: null };
  }
  if (before.kind !== 'file')
    return { kind: 'file', sha256: item.sha256, mode: modes.file ?? item.mode & ~umask, owner: null };
  const executable = item.mode & 0o100 && !(before.mode & 0o100) ? (before.mode & 0o444) >> 2 : 0;
  return { ...before, sha256: item.sha256, mode: modes.file ?? before.mode | executable };
}

/** Git's data never comes with an upload, and Gatehouse's own folders hold the way back. */
const NEVER_REMOVED = ['.git', '.gatehouse', '.gatehouse-*'];

/** Takes out the removal of each folder that holds something which stays, and names those folders. */
export async function sparingOccupied(
  remote: Remote,
  all: Step[],
): Promise<{ steps: Step[]; spared: string[] }> {
  const going = all.filter(({ before, after }) => before.kind === 'folder' && after.kind !== 'folder');
  if (going.length === 0) return { steps: all, spared: [] };
  const calls = inBatches(
    'inside',
    going.map(({ path }) => quote(path)),
  );
  const script = ['inside() { find "$@" -mindepth 1 -maxdepth 1 -print0; }', ...calls].join('\n');
  const inside = (await query(remote.host, remote.access, script)).stdout.toString().split('\0');
  const removed = new Set(all.map((step) => step.path));
  const occupied = new Set(inside.filter((path) => !removed.has(path)).flatMap(foldersAbove));
  const staying = new Set(going.filter((step) => occupied.has(step.path)));
  for (const { path, after } of staying) {
    if (after.kind === 'missing') continue;
    throw new Refusal(
      'conflict',
      `${path} would become a ${after.kind}, but it is a folder with files that must stay. Nothing was changed.`,
    );
  }
  return { steps: all.filter((step) => !staying.has(step)), spared: [...staying].map((step) => step.path) };
}

export interface FolderSteps {
  steps: Step[];
  survey: Survey;
  /** What has to travel, with its final modes. */
  items: StagedItem[];
  unchanged: number;
}

/** `items` start with the folder itself, named `.`. `replace` removes whatever else is there. */
export async function folderSteps(
  remote: Remote,
  place: Place,
  items: StagedItem[],
  options: { modes: Modes; replace: boolean; exclude: string[]; leftOut: string[] },
): Promise<FolderSteps> {
  const pathOf = (name: string) => posix.join(place.path, name);
  const named = new Set(items.map((item) => item.name));
  const spared = [...options.exclude, ...NEVER_REMOVED];
  const there = options.replace && place.entry ? await listWhole(remote, place.path, spared) : [];
  // What the bridge may not send, such as .git, is not missing from the source.
  const withheld = (name: string) => options.leftOut.some((line) => line.startsWith(`${oneLine(name)}: `));
  const extra = there
    .map((entry) => entry.name)
    .filter((name) => !named.has(name) && !withParents(name).some(withheld));
  const garbled = extra.find((name) => name.includes('\ufffd'));
  if (garbled)
    throw new Refusal(
      'file_failed',
      `${pathOf(garbled)} has a name that is not UTF-8, so it cannot be removed with a way back.`,
    );
  const surveyed = place.entry ? await survey(remote, [...named, ...extra].map(pathOf)) : place.survey;

  const steps = extra.map((name): Step => {
    return {
      path: pathOf(name),
      before: usable(surveyed.stateOf(pathOf(name)), remote),
      after: { kind: 'missing' },
    };
  });
  const travelling: StagedItem[] = [];
  const newFolders = new Set<string>();
  let unchanged = 0;
  for (const item of items) {
    const path = pathOf(item.name);
    // Below a link that becomes a folder, the survey has seen some other place.
    const before = usable(
      newFolders.has(posix.dirname(path)) ? { kind: 'missing' } : surveyed.stateOf(path),
      remote,
    );
    const after = stateAfter(item, before, options.modes, place.umask);
    if (
      !options.replace &&
      before.kind !== 'missing' &&
      (before.kind === 'folder') !== (after.kind === 'folder')
    ) {
      throw new Refusal(
        'conflict',
        `${path} is a ${before.kind} on the server and a ${after.kind} here. Exclude it, or use if_exists: "replace".`,
      );
    }
    const same = matches(before, after);
    if (!same) steps.push({ path, before, after });
    if (!same && after.kind === 'folder') newFolders.add(path);
    if (same && after.kind !== 'folder') unchanged++;
    else
      travelling.push({
        ...item,
        mode: 'mode' in after ? after.mode | (after.kind === 'folder' ? 0o700 : 0) : 0o777,
      });
  }
  const possible = await sparingOccupied(
    remote,
    parentsFirst(steps, (step) => step.path),
  );
  return {
    steps: [...missingParents(place, options.modes.folder), ...possible.steps],
    survey: surveyed,
    items: travelling,
    unchanged,
  };
}
