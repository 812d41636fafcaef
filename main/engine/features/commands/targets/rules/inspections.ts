/**
 * The inspections whose output or exit code a later step needs. They really run, but only in a form that the
 * policy recognises as read-only, only on plain files, and only where the earlier steps cannot change the answer.
 */
import { recognise } from '../../../../platform/policy/inspection/recognise.ts';
import type { Read } from '../../../../platform/policy/inspection/rule.ts';
import { literal } from '../../../../platform/policy/shell/words.ts';
import { nameSet } from '../../../../platform/policy/wording.ts';
import { quote } from '../../../../platform/shell/quote.ts';
import { printerOf, TIMED } from '../content.ts';
import { childPath } from '../disk.ts';
import { FAILURE, Failure } from '../errors.ts';
import type { FileSystem } from '../file-system.ts';
import { hasPlaceholder } from '../placeholders.ts';
import type { Rule, Step } from '../rule.ts';

/** They read the files that they name, or else their input. */
const FILTERS = nameSet(`grep egrep fgrep awk head tail sort uniq cut tr wc tac rev nl paste comm jq base64
  cmp diff md5sum sha1sum sha256sum sha512sum`);
/** They look at names, and open no file. */
const LISTERS = nameSet('ls stat du readlink realpath');
/** They tell something that no file command changes. */
const QUERIES = nameSet('id whoami hostname uname nproc seq lsb_release getent which');
/** With these words, a filter never ends, or its output is not the same each time. */
const UNSTEADY: Record<string, RegExp> = {
  tail: /^(-[a-z]*[fF]|--(follow|retry))/,
  awk: /rand|time|ENVIRON/,
  jq: /env|now|\$ENV/,
};
/** The policy reads no more words than about this, and those after them are the files of a pattern. */
const SAMPLE = 200;

function readsOf(program: string, args: string[]): Read[] | undefined {
  const more = args.slice(SAMPLE);
  if (
    more.some((arg) => arg.startsWith('-')) ||
    (more.length > 0 && !/^(ls|du|stat|wc|.?grep)$/.test(program))
  )
    return undefined;
  const result = recognise([program, ...args.slice(0, SAMPLE)].map(literal));
  if ('objection' in result) return undefined;
  const recursive = result.reads.some((read) => read.recursive);
  const named = result.reads.filter(({ path }) => path.kind === 'literal');
  return [...named, ...more.map((path) => ({ path: literal(path), recursive }))];
}

/** Whether the words are those of a command that changes nothing. It may still show a secret. */
export const isRecognised = (program: string, args: string[]) => readsOf(program, args) !== undefined;

/** Whether the real path leads to what the virtual one does, with nothing in it changed. */
export function isAsOnDisk(fs: FileSystem, path: string): boolean {
  const { tree } = fs;
  if (hasPlaceholder(path) || tree.hasNewLinks) return false;
  const at = fs.find(path, true);
  return at ? fs.isUntouched(at) && !tree.editedPaths.has(at.path) : tree.edits.length === 0;
}

/** Runs a read-only command in the step's folder, and passes on its output and its exit code. */
export function runForReal(step: Step, words: string[], feeder = ''): void {
  const command = `${feeder} ${TIMED} ${words.map(quote).join(' ')}`;
  const script = `cd ${quote(step.fs.cwd().path)} || exit 125\nunset LC_ALL\n${command}`;
  const { code, stdout, stderr } = step.run(step.isOutputUsed ? script : `${script} >/dev/null`);
  if (code > 2 || stderr.includes('gatehouse-unread')) throw step.unknown();
  step.print({ size: stdout.length, bytes: stdout, script: `( ${script}; [ $? = ${code} ] )` });
  if (code !== 0) throw FAILURE;
}

function requirePlainFiles({ fs, unknown }: Step, { path, recursive }: Read, followsLinks: boolean): void {
  const at = fs.find(path.text, true);
  if (!at?.entry) return;
  if (at.entry.type !== 'folder') return void fs.read(at);
  if (!recursive) throw unknown();
  fs.tree.reads.add(childPath(at.path, ''));
  // Only GNU's `grep -r` passes over links, devices and pipes.
  if (fs.account.isGnu && !followsLinks) return;
  fs.walk(at, (_, { type }) => {
    if (type === 'link') throw unknown();
  });
}

