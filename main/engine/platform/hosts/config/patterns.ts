/** `*` and `?` as in OpenSSH. Only the last star is ever retried, so no pattern takes long. */
function matches(pattern: string, text: string): boolean {
  let inPattern = 0;
  let star = -1;
  let resume = 0;
  for (let inText = 0; inText < text.length;) {
    const char = pattern[inPattern];
    if (char === '*') {
      star = inPattern++;
      resume = inText;
    } else if (char === '?' || char === text[inText]) {
      inPattern++;
      inText++;
    } else if (star < 0) {
      return false;
    } else {
      inPattern = star + 1;
      inText = ++resume;
    }
  }
  while (pattern[inPattern] === '*') inPattern++;
  return inPattern === pattern.length;
}

/** Some pattern matches, and none that starts with `!` does. */
export function matchesList(patterns: string[], text: string): boolean {
  return (
    patterns.some((pattern) => !pattern.startsWith('!') && matches(pattern, text)) &&
    !patterns.some((pattern) => pattern.startsWith('!') && matches(pattern.slice(1), text))
  );
}
