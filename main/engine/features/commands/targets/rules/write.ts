/** `touch`, `truncate` and `tee`. */
import { quote } from '../../../../platform/shell/quote.ts';
import { EMPTY, filtered, UNKNOWN_CONTENT, type Content } from '../content.ts';
import { cannotFollow, FAILURE } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import { referenceOf } from './owners.ts';
import { isAbsent, toolsDiffer } from './paths.ts';
import { variantOf } from './variant.ts';

const STAMP = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(?:\.(\d\d))?$/;

/** The time that `touch` is told to set. The server's `date` reads a date as its `touch` does. */
function givenTime(step: Step): number | 'now' | undefined {
  const given = step.options.filter(({ name }) => /^(-[dtr]|--date|--reference)$/.test(name));
  const [option, ...more] = given;
  if (!option) return undefined;
  if (more.length > 0 || step.setsVariable('TZ')) throw step.unknown('its time is given in an unusual way');
  const reference = referenceOf(step, '-r --reference');
  if (reference) return reference.mtime ?? 'now';
  const { name, value } = option;
  if (name === '-t' && !STAMP.test(value)) throw step.unknown('its time is given in an unusual way');
  const date = name === '-t' ? value.replace(STAMP, '$1-$2-$3 $4:$5:$6').replace(/:$/, '') : value;
  // BusyBox's `touch` fills in the present time of day, and its `date` does not.
  if (!step.fs.account.isGnu && !/^@|:/.test(date)) throw toolsDiffer(step);
  const answer = step.run(`date -d ${quote(date)} +%s`).stdout.toString();
  if (!/^-?\d+\n$/.test(answer)) throw step.unknown('the server does not understand its date');
  return Number(answer);
}

/** With `-c`, a file that does not exist is passed over. */
function isPassedOver({ fs, has, mayFail }: Step, path: string, follow: boolean): boolean {
  if (!has('-c --no-create') || fs.find(path, follow)) return false;
  if (!isAbsent(fs, path)) mayFail();
  return true;
}

function readSize(step: Step): number {
  const [, digits, unit = ''] = /^(0|[1-9]\d{0,11})([KMG]?)$/.exec(step.values('-s --size').join()) ?? [];
  const size = Number(digits) * 1024 ** ['', 'K', 'M', 'G'].indexOf(unit);
  if (!Number.isSafeInteger(size)) throw step.unknown('its size is not a plain number');
  return size;
}

function resized(content: Content, size: number): Content {
  if (size === 0) return EMPTY;
  if (content.size === size) return content;
  return (content.size ?? 0) > size ? { ...filtered(content, `head -c ${size}`), size } : { size };
}

export const WRITE_RULES: Rule[] = [
  {
    programs: 'touch',
    options: '-achm -drt= --no-create --no-dereference --date= --reference=',
    apply(step) {
      const { fs, has, operands } = step;
      const follows = !has('-h --no-dereference');
      if (operands.length === 0) throw FAILURE;
      if (has('-a') && !has('-m')) throw step.unknown('it sets only the time of the last reading');
      if (operands.includes('-') || (!follows && has('-r --reference'))) throw toolsDiffer(step);
      for (const path of operands) fs.prefetch(path);
      const mtime = givenTime(step);
      fs.each(operands, (path) => {
        if (isPassedOver(step, path, follows)) return;
        const at = fs.locate(path, follows);
        if (!at.entry) {
          if (!follows) throw fs.account.isGnu ? FAILURE : toolsDiffer(step);
          fs.write(fs.locateFile(path), EMPTY);
        } else if (!fs.owns(at.entry) && (mtime !== undefined || has('-m'))) {
          throw cannotFollow(at.path, 'it belongs to another account, so its time may not be chosen');
        } else if (!fs.owns(at.entry) && fs.account.isUutils) throw toolsDiffer(step);
        fs.setAttributes(at, { mtime: mtime ?? 'now' });
      });
    },
  },
  {
    programs: 'truncate',
    options: '-c -s= --no-create --size=',
    apply(step) {
      const { fs, operands } = step;
      if (!fs.account.isGnu) variantOf(step, /coreutils/);
      const size = readSize(step);
      if (operands.length === 0) throw FAILURE;
      fs.each(operands, (path) => {
        if (isPassedOver(step, path, true)) return;
        const at = fs.locateFile(path);
        fs.write(at, resized(at.entry?.content ?? EMPTY, size));
      });
    },
  },
  {
    programs: 'tee',
    options: '-ai --append --ignore-interrupts',
    apply(step) {
      const { fs, has, operands } = step;
      if (operands.includes('-')) throw toolsDiffer(step);
      const content = step.input();
      const append = has('-a --append');
      step.print(content);
      const written = new Set<unknown>();
      fs.each(operands, (path) => {
        if (path === '/dev/null') return;
        const at = fs.locateFile(path);
        // Two ways into one file take turns, piece by piece.
        fs.write(at, append && written.has(at.entry) && content.size !== 0 ? UNKNOWN_CONTENT : content, {
          append,
        });
        written.add(at.entry);
      });
    },
  },
];
