/** The variables in a command, found by a rough scan. It serves notes and receipts, and never decides what runs. */

const NAME = String.raw`[A-Za-z_]\w*`;
const USE = String.raw`\$(?:\{${NAME}\}|${NAME})`;
const IN_DOUBLE_QUOTES = new RegExp(String.raw`\\[^]|${USE}`, 'g');
const PIECE = new RegExp(String.raw`\\[^]|(?<!\S)#.*|'[^']*'|"(?:\\[^]|[^"\\])*"|${USE}`, 'g');

/** Replaces each plain `$NAME` and `${NAME}` that the shell would expand. */
function replaceUses(script: string, replace: (name: string) => string | undefined): string {
  const one = (piece: string) =>
    (piece.startsWith('$') ? replace(piece.replace(/[${}]/g, '')) : undefined) ?? piece;
  return script.replace(PIECE, (piece) =>
    piece.startsWith('"') ? piece.replace(IN_DOUBLE_QUOTES, one) : one(piece),
  );
}

/** The variables that a script uses and does not seem to set, as with `NAME=`, `for NAME` or `read NAME`. */
export function variablesNeededBy(script: string): string[] {
  const used = new Set<string>();
  replaceUses(script, (name) => void used.add(name));
  const sets = (name: string) =>
    new RegExp(
      String.raw`(?<![\w$-])${name}\+?=|\b(?:for|select|read|getopts|mapfile|local|declare|printf -v)\s(?:[^\n;|&$]{0,200}\s)?${name}\b`,
    ).test(script);
  return [...used].filter((name) => !sets(name));
}

/** `shown` quotes `script`, or its beginning. It gets the values that the script was given. */
export function withValues(shown: string, script: string, values: Record<string, string>): string {
  const given = variablesNeededBy(script).filter((name) => Object.hasOwn(values, name));
  return replaceUses(shown, (name) => (given.includes(name) ? values[name] : undefined));
}
