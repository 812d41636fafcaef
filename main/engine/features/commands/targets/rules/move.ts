import { UNKNOWN_CONTENT } from '../content.ts';
import { cannotFollow, FAILURE } from '../errors.ts';
import { READ, SEARCH, WRITE } from '../path-resolver.ts';
import type { Rule, Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { destinations, endsInDot, isOneDisk, isSpared, locateNew, toolsDiffer } from './paths.ts';
import { requireOptions, withoutFailure } from './variant.ts';

/** Between disks, `mv` copies and then deletes. That is followed only where it ends as a rename would. */
function moveBetweenDisks(step: Step, from: Location, to: Location): void {
  const { fs } = step;
  const { uid, groups, isGnu } = fs.account;
  if (!isGnu && to.entry && to.entry.type !== 'file') throw toolsDiffer(step);
  withoutFailure(step, () => {
    fs.walk(from, (at, entry) => {
      if (entry.type !== 'folder' && entry.links > 1)
        throw cannotFollow(at.path, 'it has several names, and one of them moves to another disk');
      if (uid !== 0 && (entry.uid !== uid || !groups.includes(entry.gid)))
        throw cannotFollow(at.path, 'it gets another owner when it moves to another disk');
      if (entry.type !== 'link') fs.require(at, entry.type === 'folder' ? READ | WRITE | SEARCH : READ);
    });
    fs.move(from, to);
  });
}

function move(step: Step, source: string, destination: string): void {
  const { fs } = step;
  const from = fs.locate(source, false);
  const { entry } = from;
  if (!entry) throw step.has('-n --no-clobber') && !fs.account.isGnu ? toolsDiffer(step) : FAILURE;
  if (endsInDot(source) || endsInDot(destination)) throw step.unknown('it names a folder by a dot');
  const to = locateNew(fs, destination, entry.type === 'folder');
  if (to.entry === entry)
    throw fs.account.isGnu && !step.has('-n --no-clobber') ? FAILURE : toolsDiffer(step);
  if (isSpared(step, from, to)) return;
  if (to.entry && entry.type === 'link' && fs.find(source, true)?.entry === to.entry) throw toolsDiffer(step);
  if (!fs.account.isGnu && to.entry?.type === 'link') {
    const isFolder = (path: string) => fs.find(path, true)?.entry?.type === 'folder';
    if (isFolder(destination) && !isFolder(source)) throw toolsDiffer(step);
  }
  if (isOneDisk(fs, from, to)) fs.move(from, to);
  else moveBetweenDisks(step, from, to);
}

export const MOVE_RULE: Rule = {
  programs: 'mv',
  options: '-fnuvT -t= --force --no-clobber --update --verbose --no-target-directory --target-directory=',
  gnuOnly: '-u',
  apply(step) {
    requireOptions(step, '-n -t -T');
    if (step.has('-v --verbose')) step.print(UNKNOWN_CONTENT);
    step.fs.each(destinations(step), ([source, destination]) => move(step, source, destination));
  },
};
