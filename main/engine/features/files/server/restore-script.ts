/** A backup's restore.sh. */
import type { Facts } from '../../../platform/hosts/host.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathState, PathStep } from '../path-state.ts';
import { batchFunctions } from './batch-functions.ts';
import { attributes, batchesBy, folderOf, hashList, isLargeChange, namesOf, ownerOf } from './batching.ts';
import { inGroups } from './shell-functions.ts';
import { foldersAbove, inBackup, isRewrite, relink } from './steps.ts';
import { writeFunctions } from './write-functions.ts';

function stateTest(path: string, state: PathState): string {
  if (state.kind === 'file') return `has_hash ${quote(path)} ${state.sha256}`;
  if (state.kind === 'link') return `links_to ${quote(path)} ${quote(state.target)}`;
  return state.kind === 'folder'
    ? `[ -d ${quote(path)} ] && [ ! -L ${quote(path)} ]`
    : `absent ${quote(path)}`;
}

/** A folder goes only when it is empty: what others have put there is never removed. */
const remove = (path: string, state: PathState) =>
  state.kind === 'folder' ? `{ rmdir ${quote(path)} 2>/dev/null || :; }` : `rm -f ${quote(path)}`;

const hashOf = (state: PathState) => (state.kind === 'file' ? state.sha256 : '');

const isAddedFile = ({ before, after }: PathStep) => before.kind === 'missing' && after.kind === 'file';

/**
 * Puts back whatever part of the change was made, and touches nothing that is no longer as the change
 * left it. It can run at any time and twice. It exits with 0 only if all is as it was before, and
 * otherwise names what is not.
 */
export function restoreScript(facts: Facts, backup: string, steps: PathStep[]): string {
  const byPath = isLargeChange(steps);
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

  const addedFiles = batchesBy(steps.filter(isAddedFile), ({ path }) => folderOf(path)).map((some) => {
    const [{ path }] = some;
    const hashes = hashList(some.map(({ after }) => hashOf(after)));
    return unlessBelowLink(path, `remove_added ${quote(folderOf(path))} ${hashes} ${namesOf(some)}`);
  });
  const removals = each(steps.toReversed(), (step) =>
    isRewrite(step) || isAddedFile(step) || step.after.kind === 'missing'
      ? []
      : [`${stateTest(step.path, step.after)} && ${remove(step.path, step.after)}`],
  );
  const additions = each(steps, ({ path, before, after }, index) => {
    const copy = inBackup(String(index));
    if (before.kind === 'folder') return [`make_folder ${quote(path)} ${attributes(before)} ${copy}`];
    if (before.kind === 'link')
      return [`make_link ${quote(before.target)} ${quote(path)} ${ownerOf(before)}`];
    if (before.kind === 'missing' || byPath) return [];
    const hashes = `${before.sha256} ${hashOf(after) || 'none'}`;
    return [`restore_file ${copy} ${quote(path)} ${attributes(before)} ${hashes} || failed=1`];
  });
  const kept = (byPath ? steps : []).flatMap(({ path, before, after }) =>
    before.kind === 'file' ? { path, before, old: before.sha256, next: hashOf(after) } : [],
  );
  const keptFiles = batchesBy(kept, ({ path, before, old, next }) =>
    [attributes(before), next === '', next === old, folderOf(path)].join(' '),
  ).map((some) => {
    const [{ path, before }] = some;
    const folders = `${inBackup(`files${folderOf(path)}`)} ${quote(folderOf(path))}`;
    const hashes = `${hashList(some.map(({ old }) => old))} ${hashList(some.flatMap(({ next }) => next || []))}`;
    return unlessBelowLink(path, `restore_files ${folders} ${attributes(before)} ${hashes} ${namesOf(some)}`);
  });
  const relinks = each(steps, ({ path, before }) => relink(path, before));
  const checks = each(steps, ({ path, before, after }) =>
    before.kind === 'file' || (before.kind === 'missing' && after.kind !== 'link')
      ? []
      : [`${stateTest(path, before)} || fail_with ${quote(`${path} is not as it was before.`)} || failed=1`],
  );
  const lines = [...addedFiles, ...removals, ...additions, ...keptFiles, ...relinks, ...checks];
  const functions = (addedFiles.length + keptFiles.length > 0 ? batchFunctions : writeFunctions)(facts);
  // Inside braces, a script that was cut short runs nothing.
  return `${functions}backup=${quote(backup)}\n{ failed=0\n${inGroups(lines)}\nexit $failed; }\n`;
}
