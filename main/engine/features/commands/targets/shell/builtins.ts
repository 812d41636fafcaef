/** The commands that change the shell itself. */
import { posix } from 'node:path';
import { nameSet } from '../../../../platform/policy/wording.ts';
import { textContent, UNKNOWN_CONTENT } from '../content.ts';
import { cannotTell, Failure, PENDING } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { Jump, likely, undecided, type Scope, type Status } from './scope.ts';
import { assign, valueOf } from './variables.ts';

/** Undefined is a use that is not followed. `own` has the assignments that stand before the command. */
type Builtin = (args: string[], frame: Frame, own: Scope) => Status | undefined;

const NAME = /^[A-Za-z_]\w*$/;
const LETTERS: Record<string, string> = { e: 'errexit', u: 'nounset', x: 'xtrace', E: 'errtrace' };
const OPTIONS = nameSet('errexit nounset xtrace errtrace pipefail');
/** After one of these, nothing about the shell is known. */
const UNFOLLOWED = nameSet(`. source eval exec trap alias pushd popd declare typeset local readonly let shift
  getopts mapfile readarray builtin enable hash return`);

export function forgetState(scope: Scope): void {
  for (const name of [...scope.variables.keys(), 'HOME', 'USER']) scope.variables.set(name, undefined);
  Object.assign(scope, { inherits: false, cwd: undefined });
}

/** Reads options as `set` and a shell take them, and gives the words after them. */
export function setOptions(args: string[], frame: Frame, more = ''): string[] | undefined {
  const { pass, scope } = frame;
  const rest = [...args];
  while (/^[-+][a-zA-Z]+$/.test(rest[0] ?? '')) {
    const [sign, ...letters] = (rest.shift() ?? '').split('');
    for (const letter of letters.filter((one) => !more.includes(one))) {
      const name = (letter === 'o' ? rest.shift() : LETTERS[letter]) ?? '';
      if (!OPTIONS.has(name)) return undefined;
      if (/pipefail|errtrace/.test(name) && scope.shell !== 'bash') {
        const answer = pass.attempt(() => pass.askShell(scope, `set -o ${name} && echo yes`));
        if (answer === '') throw new Jump('exit', false);
      }
      scope.options[sign === '-' ? 'add' : 'delete'](name);
    }
  }
  return rest;
}

function changeFolder(args: string[], frame: Frame, own: Scope): Status | undefined {
  const { pass, scope } = frame;
  const [target = valueOf('HOME', frame), ...more] = args[0] === '--' ? args.slice(1) : args;
  if (!target || target.startsWith('-') || more.length > 0 || own.variables.has('CDPATH')) return undefined;
  const before = scope.cwd;
  if (!before && !target.startsWith('/')) return undecided(frame);
  const path = posix.resolve(before?.path ?? '/', target);
  // Where the answer is missing or in doubt, the later steps are followed as if it worked.
  scope.cwd = { path };
  const entered = pass.attempt(() => {
    const fs = pass.fileSystem({ ...scope, cwd: before }, pass.doubt);
    try {
      // Shells drop `a/..` from the text, but some look at `a` first.
      if (target.includes('..') && !fs.find(`${target}/.`, true) !== !fs.find(`${path}/.`, true))
        return undefined;
      return fs.locate(`${path}/.`, true).entry;
    } catch (error) {
      if (error instanceof Failure) return 'missing';
      throw error;
    }
  });
  pass.want(scope, [path]);
  if (entered === 'missing' && !pass.isBlind) {
    scope.cwd = before;
    return false;
  }
  if (entered === undefined && !pass.isPending) scope.cwd = undefined;
  if (entered === undefined || entered === 'missing') return likely(frame);
  scope.cwd = { path, entry: entered };
  return true;
}

