/** Works out what an upload does to a folder on the server. */
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { withParents } from '../../../../contract/exclude.ts';
import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import { observed } from '../../../platform/async/batches.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ObservedState, Owner, PathState, PathStep } from '../path-state.ts';
import * as sftp from '../sftp/contents.ts';
import { inodesAt, withOtherNames, type Inode } from './hard-links.ts';
import { inheritancesOf, type Inheritance, type NewEntryAttributes } from './inheritance.ts';
import { listWhole, parentsFirst } from './listing.ts';
import type { ResolvedPath } from './locate.ts';
import { fileError } from './errors.ts';
import { inBatches } from './shell-functions.ts';
import { matches, takeSnapshot, type PathSnapshot } from './snapshot.ts';
import type { Item } from '../transfer/archive.ts';
import type { ListedItem, LocalFolder } from '../transfer/local-folder.ts';
import { foldersAbove } from './steps.ts';

/** An entry to upload, with the mode and owner that it will have. `isNew` is false if one of its kind is there. */
export type PlannedItem = ListedItem & { isNew: boolean; owner: Owner | null; sha256: string };

/** The same with a file's content. */
export type UploadItem = PlannedItem & Item;

export function requireUsable(state: ObservedState, remote: Remote): PathState {
  if (state.kind !== 'unusable') return state;
  throw fileError(remote, 'Nothing was changed, since no backup can be made', state.why);
}

/** The folders between the nearest one that exists and the path. */
export function missingParents(resolved: ResolvedPath, entries: NewEntryAttributes): PathStep[] {
  const steps: PathStep[] = [];
  const after: PathState = { kind: 'folder', ...entries.folder(0o777, resolved.inheritance) };
  for (
    let path = posix.dirname(resolved.path);
    path.length > resolved.base.length;
    path = posix.dirname(path)
  ) {
    steps.unshift({ path, before: { kind: 'missing' }, after });
  }
  return steps;
}

/** A file that is there keeps its owner and mode, except that it becomes executable when its source is. */
function stateAfter(
  item: ListedItem & { sha256: string },
  before: PathState,
  entries: NewEntryAttributes,
  from: Inheritance,
): PathState {
  const { wanted } = entries;
  if (item.kind === 'link') return { kind: 'link', target: item.target, owner: entries.owner(from) };
  if (item.kind === 'folder')
    return before.kind === 'folder' ? before : { kind: 'folder', ...entries.folder(item.mode, from) };
  if (before.kind !== 'file') return { kind: 'file', sha256: item.sha256, ...entries.file(item.mode, from) };
  const executable = item.mode & 0o100 && !(before.mode & 0o100) ? (before.mode & 0o444) >> 2 : 0;
  const mode = wanted.mode ?? before.mode | executable;
  return { kind: 'file', sha256: item.sha256, mode, owner: wanted.owner ?? before.owner };
}

/** Git's data never comes with an upload, and Gatehouse's own folders hold the backups. */
const NEVER_REMOVED = ['.git', '.gatehouse', '.gatehouse-*'];

async function pathsIn(remote: Remote, folders: string[]): Promise<string[]> {
  if (remote.facts.sftpOnly) return sftp.pathsIn(remote, folders);
  const calls = inBatches('inside', folders.map(quote));
  const script = ['inside() { find "$@" -mindepth 1 -maxdepth 1 -print0; }', ...calls].join('\n');
  return (await query(remote.host, remote.access, script)).stdout.toString().split('\0');
}

/** Takes out the removal of each folder that holds something which stays, and names those folders. */
export async function keepNonEmptyFolders(
  remote: Remote,
  all: PathStep[],
): Promise<{ steps: PathStep[]; spared: string[] }> {
  const removedFolders = all.filter(
    ({ before, after }) => before.kind === 'folder' && after.kind !== 'folder',
  );
  if (removedFolders.length === 0) return { steps: all, spared: [] };
  const inside = await pathsIn(
    remote,
    removedFolders.map(({ path }) => path),
  );
  const removed = new Set(all.map((step) => step.path));
  const occupied = new Set(inside.filter((path) => !removed.has(path)).flatMap(foldersAbove));
  const staying = new Set(removedFolders.filter((step) => occupied.has(step.path)));
  for (const { path, after } of staying) {
    if (after.kind === 'missing') continue;
    throw new Refusal(
      'conflict',
      `${path} would become a ${after.kind}, but it is a folder with files that must stay. Nothing was changed.`,
    );
  }
  return { steps: all.filter((step) => !staying.has(step)), spared: [...staying].map((step) => step.path) };
}

interface FolderSteps {
  steps: PathStep[];
  snapshot: PathSnapshot;
  /** What has to be uploaded, with the folders above it. */
  items: PlannedItem[];
  /** Of all that is there and was compared. */
  inodes: Map<string, Inode>;
  unchanged: number;
}