function filter(step: Step, reads: Read[]): void {
  const { program, args, fs } = step;
  const files = reads.filter(({ path }) => path.text !== '-');
  const paths = files.map(({ path }) => path.text);
  const followsLinks = program === 'diff' || args.some((arg) => /^-\w*R/.test(arg));
  fs.each(files, (read) => {
    try {
      requirePlainFiles(step, read, followsLinks);
    } catch (error) {
      throw error instanceof Failure ? step.unknown() : error;
    }
  });
  const changed = paths.filter((path) => !isAsOnDisk(fs, path));
  const [only] = changed;
  const hasPatternFile = args.some((arg) => /^-\w*f$/.test(arg)) && /grep|awk/.test(program);
  const takesInput = reads.length === 0 || reads.length > files.length || hasPatternFile;
  let [words, content] = [args, takesInput ? step.input() : undefined];
  if (only !== undefined) {
    // One changed file can be handed over as input, unless its name would be printed.
    const showsName =
      !/^(.?grep|head|tail|sort|uniq|cut|tac|jq|base64)$/.test(program) ||
      args.some((arg) => /^(-\w*[lLH]|--(files|with|verbose))/.test(arg));
    if (paths.length > 1 || takesInput || args.at(-1) !== only || (showsName && step.isOutputUsed))
      throw step.unknown();
    if (args.some((arg) => /^(-\w*[rR]|--rec)/.test(arg)) && program.endsWith('grep')) throw step.unknown();
    [words, content] = [args.slice(0, -1), fs.read(fs.locate(only, true))];
  }
  if (fs.tree.hasUnorderedOutput && /^(head|tail|awk|uniq)$/.test(program)) throw step.unknown();
  if (program === 'sort') fs.tree.hasUnorderedOutput = false;
  const printer = content && printerOf(content);
  if (content && !printer) throw step.unknown();
  // A printer that the filter has stopped reading from ends with SIGPIPE.
  const feeder = printer && `{ ${printer} || [ $? = 141 ] || echo gatehouse-unread >&2; } |`;
  runForReal(step, [program, ...words], feeder);
}

function list(step: Step): void {
  const { program, args, fs } = step;
  const named = args.filter((arg) => !arg.startsWith('-'));
  const paths = named.length > 0 ? named : ['.'];
  const found: boolean[] = [];
  fs.each(paths, (path) => found.push(fs.find(path, true) !== undefined));
  if (!step.isOutputUsed && !found.includes(false) && /^(ls|du|stat)$/.test(program)) return;
  if (!paths.every((path) => isAsOnDisk(fs, path))) throw step.unknown();
  runForReal(step, [program, ...args]);
}

/** Undefined for a program or a use that is never run. `isAllowed` is the policy's whole judgement. */
export function inspectionRule(program: string, args: string[], isAllowed: () => boolean): Rule | undefined {
  const isLookUp = program === 'command' && args.length === 2 && args[0] === '-v';
  if (!FILTERS.has(program) && !LISTERS.has(program) && !QUERIES.has(program) && !isLookUp) return undefined;
  const reads = readsOf(program, args);
  if (!reads) return undefined;
  const apply = (step: Step) => {
    if (args.some((arg) => UNSTEADY[program]?.test(arg))) throw step.unknown();
    if (LISTERS.has(program)) {
      list(step);
      return;
    }
    if (FILTERS.has(program) && !reads.some(({ recursive }) => recursive)) {
      filter(step, reads);
      return;
    }
    if (!isAllowed()) throw step.unknown();
    if (FILTERS.has(program)) {
      filter(step, reads);
      return;
    }
    // A new program or account may be the work of an earlier step.
    if (
      /^(which|command|getent|id)$/.test(program) &&
      args.some((arg) => /^[^-]/.test(arg)) &&
      step.fs.tree.edits.some(({ at }) => /bin\/|^\/etc\/(passwd|group|hosts)/.test(at.path))
    )
      throw step.unknown();
    if (step.fs.account.isStandIn) throw step.unknown();
    const lookUp = 'command -v "$1" || exit 1';
    runForReal(
      step,
      isLookUp ? ['sh', '-c', lookUp, 'sh', args[1] ?? ''] : [program, ...args],
      'PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin',
    );
  };
  return { programs: program, changes: 'nothing', apply };
}
