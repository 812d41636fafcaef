/** `test`, `[` and bash's `[[`, answered from the virtual tree. */
import { FAILURE } from '../errors.ts';
import { hasPlaceholder, isDated } from '../placeholders.ts';
import type { Rule, Step } from '../rule.ts';

const COMPARISONS: Record<string, (one: number, other: number) => boolean> = {
  '-eq': (one, other) => one === other,
  '-ne': (one, other) => one !== other,
  '-lt': (one, other) => one < other,
  '-le': (one, other) => one <= other,
  '-gt': (one, other) => one > other,
  '-ge': (one, other) => one >= other,
};

function testFile(operator: string, path: string, step: Step): boolean {
  if (!/^-[efdLhsrwx]$/.test(operator) || isDated(path)) throw step.unknown();
  const { fs } = step;
  const at = fs.find(path, !/[Lh]/.test(operator));
  const entry = at?.entry;
  if (!at || !entry || operator === '-e') return entry !== undefined;
  if (/[fdLh]/.test(operator))
    return entry.type === (operator === '-f' ? 'file' : operator === '-d' ? 'folder' : 'link');
  if (operator === '-s') {
    const size = entry.content.size ?? step.bytesOf(entry.content)?.length;
    if (size === undefined || entry.type !== 'file') throw step.unknown();
    return size > 0;
  }
  if (operator === '-x' && entry.type === 'file' && !(entry.mode & 0o111)) return false;
  fs.require(at, operator === '-r' ? 4 : operator === '-w' ? 2 : 1);
  return true;
}

function compare([left = '', operator = '', right = '']: string[], step: Step): boolean {
  if (hasPlaceholder(left + right)) throw step.unknown();
  const isPattern = step.program === '[[' && /[*?[(]/.test(right);
  if (/^(!?=|==)$/.test(operator) && !isPattern && !(operator === '==' && step.askShell))
    return (left === right) === (operator !== '!=');
  const comparison = operator.startsWith('-') ? COMPARISONS[operator] : undefined;
  if (!comparison || ![left, right].every((text) => /^(0|-?[1-9]\d{0,14})$/.test(text))) throw step.unknown();
  return comparison(Number(left), Number(right));
}

function holds(args: string[], step: Step): boolean {
  const [first = '', second = ''] = args;
  if (args.length < 2) return first !== '';
  if (args.length === 3 && first !== '!') return compare(args, step);
  for (const joint of args.length > 4 ? ['-o', '-a'] : []) {
    const at = args.indexOf(joint);
    if (at < 1) continue;
    const sides = [args.slice(0, at), args.slice(at + 1)];
    return sides[joint === '-o' ? 'some' : 'every']((side) => holds(side, step));
  }
  if (first === '!') return !holds(args.slice(1), step);
  if (args.length > 2) throw step.unknown();
  if (first === '-z' || first === '-n') return (second === '') === (first === '-z');
  try {
    return testFile(first, second, step);
  } catch (error) {
    if (error === FAILURE) return false;
    throw error;
  }
}

export const TEST_RULE: Rule = {
  programs: 'test [ [[',
  changes: 'nothing',
  apply(step) {
    const { program, args } = step;
    if (program !== 'test' && args.at(-1) !== program.replaceAll('[', ']')) throw FAILURE;
    if (!holds(program === 'test' ? args : args.slice(0, -1), step)) throw FAILURE;
  },
};
