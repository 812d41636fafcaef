import { EMPTY, UNKNOWN_CONTENT } from '../content.ts';
import { isWithin } from '../disk.ts';
import { cannotFollow, Failure, FAILURE } from '../errors.ts';
import { WRITE } from '../path-resolver.ts';
import type { Rule, Step } from '../rule.ts';
import type { Entry, Location } from '../tree.ts';
import { copyAttributes } from './owners.ts';
import { destinations, isSpared, locateNew, requireEitherWay, toolsDiffer } from './paths.ts';
import { requireOptions, withoutFailure } from './variant.ts';

const KEEPS_LINKS = '-a --archive -d -P --no-dereference';
const FOLLOWS = '-L --dereference';

/** One call of `cp`. */
class Copy {
  readonly #step: Step;
  readonly #isRecursive: boolean;
  readonly #preserves: boolean;
  readonly #follows: boolean;
  readonly #keepsHardLinks: boolean;
  /** The first copy of each file that was read. */
  readonly #copies = new Map<Entry, Location>();
  readonly #written = new Set<Entry>();

  constructor(step: Step) {
    const { has, options, values, fs } = step;
    if (values('--preserve').some((list) => !['', 'all', 'mode,ownership,timestamps'].includes(list)))
      throw step.unknown('it keeps only some of the attributes');
    if (values('--reflink').some((when) => when !== 'auto')) throw step.unknown('not every disk can do that');
    this.#step = step;
    this.#isRecursive = has('-r -R --recursive -a --archive');
    this.#preserves = has('-p --preserve -a --archive');
    const last = options.findLast(({ name }) => `${KEEPS_LINKS} ${FOLLOWS}`.split(' ').includes(name));
    this.#follows = last ? FOLLOWS.split(' ').includes(last.name) : !this.#isRecursive;
    if (!fs.account.isGnu && has(FOLLOWS) && !this.#follows) throw toolsDiffer(step);
    this.#keepsHardLinks = fs.account.isGnu
      ? has('-a --archive -d') || values('--preserve').includes('all')
      : !this.#follows;
  }

  operand(source: string, destination: string): void {
    const { fs } = this.#step;
    if (source === '/dev/null' && !this.#isRecursive) {
      this.#empty(destination);
      return;
    }
    const from = fs.locate(source, this.#follows || (fs.account.isGnu && source.endsWith('/')));
    const isFolder = from.entry?.type === 'folder';
    if (!from.entry || (isFolder && !this.#isRecursive)) throw FAILURE;
    this.#copy(from, locateNew(fs, destination, isFolder), []);
  }

  /** `cp /dev/null` empties a file. */
  #empty(destination: string): void {
    const step = this.#step;
    const { fs, options } = step;
    const at = locateNew(fs, destination, false);
    if (at.entry?.type === 'link' || options.some(({ name }) => name !== '-f')) throw toolsDiffer(step);
    if (at.entry && !fs.account.isGnu) requireEitherWay(step, at, EMPTY, false);
    withoutFailure(step, () => fs.write(at, EMPTY));
  }

  /** `above` are the folders that are being copied. */
  #copy(from: Location, to: Location, above: Location[]): void {
    const { entry } = from;
    if (!entry || entry === to.entry)
      throw entry && this.#step.has('-n --no-clobber') ? toolsDiffer(this.#step) : FAILURE;
    if (entry.type === 'folder') this.#folder(from, entry, to, above);
    else if (entry.type === 'file') this.#file(from, entry, to, above);
    else if (entry.type === 'link') this.#link(from, entry, to);
    else throw cannotFollow(from.path, 'it is a device, a socket or a pipe');
  }

  #folder(from: Location, entry: Entry, to: Location, above: Location[]): void {
    const step = this.#step;
    const { fs } = step;
    const { isGnu, umask } = fs.account;
    const sources = [...above, from];
    if (above.some((folder) => folder.entry === entry) || sources.some(({ path }) => isWithin(to.path, path)))
      throw cannotFollow(from.path, 'it would be copied into itself');
    if (above.length > 0) fs.refuseMountPoint(from);
    const old = to.entry;
    if (old && step.has('-n --no-clobber') && (!isGnu || old.type !== 'folder')) throw toolsDiffer(step);
    if (old && old.type !== 'folder') throw FAILURE;
    if (!old) fs.makeFolder(to, 0o700);
    const inherited = isGnu ? to.folder.mode & 0o2000 : entry.mode & 0o6000;

    const copyEntries = () =>
      fs.each(fs.names(from, true), (name) => {
        const child = fs.child(from, name);
        const isFollowed = this.#follows && child.entry?.type === 'link';
        this.#copy(isFollowed ? fs.locate(child.path, true) : child, fs.child(to, name), sources);
      });
    const finish = () => {
      if (this.#preserves) copyAttributes(step, entry, to);
      else if (!old) fs.setAttributes(to, { mode: (entry.mode & 0o1777 & ~umask) | inherited });
    };
    fs.each([copyEntries, finish], (part) => part());
  }

  #link(from: Location, entry: Entry, to: Location): void {
    const step = this.#step;
    const { fs } = step;
    if (isSpared(step, from, to)) return;
    if (to.entry?.type === 'folder') throw FAILURE;
    if (to.entry?.type === 'file' && fs.find(from.path, true)?.entry === to.entry) throw toolsDiffer(step);
    if (to.entry && !fs.account.isGnu && !step.has('-f')) throw toolsDiffer(step);
    if (to.entry) fs.remove(to);
    fs.makeLink(to, entry.content);
    if (this.#preserves) copyAttributes(step, entry, to);
  }

  #file(from: Location, entry: Entry, named: Location, above: Location[]): void {
    const step = this.#step;
    const { fs } = step;
    const { isGnu, uid, gid, umask } = fs.account;
    const to = this.#behindLink(named);
    const old = to.entry;
    if (old === entry) throw step.has('-n --no-clobber') ? toolsDiffer(step) : FAILURE;
    if (isSpared(step, from, to)) return;
    if (old?.type === 'folder') throw FAILURE;
    const isReadToo = old && (this.#written.has(old) || this.#copies.has(old));
    if (isReadToo || this.#written.has(entry) || above.some(({ path }) => isWithin(to.path, path)))
      throw cannotFollow(to.path, 'that depends on the order in which the files are copied');

    const first = this.#keepsHardLinks && entry.links > 1 ? this.#copies.get(entry) : undefined;
    if (old && !isGnu) {
      const isAlike = old.mode === (entry.mode & ~umask) && old.uid === uid && old.gid === gid;
      requireEitherWay(step, to, entry.content, isAlike || this.#preserves);
    }
    if (old && (first || this.#replaces(to, old))) {
      if (to !== named || !isGnu || fs.account.isUutils) throw toolsDiffer(step);
      withoutFailure(step, () => fs.read(from));
      fs.remove(to);
    }
    if (first) {
      withoutFailure(step, () => fs.makeHardLink(to, first));
      return;
    }
    fs.write(to, fs.read(from), { mode: entry.mode & (isGnu || uid !== 0 ? 0o777 : 0o7777) });
    if (!this.#copies.has(entry)) this.#copies.set(entry, to);
    if (to.entry) this.#written.add(to.entry);
    if (this.#preserves) copyAttributes(step, entry, to);
  }

  /** GNU writes through a link that is in the way, and BusyBox may replace it. */
  #behindLink(at: Location): Location {
    const { fs, has } = this.#step;
    if (at.entry?.type !== 'link' || has('--remove-destination')) return at;
    const found = fs.account.isGnu ? fs.find(at.path, true) : undefined;
    if (found) return found;
    throw fs.account.isGnu && !has('-f --force -n --no-clobber') ? FAILURE : toolsDiffer(this.#step);
  }

  /** Whether a file that is in the way makes room for a new one, or is written in place. */
  #replaces(at: Location, old: Entry): boolean {
    const { fs, has } = this.#step;
    if (has('--remove-destination') || (this.#keepsHardLinks && old.links > 1)) return true;
    try {
      if (has('-f --force')) fs.require(at, WRITE);
      return false;
    } catch (error) {
      if (error instanceof Failure) return true;
      throw error;
    }
  }
}

export const COPY_RULE: Rule = {
  programs: 'cp',
  options: `-adfLnpPrRTuv -t= --archive --dereference --force --no-clobber --no-dereference --no-target-directory
    --preserve? --recursive --reflink? --remove-destination --target-directory= --update --verbose`,
  apply(step) {
    requireOptions(step, '-n -t -T -u');
    const copy = new Copy(step);
    if (step.has('-v --verbose')) step.print(UNKNOWN_CONTENT);
    step.fs.each(destinations(step), ([source, destination]) => copy.operand(source, destination));
  },
};
