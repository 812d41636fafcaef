/** `chmod`, and the modes that `mkdir -m` and `install -m` take. */
import { UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import type { Entry, Location } from '../tree.ts';
import { referenceOf } from './owners.ts';
import { toolsDiffer } from './paths.ts';

const SET_ID = 0o6000;
const CLAUSE = '[ugoa]*(?:[-+=](?:[ugo]|[rwxXst]*))+';
const SYMBOLIC = new RegExp(`^${CLAUSE}(?:,${CLAUSE})*$`);
const OCTAL = /^0*[0-7]{1,4}$/;
const WHO: Record<string, number> = { u: 0o4700, g: 0o2070, o: 0o1007, a: 0o7777 };
const PERMISSIONS: Record<string, number> = { r: 0o444, w: 0o222, x: 0o111, s: SET_ID, t: 0o1000 };
const SHIFTS: Record<string, number> = { u: 6, g: 3, o: 0 };

type Target = Pick<Entry, 'type' | 'mode'>;

const union = (letters: string, bits: Record<string, number>) =>
  letters.split('').reduce((sum, letter) => sum | (bits[letter] ?? 0), 0);

/**
 * GNU leaves a folder's set-id bits alone unless they are named, counts the sticky bit among those of others, and
 * reads `X` from the mode before `=` has cleared it. BusyBox does none of these.
 */
function changedMode(text: string, { type, mode }: Target, umask: number, isGnu: boolean): number {
  const sheltered = isGnu && type === 'folder' ? SET_ID : 0;
  if (OCTAL.test(text)) return parseInt(text, 8) | (text.length < 5 ? mode & sheltered : 0);
  for (const clause of text.split(',')) {
    const [letters = '', ...actions] = clause.split(/([-+=][^-+=]*)/);
    const who = union(letters, isGnu ? WHO : { ...WHO, o: 0o007 });
    for (const action of actions.filter(Boolean)) {
      const [sign, named] = [action[0], action.slice(1)];
      const cleared = sign === '=' ? mode & (~(who || 0o7777) | sheltered) : mode;
      const seen = isGnu ? mode : cleared;
      const shift = SHIFTS[named];
      const X = type === 'folder' || seen & 0o111 ? 0o111 : 0;
      const wanted =
        shift === undefined ? union(named, { ...PERMISSIONS, X }) : ((seen >> shift) & 7) * 0o111;
      const bits = wanted & (who || ~umask);
      mode = sign === '-' ? cleared & ~bits : cleared | bits;
    }
  }
  return mode;
}

/** Reads a mode as `chmod` does, and gives what it makes of a file's present one. */
export function readMode(
  step: Step,
  text: string,
  umask = step.fs.account.umask,
): (target: Target) => number {
  if (text.length > 200 || !(OCTAL.test(text) || SYMBOLIC.test(text)))
    throw step.unknown('its mode is written in an unusual way');
  const { isGnu } = step.fs.account;
  const known = new Map<string, number>();
  return (target) => {
    const key = `${target.type} ${target.mode}`;
    let mode = known.get(key);
    if (mode !== undefined) return mode;
    known.set(key, (mode = changedMode(text, target, umask, true)));
    if (isGnu || mode === changedMode(text, target, umask, false)) return mode;
    known.delete(key);
    throw toolsDiffer(step);
  };
}

/** A mode such as `-x` arrives as an option. */
function dashedMode(step: Step): string | undefined {
  const found = step.options.filter(({ name }) => /^-[rwxXst]$/.test(name));
  const text = found.map(({ name, value }) => name + value).join(' ');
  if (!text) return undefined;
  if (step.args.find((word) => !/^-[Rcfv]+$/.test(word)) !== text) throw toolsDiffer(step);
  // GNU reports an error where the umask shelters a bit from such a mode.
  if (/[^-x]/.test(text) || step.fs.account.umask & 0o111) step.mayFail();
  return text;
}

export const MODE_RULE: Rule = {
  programs: 'chmod',
  options: '-Rcfv -rwxXst? --recursive --changes --verbose --preserve-root --reference=',
  gnuOnly: '-f',
  apply(step) {
    const { fs, has, operands } = step;
    const reference = referenceOf(step, '--reference')?.mode.toString(8).padStart(5, '0');
    const dashed = dashedMode(step);
    if (reference && dashed) throw FAILURE;
    const given = reference ?? dashed;
    const [text, ...paths] = given ? [given, ...operands] : operands;
    if (text === undefined || paths.length === 0) throw FAILURE;
    if (has('-c -v --changes --verbose')) step.print(UNKNOWN_CONTENT);
    const modeOf = readMode(step, text);
    const change = (at: Location, entry: Entry) => {
      if (entry.type !== 'link') fs.setAttributes(at, { mode: modeOf(entry) });
    };
    fs.each(paths, (path) => {
      const at = fs.locate(path, true);
      if (!at.entry) throw FAILURE;
      if (!has('-R --recursive') || at.entry.type !== 'folder') {
        change(at, at.entry);
        return;
      }
      // BusyBox enters neither a link nor a folder whose mode it could not change.
      const { isGnu } = fs.account;
      if (!isGnu && !path.endsWith('/') && fs.locate(path, false).entry !== at.entry) throw toolsDiffer(step);
      fs.walk(at, (below, entry) => {
        if (!isGnu && entry.type === 'folder' && !fs.owns(entry)) throw toolsDiffer(step);
        change(below, entry);
      });
    });
  },
};
