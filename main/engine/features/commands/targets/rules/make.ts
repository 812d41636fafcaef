/** `mkdir` and `install`. */
import { posix } from 'node:path';
import { EMPTY, UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { Attributes } from '../file-system.ts';
import type { Rule, Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { readMode } from './modes.ts';
import { ownerIds } from './owners.ts';
import { destinations, endsInDot, locateNew, toolsDiffer } from './paths.ts';
import { requireOptions, variantOf, withoutFailure } from './variant.ts';

const withoutSlash = (path: string) => path.replace(/(?<=[^/])\/+$/, '');

/** Makes the missing folders of a path. `install` gives them mode 755, whatever the umask. */
function makeParents(step: Step, path: string): void {
  const { fs } = step;
  if (fs.account.umask & 0o300) throw step.unknown('the umask is unusual');
  const before = fs.tree.edits.length;
  fs.makeFolders(path);
  if (step.program !== 'install') return;
  const made = fs.tree.edits.slice(before);
  if (made.length > 0 && !fs.account.isGnu && fs.account.umask !== 0o022) throw toolsDiffer(step);
  for (const { at } of made) fs.setAttributes(at, { mode: 0o755 | (at.folder.mode & 0o2000) });
}

function makeFolder(step: Step, path: string): void {
  const { fs, has, values } = step;
  const text = values('-m --mode').at(-1);
  const modeOf = text === undefined ? undefined : readMode(step, text);
  if (has('-p --parents')) {
    if (fs.find(path, true)?.entry?.type === 'folder') return;
    if (!modeOf) {
      makeParents(step, path);
      return;
    }
    if (endsInDot(path)) throw toolsDiffer(step);
    makeParents(step, posix.dirname(path));
  }
  const at = fs.locate(withoutSlash(path), false);
  fs.makeFolder(at);
  if (modeOf)
    fs.setAttributes(at, { mode: modeOf({ type: 'folder', mode: 0o777 | (at.folder.mode & 0o2000) }) });
}

/** Its owner and mode are set after a file is in place, and versions differ in what a failure then leaves. */
function finishInstalled(step: Step, at: Location, owner: Attributes): void {
  const { fs, values } = step;
  const text = values('-m --mode').at(-1);
  withoutFailure(step, () => {
    const { entry } = at;
    if (!entry) throw FAILURE;
    const hasOwner = Object.keys(owner).length > 0;
    const mode =
      text === undefined ? 0o755 : readMode(step, text, 0)({ ...entry, mode: entry.mode & 0o6000 });
    // BusyBox sets the owner last, which takes the set-id bits off again.
    if (!fs.account.isGnu && hasOwner && mode & 0o6000 && entry.type === 'file') throw toolsDiffer(step);
    if (hasOwner) fs.setAttributes(at, owner);
    fs.setAttributes(at, { mode });
  });
}

function installFolder(step: Step, path: string, owner: Attributes): void {
  const { fs } = step;
  makeParents(step, posix.dirname(path));
  const at = fs.locate(withoutSlash(path), false);
  if (at.entry?.type === 'link') throw toolsDiffer(step);
  if (at.entry?.type === 'folder') {
    finishInstalled(step, at, owner);
    return;
  }
  fs.makeFolder(at);
  const isDefault = !step.has('-m --mode');
  finishInstalled(step, at, owner);
  if (isDefault && at.folder.mode & 0o2000) fs.setAttributes(at, { mode: 0o2755 });
}

function installFile(step: Step, source: string, destination: string, owner: Attributes): void {
  const { fs, has } = step;
  const keepsTime = has('-p --preserve-timestamps');
  const from = source === '/dev/null' && !keepsTime ? undefined : fs.locate(source, true);
  if (from && from.entry?.type !== 'file' && has('-D')) throw toolsDiffer(step);
  if (from && (!from.entry || from.entry.type === 'folder')) throw FAILURE;
  if (has('-D') && destination.endsWith('/')) throw toolsDiffer(step);
  if (has('-D')) makeParents(step, posix.dirname(destination));
  const to = locateNew(fs, destination, false);
  if (to.entry?.type === 'folder') throw fs.account.isGnu ? FAILURE : toolsDiffer(step);
  if (to.entry && (to.entry === from?.entry || to.entry === fs.find(source, false)?.entry))
    throw toolsDiffer(step);
  let content = EMPTY;
  // The old file is taken away before the source is opened.
  withoutFailure(step, () => (content = from ? fs.read(from) : EMPTY));
  if (to.entry) fs.remove(to);
  fs.write(to, content, { mode: 0o600 });
  if (keepsTime) fs.setAttributes(to, { mtime: from?.entry?.mtime ?? 'now' });
  finishInstalled(step, to, owner);
}

export const MAKE_RULES: Rule[] = [
  {
    programs: 'mkdir',
    options: '-pv -m= --parents --verbose --mode=',
    apply(step) {
      if (step.operands.length === 0) throw FAILURE;
      if (step.has('-v --verbose')) step.print(UNKNOWN_CONTENT);
      step.fs.each(step.operands, (path) => makeFolder(step, path));
    },
  },
  {
    programs: 'install',
    options: `-cdDpvT -gmot= --directory --preserve-timestamps --verbose --no-target-directory
      --group= --mode= --owner= --target-directory=`,
    gnuOnly: '-T -p',
    apply(step) {
      const { fs, has, operands, values } = step;
      if (!fs.account.isGnu) variantOf(step, /coreutils/);
      requireOptions(step, '-t');
      if (operands.length === 0) throw FAILURE;
      if (has('-v --verbose')) step.print(UNKNOWN_CONTENT);
      const [user, group] = ['-o --owner', '-g --group'].map((names) => values(names).at(-1));
      if (group === '') throw FAILURE;
      for (const path of operands) fs.prefetch(path);
      const owner = ownerIds(step, user, group);
      const folder = values('-t --target-directory').at(-1);
      if (has('-d --directory')) {
        if (folder !== undefined) throw toolsDiffer(step);
        fs.each(operands, (path) => installFolder(step, path, owner));
        return;
      }
      if (has('-D') && folder !== undefined) makeParents(step, folder);
      fs.each(destinations(step), ([source, destination]) => installFile(step, source, destination, owner));
    },
  },
];
