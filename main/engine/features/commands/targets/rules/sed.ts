/** `sed`, in place and as a filter. The server's own `sed` computes the new text, without `-i`. */
import { sedCommands } from '../../../../platform/policy/index.ts';
import { quote } from '../../../../platform/shell/quote.ts';
import { filtered, TIMED, UNKNOWN_CONTENT, type Content } from '../content.ts';
import { cannotFollow, FAILURE } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import { copyAttributes } from './owners.ts';
import { toolsDiffer } from './paths.ts';
import { withoutFailure } from './variant.ts';

/** A script can loop and grow, and it runs before the owner has approved it. */
const MEMORY_KB = 512 * 1024;
const SWITCHES = { '-n': '-n --quiet --silent', '-E': '-E -r --regexp-extended', '-z': '-z --null-data' };
const LOCALE_VARIABLES = ['LC_ALL', 'LC_CTYPE', 'LC_COLLATE', 'LANG'];
/** With these commands, one file's result can depend on the files before it. */
const REMEMBERS = /[qQhHgGx]/;

type Edit = (content: Content) => Content;

/** Throws `FAILURE` for scripts that the server's `sed` rejects. */
function editWith(step: Step, scripts: string[]): Edit {
  if (LOCALE_VARIABLES.some(step.setsVariable)) step.fs.doubt(step.unknown('it runs in another locale'));
  const switches = Object.entries(SWITCHES).flatMap(([name, names]) => (step.has(names) ? [name] : []));
  const words = [...switches, ...scripts.map((script) => `-e ${quote(script)}`)].join(' ');
  // The command will run in the account's locale. GNU's `--sandbox` is a second guard against `w`, `r` and `e`.
  const sed = (sandbox: string) =>
    `(unset LC_ALL; ulimit -d ${MEMORY_KB} 2>/dev/null; exec ${TIMED} sed ${sandbox} ${words})`;
  const { code, stdout } = step.run(`case $(sed --version 2>&1) in *'GNU sed'*) ;; *) exit 9 ;; esac
sandbox=$(sed --sandbox p 2>/dev/null && echo --sandbox)
printf %s "$sandbox"
${sed('$sandbox')} >/dev/null`);
  if (code === 1) throw FAILURE;
  if (code !== 0) throw step.unknown("the server's sed could not try its script");
  const filter = sed(stdout.length > 0 ? '--sandbox' : '');
  return (content) => filtered(content, filter);
}

/** `sed -i` puts a new file in the place of the name, so a link becomes a file and a hard link keeps the old text. */
function editInPlace(step: Step, path: string, edit: Edit, suffix: string): void {
  const { fs } = step;
  const followsLinks = step.has('--follow-symlinks');
  if (followsLinks && !fs.find(path, true)) throw step.unknown('it stops at a file that is missing');
  const from = fs.locate(path, true);
  const { entry } = from;
  if (entry?.type === 'folder') throw toolsDiffer(step);
  const content = edit(fs.read(from));
  if (!entry || entry.mode & 0o6000) throw cannotFollow(from.path, 'it may lose its set-id bits');
  const at = followsLinks ? from : fs.locate(path, false);
  // After a failure from here on, GNU leaves out the remaining files.
  withoutFailure(step, () => {
    if (suffix) fs.move(at, fs.child(at.parent, at.name + suffix));
    if (at.entry) fs.remove(at);
    fs.write(at, content);
    copyAttributes(step, entry, at, false);
  });
}

export const SED_RULE: Rule = {
  programs: 'sed',
  options: `-nErsuz -e= -i? --expression= --in-place? --quiet --silent --regexp-extended --null-data --separate
    --follow-symlinks`,
  gnuOnly: '-s -u -z',
  apply(step) {
    const { fs, operands, values } = step;
    const given = values('-e --expression');
    const [scripts, paths] = given.length > 0 ? [given, operands] : [operands.slice(0, 1), operands.slice(1)];
    if (scripts.length === 0) throw FAILURE;
    const commands = scripts.map(sedCommands);
    if (commands.includes(undefined)) throw step.unknown('its script may do more than edit text');
    for (const path of paths) fs.prefetch(path);
    const suffix = values('-i --in-place').at(-1);

    if (suffix === undefined) {
      const edit = editWith(step, scripts);
      const contents: Content[] = [];
      const read = (path: string) =>
        contents.push(path === '-' ? step.input() : fs.read(fs.locate(path, true)));
      // It may quit before it comes to a file that it cannot read.
      if (paths.length > 1) withoutFailure(step, () => fs.each(paths, read));
      else read(paths[0] ?? '-');
      const [only, ...more] = contents;
      step.print(only && more.length === 0 ? edit(only) : UNKNOWN_CONTENT);
      return;
    }
    if (paths.length === 0) throw FAILURE;
    if (/[*/]/.test(suffix) || paths.includes('-')) throw toolsDiffer(step);
    if (paths.length > 1 && REMEMBERS.test(commands.join('')))
      throw step.unknown('its script carries something over from one file to the next');
    const edit = editWith(step, scripts);
    fs.each(paths, (path) => editInPlace(step, path, edit, suffix));
  },
};
