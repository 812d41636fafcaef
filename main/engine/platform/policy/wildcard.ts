export type Matcher = (text: string) => boolean;

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/**
 * Compiles `*` and `?`, ignoring case. Each stretch between stars is placed at its leftmost fit and never
 * revisited, so the time is linear in the text however many stars there are.
 */
export function wildcard(pattern: string): Matcher {
  const stretches = pattern.toLowerCase().split('*');
  const steps = stretches.map((stretch, index) => {
    const source = stretch.split('?').map(escapeRegExp).join('.');
    const end = index === stretches.length - 1 ? '$' : '';
    return new RegExp(source + end, index === 0 ? 'isy' : 'isg');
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

/** The owner's patterns without blank lines, surrounding spaces or a byte order mark. */
export const cleanPatterns = (patterns: readonly string[]): string[] =>
  patterns
    .flatMap((pattern) => pattern.split(/[\r\n]/))
    .map((pattern) => pattern.trim())
    .filter((pattern) => pattern !== '');
