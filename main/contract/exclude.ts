type Compile = (
  glob: string,
  options: { dot: true; nonegate: true; windows: false; flags: string },
) => (name: string) => boolean;

/**
 * The meaning of `exclude`, which the bridge and the app must share: replacing a folder removes what one
 * of them does not see. A pattern without a slash matches a name at any depth. `compile` is picomatch.
 */
export function exclusion(patterns: string[], compile: Compile): (relative: string) => boolean {
  const matchers = patterns.flatMap((pattern) => {
    const trimmed = pattern.replace(/(?<!\/)\/+$/, '');
    const glob = trimmed.replace(/^\.?\//, '');
    if (glob === '') return [];
    // The flag lets a wildcard match a line break in a name.
    const matches = compile(glob, { dot: true, nonegate: true, windows: false, flags: 's' });
    return (name: string) => matches(trimmed.includes('/') ? name : name.slice(name.lastIndexOf('/') + 1));
  });
  return (relative) => matchers.some((matches) => matches(relative));
}

/** `a/b/c`, `a/b` and `a`. */
export function withParents(relative: string): string[] {
  const parts = relative.split('/');
  return parts.map((_, index) => parts.slice(0, parts.length - index).join('/'));
}
