/** Shell commands for a change's steps, which are sorted with parents first. */
import { posix } from 'node:path';
import { withParents } from '../../../../contract/exclude.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathState, PathStep } from '../path-state.ts';
import { inGroups, octal } from './shell-functions.ts';
import type { ContentSource } from '../transfer/sources.ts';

const ownerOf = (state: Exclude<PathState, { kind: 'missing' }>) =>
  state.owner ? `${state.owner.uid}:${state.owner.gid}` : "''";

const attributes = (state: Extract<PathState, { mode: number }>) => `${octal(state.mode)} ${ownerOf(state)}`;

const copyOf = (index: number) => `"$backup/${index}"`;

const isRewrite = ({ before, after }: PathStep) => before.kind === 'file' && after.kind === 'file';

const isWithin = (path: string, folder: string) => path === folder || path.startsWith(`${folder}/`);

/** `/a/b` and `/a`, for `/a/b/c`. */
export const foldersAbove = (path: string) => withParents(path).slice(1, -1);

function stateTest(path: string, state: PathState): string {
  if (state.kind === 'file') return `has_hash ${quote(path)} ${state.sha256}`;
  if (state.kind === 'link') return `links_to ${quote(path)} ${quote(state.target)}`;
  return state.kind === 'folder'
    ? `[ -d ${quote(path)} ] && [ ! -L ${quote(path)} ]`
    : `absent ${quote(path)}`;
}

/** A folder goes only when it is empty: what others have put there is never removed. */
function remove(path: string, state: PathState): string[] {
  if (state.kind === 'missing') return [];
  return [state.kind === 'folder' ? `{ rmdir ${quote(path)} 2>/dev/null || :; }` : `rm -f ${quote(path)}`];
}

function relink(path: string, state: PathState): string[] {
  if (state.kind !== 'file' || !state.otherName) return [];
  return [`relink ${quote(state.otherName)} ${quote(path)} ${state.sha256}`];
}

export function backupCommands(steps: PathStep[]): string[] {
  return steps.flatMap(({ path, before }, index) =>
    before.kind === 'file' ? `cp -a ${quote(path)} ${copyOf(index)}` : [],
  );
}

/** Above this many files, flushing their whole disk is quicker than flushing each. */
const FLUSHED_BY_NAME = 32;

/** Flushes the backup to disk. An older `sync` knows neither names nor `-f`, and flushes every disk. */
export const flushCommand = (copies: number) =>
  copies <= FLUSHED_BY_NAME
    ? '(cd "$backup" && sync ./* . .. ../..)'
    : '{ sync -f "$backup" 2>/dev/null || sync; }';

export function forwardCommands(steps: PathStep[], root: string, source: ContentSource): string[] {
  const childrenFirst = [...steps.entries()].toReversed();
  const removeOld = ([index, step]: [number, PathStep]) => {
    if (step.before.kind === 'folder') return `remove_folder ${quote(step.path)} ${copyOf(index)}`;
    return isRewrite(step) ? [] : remove(step.path, step.before);
  };
  const movedWhole = new Set<string>();
  const additions = steps.flatMap((step, index) => {
    const { before, after } = step;
    const [path, staged] = [quote(step.path), `"$stage"/${quote(source.nameOf(step, index))}`];
    if (after.kind === 'missing') return [];
    const comesWhole = after.kind === 'folder' && source.wholeFolders && isWithin(step.path, root);
    if (comesWhole) movedWhole.add(step.path);
    if (movedWhole.has(posix.dirname(step.path))) return [];
    if (after.kind === 'link') return `make_link ${quote(after.target)} ${path} ${ownerOf(after)}`;
    if (after.kind === 'folder' && !comesWhole)
      return `make_folder ${path} ${attributes(after)} ${quote(source.backups?.get(step.path) ?? '')}`;
    if (before.kind !== 'file' || after.kind !== 'file') return `add_entry ${staged} ${path}`;
    return `replace_file ${staged} ${path} ${attributes(after)} ${octal(before.mode)} ${copyOf(index)} ${before.sha256}`;
  });
  // The stage may lie in the very folder that goes.
  const outermost = childrenFirst.filter(
    ([, { path, before, after }]) =>
      before.kind === 'folder' && after.kind === 'missing' && isWithin(root, path),
  );
  return [
    ...childrenFirst.flatMap(removeOld),
    ...additions,
    ...steps.flatMap(({ path, after }) => relink(path, after)),
    '{ rm -rf "$stage" || :; }',
    ...outermost.flatMap(removeOld),
  ];
}

/**
 * Puts back whatever part of the change was made, and touches nothing that is no longer as the change
 * left it. It can run at any time and twice. It exits with 0 only if all is as it was before, and
 * otherwise names what is not.
 */
export function restoreScript(steps: PathStep[]): string {
  const links = new Set(
    steps
      .filter(({ before, after }) => before.kind === 'link' || after.kind === 'link')
      .map(({ path }) => path),
  );
  // Where a link and a folder swap places, a path below them can lead to somebody else's file.
  const unlessBelowLink = (path: string, line: string) =>
    [
      ...foldersAbove(path)
        .filter((above) => links.has(above))
        .map((link) => `[ -L ${quote(link)} ]`),
      `{ ${line}; }`,
    ].join(' || ');
  const each = (some: PathStep[], linesOf: (step: PathStep, index: number) => string[]) =>
    some.flatMap((step, index) => linesOf(step, index).map((line) => unlessBelowLink(step.path, line)));

  const removals = each(steps.toReversed(), (step) =>
    isRewrite(step)
      ? []
      : remove(step.path, step.after).map((line) => `${stateTest(step.path, step.after)} && ${line}`),
  );
  const additions = each(steps, (step, index) => {
    const { path, before, after } = step;
    if (before.kind === 'missing') return [];
    if (before.kind === 'folder')
      return [`make_folder ${quote(path)} ${attributes(before)} ${copyOf(index)}`];
    if (before.kind === 'link')
      return [`make_link ${quote(before.target)} ${quote(path)} ${ownerOf(before)}`];
    const hashes = `${before.sha256} ${after.kind === 'file' ? after.sha256 : 'none'}`;
    return [`restore_file ${copyOf(index)} ${quote(path)} ${attributes(before)} ${hashes} || failed=1`];
  });
  const relinks = each(steps, ({ path, before }) => relink(path, before));
  const checks = each(steps, ({ path, before, after }) =>
    before.kind === 'file' || (before.kind === 'missing' && after.kind === 'folder')
      ? []
      : [`${stateTest(path, before)} || fail_with ${quote(`${path} is not as it was before.`)} || failed=1`],
  );
  // Inside braces, a script that was cut short runs nothing.
  return `{ failed=0\n${inGroups([...removals, ...additions, ...relinks, ...checks])}\nexit $failed; }\n`;
}
