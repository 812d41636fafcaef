/** The owner's actions on an account that runs no commands. */
import { posix } from 'node:path';
import type { Effect } from '../../../../contract/effects.ts';
import type { FileAction } from '../../../../contract/file-manager.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { FileEntry } from '../../../../contract/views.ts';
import type { Operation } from '../../../core/plans/plan.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import type { FileContext } from '../context.ts';
import { fileOperation, nothingToDo } from '../operation.ts';
import { namesOf, type Situation } from '../owner/action-commands.ts';
import type { PathStep } from '../path-state.ts';
import { requireUsable } from '../server/folder-steps.ts';
import { NewEntryAttributes } from '../server/inheritance.ts';
import { listWhole, parentsFirst } from '../server/listing.ts';
import { locate } from '../server/locate.ts';
import { listSteps } from '../step-lists.ts';
import type { ContentSource } from '../transfer/sources.ts';
import { fetchFile } from './contents.ts';
import { entryOf, statsAt, takeSnapshot } from './paths.ts';
import { rearrangement, type Shift } from './rearrange.ts';

type Words = { title: string; done: string };

/** The named entries, and if `deep` all that they hold. Each has its whole path as its name, parents first. */
async function entriesAt(remote: Remote, paths: string[], deep: boolean): Promise<FileEntry[]> {
  let entries = [...(await statsAt(remote, paths))].map(([path, stats]) => entryOf(path, stats));
  for (const top of entries.filter(({ kind }) => deep && kind === 'folder')) {
    const inside = await listWhole(remote, top.name, []);
    entries = entries.concat(inside.map((entry) => ({ ...entry, name: `${top.name}/${entry.name}` })));
  }
  const garbled = entries.find(({ name }) => name.includes('\ufffd'));
  if (garbled)
    throw new Refusal('file_failed', `${garbled.name} has a name that is not UTF-8. Nothing was changed.`);
  return parentsFirst(entries, ({ name }) => name);
}

async function removalsOf(remote: Remote, entries: FileEntry[], hashes: boolean): Promise<PathStep[]> {
  const paths = entries.map(({ name }) => name);
  const snapshot = await takeSnapshot(remote, paths, hashes);
  return paths.map((path) => ({
    path,
    before: requireUsable(snapshot.stateOf(path), remote),
    after: { kind: 'missing' },
  }));
}

function summaryOf(action: 'delete' | 'move', folder: string, tops: string[], entries: FileEntry[]) {
  const folders = entries.filter(({ kind }) => kind === 'folder').length;
  const single = entries.length === 1;
  return {
    kind: 'files',
    action,
    path: tops.length === 1 ? (tops[0] ?? folder) : folder,
    single,
    whole: tops.length === 1 && !single,
    folders,
    files: entries.length - folders,
    bytes: entries.reduce((sum, { kind, size }) => sum + (kind === 'file' ? size : 0), 0),
  } satisfies Effect;
}

/** As `chmod` does with the same choice: inside folders, a plain file does not become a program. */
function modeShifts(entries: FileEntry[], { set, clear, inside }: Extract<FileAction, { kind: 'mode' }>) {
  const shifts = entries.flatMap(({ name: path, kind, mode }): Shift[] => {
    const from = parseInt(mode, 8);
    const mayRun = !inside || kind === 'folder' || from & 0o111;
    const to = (from | (mayRun ? set : set & 0o666)) & ~clear;
    return to === from || (kind !== 'file' && kind !== 'folder') ? [] : [{ kind: 'mode', path, from, to }];
  });
  // A folder is closed only after what it holds.
  return clear & 0o100 ? shifts.toReversed() : shifts;
}

/** New content comes from other files on the server. */
const sourceOf = (origins: Map<string, FileEntry>): ContentSource => ({
  wholeFolders: false,
  nameOf: () => '',
  deliver: () => Promise.reject(new Error('This change is made only over SFTP.')),
  contentOf(path, remote) {
    const origin = origins.get(path);
    return { chunks: fetchFile(remote, origin?.name ?? ''), mtimeMs: origin?.mtimeMs };
  },
});

export async function planAction(
  context: FileContext,
  action: Exclude<FileAction, { kind: 'owner' }>,
  { folder, destination, replaces }: Situation,
  words: Words,
): Promise<Operation> {
  const { remote } = context;
  const tops = namesOf(action).map((name) => posix.join(folder, name));
  const resolved = await locate(remote, folder, { bytes: 0 });
  const origins = new Map<string, FileEntry>();
  const change = (steps: PathStep[], effect: Effect) =>
    fileOperation(context, {
      verb: ['Change', 'Changed'],
      words,
      resolved,
      steps,
      snapshot: resolved.snapshot,
      source: sourceOf(origins),
      isMove: origins.size > 0,
      sections: listSteps(folder, steps).sections,
      effects: [effect],
      done: { headers: {}, text: `${words.done}.` },
    });

  if (action.kind === 'folder') {
    const path = posix.join(folder, action.name);
    const attributes = new NewEntryAttributes(remote, resolved.umask, {}).folder(0o777, resolved.inheritance);
    const step: PathStep = { path, before: { kind: 'missing' }, after: { kind: 'folder', ...attributes } };
    return change([step], { kind: 'create_folder', path });
  }
  if (action.kind === 'mode') {
    const shifts = modeShifts(await entriesAt(remote, tops, action.inside), action);
    if (shifts.length > 0) return rearrangement(context, { words, shifts });
    return nothingToDo(context, [], { status: 'done', text: 'It was so already.' });
  }
  if (action.kind === 'delete') {
    const entries = await entriesAt(remote, tops, true);
    return change(await removalsOf(remote, entries, false), summaryOf('delete', folder, tops, entries));
  }

  const placeOf = (path: string) =>
    posix.join(destination, action.kind === 'rename' ? action.to : path.slice(folder.length));
  if (replaces.length === 0) {
    const shifts = tops.map((from): Shift => ({ kind: 'move', from, to: placeOf(from) }));
    return rearrangement(context, { words, shifts });
  }
  // What is replaced must be kept, so this move is a copy and a deletion in one change.
  const entries = await entriesAt(remote, tops, true);
  for (const entry of entries) origins.set(placeOf(entry.name), entry);
  const removals = await removalsOf(remote, entries, true);
  const there = await takeSnapshot(
    remote,
    replaces.map((name) => posix.join(destination, name)),
  );
  const copies = removals.map(({ path, before: moved }): PathStep => {
    const before = requireUsable(there.stateOf(placeOf(path)), remote);
    const after = moved.kind === 'file' && before.kind === 'file' ? { ...moved, owner: before.owner } : moved;
    return { path: placeOf(path), before, after };
  });
  const to = tops.length === 1 ? placeOf(tops[0] ?? '') : destination;
  return change(
    parentsFirst([...removals, ...copies], ({ path }) => path),
    { ...summaryOf('move', folder, tops, entries), to },
  );
}
