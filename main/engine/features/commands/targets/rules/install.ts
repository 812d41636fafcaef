import { posix } from 'node:path';
import { EMPTY, UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { Attributes } from '../file-system.ts';
import type { Rule, Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { makeParents } from './mkdir.ts';
import { readMode } from './modes.ts';
import { ownerIds } from './owners.ts';
import { destinations, locateNew, requireEitherWay, toolsDiffer, withoutSlash } from './paths.ts';
import { requireOptions, variantOf, withoutFailure } from './variant.ts';

/** GNU gives the folders on the way mode 755, whatever the umask. */
function installParents(step: Step, path: string): void {
  const { fs } = step;
  for (const at of makeParents(step, path)) {
    if (!fs.account.isGnu && at.entry?.mode !== 0o755) throw toolsDiffer(step);
    fs.setAttributes(at, { mode: 0o755 | (at.folder.mode & 0o2000) });
  }
}

/** Sets the owner and the mode of what is in place. Versions differ in what they leave when that fails. */
function finish(step: Step, at: Location, owner: Attributes, usualMode = 0o755): void {
  const { fs, values } = step;
  const { entry } = at;
  if (!entry) throw FAILURE;
  const text = values('-m --mode').at(-1);
  const mode =
    text === undefined ? usualMode : readMode(step, text, 0)({ ...entry, mode: entry.mode & 0o6000 });
  const isSymbolic = /\D/.test(text ?? '');
  if (isSymbolic && entry.type === 'folder') throw toolsDiffer(step);
  const hasOwner = Object.keys(owner).length > 0;
  if (!fs.account.isGnu) {
    // BusyBox starts a symbolic mode from 755. It sets the owner last, and fills in the half that is not given.
    const changesMore = (['uid', 'gid'] as const).some(
      (id) => !(id in owner) && entry[id] !== fs.account[id],
    );
    if (isSymbolic || (hasOwner && (changesMore || mode & 0o6000)) || usualMode !== 0o755)
      throw toolsDiffer(step);
  }
  withoutFailure(step, () => {
    if (hasOwner) fs.setAttributes(at, owner);
    fs.setAttributes(at, { mode });
  });
}

function installFolder(step: Step, path: string, owner: Attributes): void {
  const { fs } = step;
  installParents(step, posix.dirname(path));
  const at = fs.locate(withoutSlash(path), false);
  if (at.entry?.type === 'link') throw toolsDiffer(step);
  const isNew = at.entry?.type !== 'folder';
  if (isNew) fs.makeFolder(at);
  finish(step, at, owner, isNew ? 0o755 | (at.folder.mode & 0o2000) : 0o755);
}

function installFile(step: Step, source: string, destination: string, owner: Attributes): void {
  const { fs, has } = step;
  const { isGnu, uid, gid } = fs.account;
  const keepsTime = has('-p --preserve-timestamps');
  const from = source === '/dev/null' ? undefined : fs.find(source, true);
  const isUsable = from ? from.entry?.type !== 'folder' : source === '/dev/null';
  if (has('-D') && (!isUsable || destination.endsWith('/'))) throw toolsDiffer(step);
  if (!isUsable) throw FAILURE;
  if (!from && keepsTime) throw step.unknown('it takes the time of a device');
  if (has('-D')) installParents(step, posix.dirname(destination));
  const to = locateNew(fs, destination, false);
  const old = to.entry;
  if (old?.type === 'folder') throw FAILURE;
  if (old && (old === from?.entry || old === fs.find(source, false)?.entry)) throw toolsDiffer(step);
  let content = EMPTY;
  // GNU takes the old file away before it opens the source.
  if (from) withoutFailure(step, () => (content = fs.read(from)));
  if (old && !isGnu) {
    if (!fs.owns(old)) throw toolsDiffer(step);
    requireEitherWay(
      step,
      to,
      content,
      Object.keys(owner).length > 0 || (old.uid === uid && old.gid === gid),
    );
  }
  if (old) fs.remove(to);
  fs.write(to, content, { mode: 0o600 });
  if (keepsTime) fs.setAttributes(to, { mtime: from?.entry?.mtime ?? 'now' });
  finish(step, to, owner);
}

export const INSTALL_RULE: Rule = {
  programs: 'install',
  options: `-cdDpvT -gmot= --directory --preserve-timestamps --verbose --no-target-directory
    --group= --mode= --owner= --target-directory=`,
  gnuOnly: '-T -p',
  apply(step) {
    const { fs, has, operands, values } = step;
    // Some builds of BusyBox have no `install`.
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
    if (has('-D') && folder !== undefined) installParents(step, folder);
    fs.each(destinations(step), ([source, destination]) => installFile(step, source, destination, owner));
  },
};