function readLine(args: string[], frame: Frame, own: Scope): Status | undefined {
  const { pass, scope, input } = frame;
  const [, isRaw, toNul, name] = /^(-r )?(-d {2})?(\w+)$/.exec(args.join(' ')) ?? [];
  if (!name || (toNul && scope.shell !== 'bash')) return undefined;
  const separators = own.variables.has('IFS') ? own.variables.get('IFS') : ' ';
  const bytes = pass.attempt(() => pass.bytesOf(input.content));
  const end = bytes?.indexOf(toNul ? 0 : 10) ?? -1;
  const line = bytes?.toString('utf8', 0, end < 0 ? bytes.length : end) ?? '';
  if (
    !bytes ||
    (separators !== '' && separators !== ' ') ||
    (!isRaw && line.includes('\\')) ||
    line.includes('\0')
  ) {
    assign(name, undefined, frame);
    input.content = UNKNOWN_CONTENT;
    return undecided(frame);
  }
  assign(name, separators ? line.replace(/^[ \t\n]+|(?<![ \t\n])[ \t\n]+$/g, '') : line, frame);
  const rest = bytes.subarray(end < 0 ? bytes.length : end + 1);
  input.content = { size: rest.length, bytes: rest };
  return end >= 0;
}

const jump =
  (kind: 'break' | 'continue'): Builtin =>
  (args, { scope }) => {
    if (args.length > 0 || !scope.isInLoop) return undefined;
    throw new Jump(kind, true);
  };

const BUILTINS = new Map<string, Builtin>(
  Object.entries({
    cd: changeFolder,
    read: readLine,
    break: jump('break'),
    continue: jump('continue'),
    exit([code], frame) {
      const isNumber = /^\d+$/.test(code ?? '');
      throw new Jump('exit', code === undefined ? frame.scope.last : isNumber && Number(code) % 256 === 0);
    },
    pwd(args, { scope: { cwd }, output }) {
      output.write(cwd && args.length === 0 ? textContent(`${cwd.path}\n`) : UNKNOWN_CONTENT);
      return true;
    },
    export(names, { scope }) {
      if (names.length === 0 || !names.every((name) => NAME.test(name))) return undefined;
      for (const name of names) scope.exported.add(name);
      return true;
    },
    unset(names, { scope }) {
      if (!names.every((name) => NAME.test(name))) return undefined;
      for (const name of names) scope.variables.set(name, null);
      return true;
    },
    set: (args, frame) => (args.length > 0 && setOptions(args, frame)?.length === 0) || undefined,
    shopt([mode, ...names], { scope }) {
      if (scope.shell !== 'bash' || !/^-[su]$/.test(mode ?? '')) return undefined;
      if (!names.every((name) => /^(null|dot)glob$/.test(name))) return undefined;
      for (const name of names) scope.options[mode === '-s' ? 'add' : 'delete'](name);
      return true;
    },
    umask([mask], { scope, output }) {
      if (mask === undefined) output.write(UNKNOWN_CONTENT);
      else if (/^0?[0-7]{1,3}$/.test(mask)) scope.umask = parseInt(mask, 8);
      else return undefined;
      return true;
    },
  } satisfies Record<string, Builtin>),
);

/** Undefined where the words are those of a program. */
export function runBuiltin(words: (string | undefined)[], frame: Frame, own: Scope): Status | undefined {
  const { pass, scope } = frame;
  const [name = '', ...args] = words;
  const builtin = BUILTINS.get(name);
  const assigns = /^\w+(\+|\[.*\])=/.test(name) || (name === 'printf' && args[0]?.startsWith('-v'));
  if (!builtin && !UNFOLLOWED.has(name) && !assigns) return undefined;
  const known = args.filter((arg) => arg !== undefined);
  if (known.length < args.length && (name === 'cd' || name === 'exit')) {
    if (name === 'exit') throw new Jump('exit', undecided(frame));
    scope.cwd = undefined;
    return likely(frame);
  }
  try {
    const status = known.length === args.length ? builtin?.(known, frame, own) : undefined;
    if (status !== undefined) return status;
    throw cannotTell(frame.label);
  } catch (error) {
    pass.doubt(error);
    pass.needsServer ||= error === PENDING;
  }
  if (name !== 'trap' && name !== 'pwd') forgetState(scope);
  frame.output.write(UNKNOWN_CONTENT);
  return likely(frame);
}