/** `items` start with the folder itself, named `.`. `replace` removes whatever else is there. */
export async function folderSteps(
  remote: Remote,
  resolved: ResolvedPath,
  items: ListedItem[],
  options: { entries: NewEntryAttributes; replace: boolean; exclude: string[]; local: LocalFolder },
): Promise<FolderSteps> {
  const pathOf = (name: string) => posix.join(resolved.path, name);
  const named = new Set(items.map((item) => item.name));
  const { local } = options;
  // With nothing to compare them with, all files will be sent, and copying them gives their hashes too.
  const hashing = observed(resolved.entry ? local.hashes() : local.copy([...named]));
  const spared = [...options.exclude, ...NEVER_REMOVED];
  const existing = options.replace && resolved.entry ? await listWhole(remote, resolved.path, spared) : [];
  // What the bridge may not send, such as .git, is not missing from the source.
  const withheld = (name: string) => local.leftOut.some((line) => line.startsWith(`${oneLine(name)}: `));
  const extra = existing
    .filter(({ name, kind }) => !named.has(name) && !local.ignores(name, kind === 'folder'))
    .map((entry) => entry.name)
    .filter((name) => !withParents(name).some(withheld));
  const garbled = extra.find((name) => name.includes('\ufffd'));
  if (garbled)
    throw new Refusal(
      'file_failed',
      `${pathOf(garbled)} has a name that is not UTF-8, so it cannot be removed with a way back.`,
    );
  const paths = resolved.entry ? [...named, ...extra].map(pathOf) : [];
  const [snapshot, inodes, hashes] = await Promise.all([
    resolved.entry ? takeSnapshot(remote, paths) : resolved.snapshot,
    inodesAt(remote, paths),
    hashing,
  ]);

  const steps = extra.map((name): PathStep => {
    return {
      path: pathOf(name),
      before: requireUsable(snapshot.stateOf(pathOf(name)), remote),
      after: { kind: 'missing' },
    };
  });
  const newFolders = new Set<string>();
  const compared = items.map((item) => {
    const path = pathOf(item.name);
    // Below a link that becomes a folder, the snapshot shows the link's target instead.
    const before = requireUsable(
      newFolders.has(posix.dirname(path)) ? { kind: 'missing' } : snapshot.stateOf(path),
      remote,
    );
    if (item.kind === 'folder' && before.kind !== 'folder') newFolders.add(path);
    return { item: { ...item, sha256: hashes.get(item.name)?.sha256 ?? '' }, path, before };
  });
  const receiving = compared
    .filter(({ item, before }) => item.name !== '.' && (item.kind === 'link' || item.kind !== before.kind))
    .map(({ path }) => posix.dirname(path))
    .filter((folder) => folder !== resolved.base && !newFolders.has(folder));
  const inheritances = await inheritancesOf(remote, [...new Set(receiving)]);

  const toSend: PlannedItem[] = [];
  let unchanged = 0;
  for (const { item, path, before } of compared) {
    const from = inheritances.get(posix.dirname(path)) ?? resolved.inheritance;
    if (newFolders.has(path)) inheritances.set(path, from);
    const after = stateAfter(item, before, options.entries, from);
    if (
      !options.replace &&
      before.kind !== 'missing' &&
      (before.kind === 'folder') !== (after.kind === 'folder')
    ) {
      throw new Refusal(
        'conflict',
        withAdvice(
          `${path} is a ${before.kind} on the server and a ${after.kind} here.`,
          'Exclude it, or use if_exists: "replace".',
        ),
      );
    }
    const same = matches(before, after);
    if (!same) steps.push({ path, before, after });
    if (same && after.kind !== 'folder') unchanged++;
    else if (after.kind !== 'missing') {
      const mode = after.kind === 'link' ? 0o777 : after.mode;
      toSend.push({ ...item, mode, owner: after.owner, isNew: before.kind !== after.kind });
    }
  }
  const isChanged = ({ kind, isNew }: PlannedItem) => isNew || kind !== 'folder';
  const needed = new Set(['.', ...toSend.filter(isChanged).flatMap(({ name }) => withParents(name))]);
  const possible = await keepNonEmptyFolders(
    remote,
    parentsFirst(steps, (step) => step.path),
  );
  return {
    steps: [
      ...missingParents(resolved, options.entries),
      ...(await withOtherNames(remote, resolved.path, possible.steps, inodes)),
    ],
    snapshot,
    items: toSend.filter(({ name }) => needed.has(name)),
    inodes,
    unchanged,
  };
}

/** What the server must confirm just before the change. It need not hash all the files again that the upload leaves alone. */
export async function snapshotOfSteps(
  remote: Remote,
  root: string,
  steps: PathStep[],
  { snapshot, unchanged }: FolderSteps,
): Promise<PathSnapshot> {
  if (unchanged <= steps.length) return snapshot;
  const paths = [...new Set(steps.flatMap(({ path }) => [path, ...foldersAbove(path)]))];
  const inside = paths.filter((path) => path.length >= root.length);
  const narrow = await takeSnapshot(remote, inside);
  // If one has changed already, the first snapshot reports the conflict.
  const isSame = inside.every((path) => isDeepStrictEqual(narrow.stateOf(path), snapshot.stateOf(path)));
  return isSame ? narrow : snapshot;
}
