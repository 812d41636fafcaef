/** A crontab is read through the program itself, since cron's folder differs between systems and is closed to most accounts. */
import { quote } from '../../../../platform/shell/quote.ts';
import { isAccountName } from '../../keeping/crontabs.ts';
import { printerOf, TIMED } from '../content.ts';
import { FAILURE, unlessPending } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import type { CrontabState } from '../tree.ts';
import { isValidCrontab } from './crontab-syntax.ts';

const NO_CRONTAB = /no crontab for |can't open '[^/]*': No such file/;
const CRON_FILES = /^\/(var\/spool\/cron|etc\/(crontabs|cron\.(allow|deny)))(\/|$)/;

function crontabOf(step: Step): CrontabState {
  const { fs, values, run, unknown } = step;
  const [named, ...more] = values('-u');
  if (more.length > 0 || (named !== undefined && fs.account.uid !== 0)) throw unknown();
  if (fs.tree.edits.some(({ at }) => CRON_FILES.test(at.path)))
    throw unknown("an earlier step changes cron's own files");
  const list = () => run(`${TIMED} crontab ${named === undefined ? '' : `-u ${quote(named)}`} -l`);
  unlessPending(list);
  const account = named ?? run('id -un').stdout.toString().trim();
  const { code, stdout, stderr } = list();
  if (!isAccountName(account) || (code !== 0 && !NO_CRONTAB.test(stderr)))
    throw unknown('the scheduled jobs of this account could not be read');
  return fs.tree.crontab(account, code === 0 ? stdout : undefined);
}

function newText(step: Step, path: string): Buffer {
  const { fs, has, input, run, unknown } = step;
  const at = path === '-' ? undefined : fs.locate(path, true);
  const content = at ? fs.read(at) : input();
  // BusyBox opens the file as the account that gets the crontab.
  if (at && has('-u') && !fs.account.isGnu) throw unknown('that account may not be able to read the file');
  const printer = printerOf(content);
  const printed = content.bytes || printer === undefined ? undefined : run(printer);
  // A filter that finds no line has the exit code 1.
  const isWhole = printed && printed.code <= 1 && !printed.stderr;
  const text = content.bytes ?? (isWhole ? printed.stdout : undefined);
  if (!text) throw unknown('the new list of scheduled jobs is only made when the command runs');
  if (!isValidCrontab(text.toString('latin1'))) throw unknown('cron may refuse one of the new lines');
  return text;
}

function apply(step: Step): void {
  const { fs, operands, has, print, mayFail, unknown } = step;
  const [path] = operands;
  if (operands.length + ['-l', '-r'].filter(has).length !== 1) throw unknown();
  if (path !== undefined && path !== '-') unlessPending(() => fs.find(path, true));
  const crontab = crontabOf(step);
  if (path !== undefined) fs.tree.setCrontab(crontab, newText(step, path));
  else if (has('-l')) {
    if (!crontab.now) throw FAILURE;
    print({ size: crontab.now.length, bytes: crontab.now });
  } else if (crontab.now) fs.tree.setCrontab(crontab, undefined);
  else mayFail();
}

export const CRONTAB_RULE: Rule = { programs: 'crontab', options: '-lr -u=', apply };
