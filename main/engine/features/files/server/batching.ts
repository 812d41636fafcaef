/** Sorts files into the batches that the shell functions of batch-functions.ts take. */
import { posix } from 'node:path';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathState, PathStep } from '../path-state.ts';
import { batches, octal } from './shell-functions.ts';

/** Up to so many old files, each is kept under a number and replaced by a command of its own. */
const FEW_FILES = 250;

export const isLargeChange = (steps: PathStep[]) =>
  steps.filter(({ before }) => before.kind === 'file').length > FEW_FILES;

/** Where a backup holds what the step with this index replaces or removes. */
export const copyName = ({ path, before }: PathStep, index: number, byPath = false) =>
  byPath && before.kind === 'file' ? `files${path}` : String(index);

/** Empty for the root, so that a slash and a name can follow. */
export const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/'));

export const ownerOf = (state: Exclude<PathState, { kind: 'missing' }>) =>
  state.owner ? `${state.owner.uid}:${state.owner.gid}` : "''";

export const attributes = (state: Extract<PathState, { mode: number }>) =>
  `${octal(state.mode)} ${ownerOf(state)}`;

/** Quoted so that no name can pass for an option. */
export const dotted = (names: string[]) => names.map((name) => quote(`./${name}`)).join(' ');

export const namesOf = (some: { path: string }[]) => dotted(some.map(({ path }) => posix.basename(path)));

export const hashList = (hashes: string[]) => quote(hashes.join('\n'));

/** Things with the same key, in batches that are never empty. */
export const batchesBy = <Thing>(things: Thing[], keyOf: (thing: Thing) => string) =>
  [...Map.groupBy(things, keyOf).values()]
    .flatMap(batches)
    .flatMap(([first, ...more]): [Thing, ...Thing[]][] => (first === undefined ? [] : [[first, ...more]]));

/** Commands that fail with the complaint unless the files, named from the quoted folder, have their hashes. */
export const verifyCommands = (
  folder: string,
  files: { name: string; sha256: string }[],
  complaint: string,
) =>
  batches(files).map(
    (some) =>
      `within ${folder} verify_files ${quote(complaint)} ${hashList(some.map(({ sha256 }) => sha256))} ${dotted(some.map(({ name }) => name))}`,
  );
