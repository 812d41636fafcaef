export type Matcher = (text: string) => boolean;

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/**
 * Compiles `*` and `?`. They match any character, also `/`, a dot or a line break, which a matcher for file
 * names does not. Each part between stars is matched at its leftmost fit and never revisited, so the time is
 * linear in the text however many stars there are.
 */
export function wildcard(pattern: string, { ignoreCase = true } = {}): Matcher {
  const parts = (ignoreCase ? pattern.toLowerCase() : pattern).split('*');
  const flags = ignoreCase ? 'is' : 's';
  const steps = parts.map((part, index) => {
    const source = part.split('?').map(escapeRegExp).join('.');
    const end = index === parts.length - 1 ? '$' : '';
    return new RegExp(source + end, flags + (index === 0 ? 'y' : 'g'));
  });
  return (text) => {
    let position = 0;
    for (const step of steps) {
      step.lastIndex = position;
      if (!step.test(text)) return false;
      position = step.lastIndex;
    }
    return true;
  };
}

/** An SSH config tries each of its patterns on each of its hosts, so they are compiled once. */
const compiled = new Map<string, Matcher>();

function matches(pattern: string, text: string): boolean {
  if (!pattern.includes('*') && !pattern.includes('?')) return pattern === text;
  const matcher = compiled.get(pattern) ?? wildcard(pattern, { ignoreCase: false });
  compiled.set(pattern, matcher);
  return matcher(text);
}

/** As in OpenSSH: some pattern matches, and none that starts with `!` does. Case counts. */
export function matchesPatternList(patterns: string[], text: string): boolean {
  return (
    patterns.some((pattern) => !pattern.startsWith('!') && matches(pattern, text)) &&
    !patterns.some((pattern) => pattern.startsWith('!') && matches(pattern.slice(1), text))
  );
}

/** The owner's patterns without blank lines, surrounding spaces or a byte order mark. */
export const cleanPatterns = (patterns: readonly string[]): string[] =>
  patterns
    .flatMap((pattern) => pattern.split(/[\r\n]/))
    .map((pattern) => pattern.trim())
    .filter((pattern) => pattern !== '');
