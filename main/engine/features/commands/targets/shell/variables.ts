/** The values of variables, and of `${name%pattern}` and its kin. Undefined is a value that is not known. */
import { cannotTell } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { hasPlaceholder } from '../placeholders.ts';
import type { Sum } from './parts.ts';
import { isPattern, matcher, MAX_PATTERN, unescapePattern } from './patterns.ts';

/** A shell or Gatehouse sets these by itself. */
const SET_BY_SHELL =
  /^(_|BASH\w*|E?UID|PPID|S?RANDOM|SECONDS|EPOCH\w+|LINENO|HOST(NAME|TYPE)|(OS|MACH)TYPE|GROUPS|SHELL\w*|SHLVL|OLDPWD|IFS|OPT\w+|PS\d|PIPESTATUS|DIRSTACK|HISTCMD|TERM|PATH|REPLY|\w*PAGER|LC_\w+|GATEHOUSE_\w+)$/;

/** Null is a variable that is not set. Of the login's own variables, only a few values are ever read. */
export function valueOf(name: string, { pass, scope }: Frame): string | undefined | null {
  if (scope.variables.has(name)) return scope.variables.get(name);
  if (/^\d$/.test(name)) return scope.parameters[Number(name)] ?? null;
  if (name === '#') return String(scope.parameters.length - 1);
  if (name === '?') return scope.last === true ? '0' : undefined;
  if (name === 'PWD') return scope.cwd?.path;
  if (name === 'HOME') return pass.account(scope).home || undefined;
  if (name === 'USER') return pass.account(scope).user || undefined;
  if (!scope.inherits || !/^[A-Za-z_]\w*$/.test(name) || SET_BY_SHELL.test(name)) return undefined;
  return pass.askShell(scope, `echo "\${${name}+set}"`) === '\n' ? null : undefined;
}

/** The value of one of these can make the shell itself run more than the command says. */
const EVALUATED =
  /^(PS4|OPTIND|S?RANDOM|SECONDS|HISTCMD|MAILCHECK|LINENO|E?UID|PPID|BASH\w*|SHELLOPTS|LD_\w+)$/;

export function assign(name: string, value: string | undefined, { pass, scope, label }: Frame): void {
  if (EVALUATED.test(name)) pass.doubt(cannotTell(label, `it sets ${name}`));
  scope.variables.set(name, value);
}

/** Any value but a number would be evaluated in its turn. */
export function sumOf({ left, operator, right }: Sum, frame: Frame): string {
  const [one = 0, other = 0] = [left, right].map((word) => {
    const value = /^\d/.test(word) ? word : valueOf(word, frame);
    if (value === undefined || !/^(0|-?[1-9]\d{0,6})?$/.test(value ?? ''))
      throw cannotTell(frame.label, 'it calculates with a value that is not known');
    return Number(value);
  });
  return String(operator === '+' ? one + other : operator === '-' ? one - other : one * other);
}

function trim(value: string, operator: string, pattern: string): string {
  const matches = matcher(pattern);
  const lengths = Array.from({ length: value.length + 1 }, (_, length) => length);
  const fromEnd = operator.startsWith('%');
  const cut = (operator.length === 2 ? lengths.toReversed() : lengths).find((length) =>
    matches(fromEnd ? value.slice(value.length - length) : value.slice(0, length)),
  );
  return fromEnd ? value.slice(0, value.length - (cut ?? 0)) : value.slice(cut ?? 0);
}

/** For the operators that take a pattern. */
export function edited(value: string, operator: string, pattern: string, frame: Frame): string | undefined {
  if (hasPlaceholder(value + pattern) || Math.max(value.length, pattern.length) > MAX_PATTERN)
    return undefined;
  if (!operator.startsWith('/')) return trim(value, operator, pattern);
  if (frame.scope.shell !== 'bash') throw cannotTell(frame.label, 'it is written for bash');
  const [from = '', to = '', ...more] = pattern.split('/');
  if (more.length > 0 || isPattern(from) || /^[#%]|^$|\\$/.test(from) || /[&~]/.test(to)) return undefined;
  return value[operator === '/' ? 'replace' : 'replaceAll'](unescapePattern(from), () => unescapePattern(to));
}
