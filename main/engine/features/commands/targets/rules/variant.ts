import { quote } from '../../../../platform/shell/quote.ts';
import { TIMED } from '../content.ts';
import { Failure } from '../errors.ts';
import type { Step } from '../rule.ts';

/**
 * Whether the step's program is BusyBox's or the usual one, whose help matches `usual`. A server may mix the two.
 * Any other is unknown, and so is one that takes more options from one of the space-separated `variables`.
 */
export function variantOf(step: Step, usual: RegExp, variables = ''): 'usual' | 'busybox' {
  const names = variables.split(' ').filter(Boolean);
  const { stdout } = step.run(`[ -z "${names.map((name) => `$${name}`).join('')}" ] || echo preset
command -v ${quote(step.program)} >/dev/null && ${TIMED} ${quote(step.program)} --help 2>&1`);
  const help = stdout.toString();
  if (help.startsWith('preset') || names.some(step.setsVariable))
    throw step.unknown('a variable gives it more options');
  if (help.includes('BusyBox')) return 'busybox';
  if (usual.test(help)) return 'usual';
  throw step.unknown(help ? 'the server has an unfamiliar version of it' : 'it was not found on the server');
}

/** Older builds of BusyBox lack some options. Its help must name those of the space-separated `names` that are given. */
export function requireOptions(step: Step, names: string, isGnu = step.fs.account.isGnu): void {
  const given = names.split(' ').filter(step.has);
  if (isGnu || given.length === 0) return;
  const help = step.run(`${TIMED} ${quote(step.program)} --help 2>&1`).stdout.toString();
  const missing = given.find((name) => !new RegExp(`^\\s+${name}\\b`, 'm').test(help));
  if (missing) throw step.unknown(`the server's version may lack the option ${missing}`);
}

/** For work whose programs differ in how far they go on after an error. */
export function withoutFailure(step: Step, work: () => void): void {
  try {
    work();
  } catch (error) {
    throw error instanceof Failure ? step.unknown('it will fail for some of the files') : error;
  }
}
