/** Shell commands for a change's steps, which are sorted with parents first. */
import { posix } from 'node:path';
import { withParents } from '../../../../contract/exclude.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathState, PathStep } from '../path-state.ts';
import type { ContentSource } from '../transfer/sources.ts';
import {
  attributes,
  batchesBy,
  copyName,
  dotted,
  folderOf,
  isLargeChange,
  namesOf,
  ownerOf,
} from './batching.ts';
import { inBatches, octal } from './shell-functions.ts';

export const inBackup = (name: string) => `"$backup"/${quote(name)}`;

const inStage = (name: string) => `"$stage"/${quote(name)}`;

export const isRewrite = ({ before, after }: PathStep) => before.kind === 'file' && after.kind === 'file';

const isWithin = (path: string, folder: string) => path === folder || path.startsWith(`${folder}/`);

/** `/a/b` and `/a`, for `/a/b/c`. */
export const foldersAbove = (path: string) => withParents(path).slice(1, -1);

export function relink(path: string, state: PathState): string[] {
  if (state.kind !== 'file' || !state.otherName) return [];
  return [`relink ${quote(state.otherName)} ${quote(path)} ${state.sha256}`];
}

export function backupCommands(steps: PathStep[]): string[] {
  if (!isLargeChange(steps)) {
    return steps.flatMap(({ path, before }, index) =>
      before.kind === 'file' ? `cp -a ${quote(path)} ${inBackup(String(index))}` : [],
    );
  }
  const files = steps.filter(({ before }) => before.kind === 'file');
  const copiesOf = ({ path }: PathStep) => inBackup(`files${folderOf(path)}/`);
  return [
    ...inBatches('mkdir -p', [...new Set(files.map(copiesOf))]),
    ...batchesBy(files, copiesOf).map(
      (some) => `within ${quote(posix.dirname(some[0].path))} cp -a ${namesOf(some)} ${copiesOf(some[0])}`,
    ),
  ];
}

/** Above this many files, flushing their whole disk is quicker than flushing each. */
const FLUSHED_BY_NAME = 32;

/** Flushes the backup to disk. An older `sync` knows neither names nor `-f`, and flushes every disk. */
export const flushCommand = (copies: number) =>
  copies <= FLUSHED_BY_NAME
    ? '(cd "$backup" && sync ./* . .. ../..)'
    : '{ sync -f "$backup" 2>/dev/null || sync; }';

interface Move {
  path: string;
  /** Below the stage. */
  staged: string;
}

/** The same for the files that one `mv` can take: they keep their names, and share both folders. */
const routeOf = ({ path, staged }: Move) =>
  posix.basename(staged) === posix.basename(path) ? `${posix.dirname(staged)}\0${folderOf(path)}` : path;

const bothFolders = ({ path, staged }: Move) => `${inStage(posix.dirname(staged))} ${quote(folderOf(path))}`;

/** `prepare` touches only the stage, and `inspect` nothing. They leave `apply` little more to do than renames. */
export function replaceCommands(steps: PathStep[], source: ContentSource) {
  const byPath = isLargeChange(steps);
  const files = steps.flatMap((step, index) => {
    const { path, before, after } = step;
    if (before.kind !== 'file' || after.kind !== 'file') return [];
    const modes = `${attributes(after)} ${octal(before.mode)}`;
    const copy = copyName(step, index, byPath);
    return { path, before, after, modes, copy, staged: source.nameOf(step, index) };
  });
  const argumentsOf = ({ path, staged, modes, copy, before }: (typeof files)[number]) =>
    `${inStage(staged)} ${quote(path)} ${modes} ${inBackup(copy)} ${before.sha256}`;
  if (files.length <= 1)
    return { prepare: [], inspect: [], apply: files.map((file) => `replace_file ${argumentsOf(file)}`) };

  const paths = files.map(({ path }) => quote(path));
  return {
    prepare: [
      'probe_attributes',
      ...batchesBy(files, routeOf).map(([first, ...more]) =>
        more.length === 0
          ? `take_attributes ${inStage(first.staged)} ${quote(first.path)}`
          : `{ within ${quote(posix.dirname(first.path))} take_attributes ${inStage(posix.dirname(first.staged))} ${namesOf([first, ...more])} || :; }`,
      ),
      ...batchesBy(files, ({ after }) => attributes(after)).map(
        (some) => `get_ready ${attributes(some[0].after)} ${dotted(some.map(({ staged }) => staged))}`,
      ),
    ],
    inspect: inBatches('note_linked', paths),
    apply: batchesBy(files, (file) => (byPath ? `${file.modes} ${routeOf(file)}` : file.path)).map(
      ([first, ...more]) =>
        more.length === 0
          ? `replace_ready ${argumentsOf(first)}`
          : `replace_files ${bothFolders(first)} ${first.modes} ${inBackup(posix.dirname(first.copy))} ${namesOf([first, ...more])}`,
    ),
  };
}

/** `replacements` come after the new entries, so that no new version of a page names a file that is not there yet. */
export function forwardCommands(
  steps: PathStep[],
  root: string,
  source: ContentSource,
  replacements: string[],
): string[] {
  const removed = steps.filter((step) => ['file', 'link'].includes(step.before.kind) && !isRewrite(step));
  const removedFolders = [...steps.entries()]
    .filter(([, { before }]) => before.kind === 'folder')
    .toReversed();
  const removeFolder = ([index, { path }]: [number, PathStep]) =>
    `remove_folder ${quote(path)} ${inBackup(String(index))}`;
  const movedWhole = new Set<string>();
  const moves: Move[] = [];
  const made = steps.flatMap((step, index) => {
    const { path, after } = step;
    if (after.kind === 'missing' || isRewrite(step)) return [];
    const comesWhole = after.kind === 'folder' && source.wholeFolders && isWithin(path, root);
    if (comesWhole) movedWhole.add(path);
    if (movedWhole.has(folderOf(path))) return [];
    if (after.kind === 'link') return `make_link ${quote(after.target)} ${quote(path)} ${ownerOf(after)}`;
    if (after.kind === 'folder' && !comesWhole)
      return `make_folder ${quote(path)} ${attributes(after)} ${quote(source.backups?.get(path) ?? '')}`;
    moves.push({ path, staged: source.nameOf(step, index) });
    return [];
  });
  const additions = batchesBy(moves, routeOf).map(([first, ...more]) =>
    more.length === 0
      ? `add_entry ${inStage(first.staged)} ${quote(first.path)}`
      : `add_entries ${bothFolders(first)} ${namesOf([first, ...more])}`,
  );
  // The stage may lie in the very folder that goes.
  const outermost = removedFolders.filter(
    ([, { path, after }]) => after.kind === 'missing' && isWithin(root, path),
  );
  return [
    ...inBatches(
      'rm -f',
      removed.map(({ path }) => quote(path)),
    ),
    ...removedFolders.map(removeFolder),
    ...made,
    ...additions,
    ...replacements,
    ...steps.flatMap(({ path, after }) => relink(path, after)),
    '{ rm -rf "$stage" || :; }',
    ...outermost.map(removeFolder),
  ];
}
