/** The shell's patterns, in which a backslash makes the next character plain. */
import { escapeRegExp } from '../../../../platform/policy/wildcard.ts';
import { Failure, Unknown } from '../errors.ts';
import type { FileSystem } from '../file-system.ts';

const TOKEN = /\\[^]|\*+|\[[!^]?\]?(?:\[:\w+:\]|\\[^]|[^\]\\])*\]|[^]/gu;
const CLASSES: Record<string, string> = {
  digit: '0-9',
  alpha: 'a-zA-Z',
  alnum: 'a-zA-Z0-9',
  upper: 'A-Z',
  lower: 'a-z',
  space: '\\s',
};

export const MAX_PATTERN = 4096;

const odd = () => new Unknown('Gatehouse cannot tell which names a pattern in this command matches.');
const isBracket = (token: string) => token.length > 2 && token.startsWith('[');

export const escapePattern = (text: string) => text.replace(/[\\*?[\]!^-]/g, '\\$&');
export const unescapePattern = (pattern: string) => pattern.replace(/\\([^])/g, '$1');
export const isPattern = (pattern: string) =>
  /[*?[]/.test(pattern) &&
  (pattern.match(TOKEN) ?? []).some((token) => /^[*?]/.test(token) || isBracket(token));

function bracketSource(token: string): string {
  const inside = token
    .slice(1, -1)
    .replace(/^[!^]|\[:(\w+):\]|\\?([^])/gu, (_, name?: string, char?: string) => {
      if (name === undefined && char === undefined) return '^';
      if (char === undefined) return CLASSES[name ?? ''] ?? '\\Q';
      return _ === '-' ? '-' : `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`;
    });
  return `[${inside}]`;
}

/** Each part between two stars is matched at its first fit and never revisited, so no pattern is slow. */
export function matcher(pattern: string, ignoreCase = false): (text: string) => boolean {
  if (pattern.length > MAX_PATTERN) throw odd();
  const parts = [''];
  for (const token of pattern.match(TOKEN) ?? []) {
    if (token.startsWith('*')) parts.push('');
    else if (token === '?') parts.push(`${parts.pop() ?? ''}.`);
    else
      parts.push(
        (parts.pop() ?? '') +
          (isBracket(token) ? bracketSource(token) : escapeRegExp(unescapePattern(token))),
      );
  }
  const source = parts.map((part, index) => {
    if (index === 0) return part;
    return index === parts.length - 1 ? `.*${part}` : `(?=(.*?${part}))(?:\\${index})`;
  });
  let expression: RegExp;
  try {
    expression = new RegExp(`^${source.join('')}$`, ignoreCase ? 'isu' : 'su');
  } catch {
    throw odd();
  }
  const countsLetters = /[?[]/.test(pattern);
  return (text) => {
    const isMatch = expression.test(text);
    // Whether "é" is one character or two depends on the server's language settings.
    if (
      countsLetters &&
      /[^\0-\x7f]/.test(text) &&
      isMatch !== expression.test(Buffer.from(text).toString('latin1'))
    )
      throw odd();
    return isMatch;
  };
}

export const byBytes = (one: string, other: string) => (one < other ? -1 : Number(one > other));

export interface GlobOptions {
  /** bash's `dotglob`. */
  takesHidden: boolean;
  /** Whether `.*` matches `.` and `..` in this shell. */
  takesDots: () => boolean;
}

/** The paths that a pattern matches, sorted. */
export function glob(fs: FileSystem, pattern: string, { takesHidden, takesDots }: GlobOptions): string[] {
  const segments = pattern.split('/');
  let paths = [''];
  for (const [index, segment] of segments.entries()) {
    const isLast = index === segments.length - 1;
    const found: string[] = [];
    const matches = isPattern(segment) && matcher(segment);
    const isDotted = /^\\?\./.test(segment);
    const dots = matches && isDotted && ['.', '..'].some(matches) && takesDots() ? ['.', '..'] : [];
    const add = (path: string) => found.push(isLast ? path : `${path}/`);
    try {
      fs.each(paths, (folder) => {
        const path = folder + unescapePattern(segment);
        if (!matches && (!isLast || fs.find(path, segment === ''))) add(path);
        if (!matches) return;
        for (const name of [...dots, ...fs.names(fs.locate(folder || '.', true))])
          if ((isDotted || takesHidden || !name.startsWith('.')) && matches(name)) add(folder + name);
      });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
    paths = found;
  }
  return paths.sort(byBytes);
}
