import { posix } from 'node:path';
import { UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { readMode } from './modes.ts';
import { endsInDot, toolsDiffer, withoutSlash } from './paths.ts';

/** Makes the missing folders of a path, and tells which they were. */
export function makeParents(step: Step, path: string): Location[] {
  const { fs } = step;
  if (fs.account.umask & 0o300) throw step.unknown('the umask is unusual');
  const before = fs.tree.edits.length;
  fs.makeFolders(path);
  return fs.tree.edits.slice(before).map(({ at }) => at);
}

function makeFolder(step: Step, path: string): void {
  const { fs, has, values } = step;
  const text = values('-m --mode').at(-1);
  const modeOf = text === undefined ? undefined : readMode(step, text);
  if (has('-p --parents')) {
    if (fs.find(path, true)?.entry?.type === 'folder') return;
    if (modeOf && endsInDot(path)) throw toolsDiffer(step);
    makeParents(step, modeOf ? posix.dirname(path) : path);
    if (!modeOf) return;
  }
  const at = fs.locate(withoutSlash(path), false);
  fs.makeFolder(at);
  if (modeOf)
    fs.setAttributes(at, { mode: modeOf({ type: 'folder', mode: 0o777 | (at.folder.mode & 0o2000) }) });
}

export const MKDIR_RULE: Rule = {
  programs: 'mkdir',
  options: '-pv -m= --parents --verbose --mode=',
  apply(step) {
    if (step.operands.length === 0) throw FAILURE;
    if (step.has('-v --verbose')) step.print(UNKNOWN_CONTENT);
    step.fs.each(step.operands, (path) => makeFolder(step, path));
  },
};
