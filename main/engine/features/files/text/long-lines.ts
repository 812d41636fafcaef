/** Finds what changed inside lines that are too long to show, such as those of a minified file. */

const CONTEXT = 40;
/** So many equal characters end a change. */
const ANCHOR = 32;
/** How far ahead, in turn, the end of a change is output for. */
const SEARCH_DISTANCES = [64, 1024, 16_384, 262_144];
/** Changes that lie close together share an excerpt, up to this length. */
const EXCERPT = 400;
const PLACEHOLDER = /\[masked:[\w:-]{1,80}\]/g;
const LONGEST_PLACEHOLDER = 90;

/** A stretch of the old text, and the stretch of the new one that took its place. */
interface Change {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The fewest characters to pass over in each text before the two agree again. */
function nextMatch(old: string, next: string): [number, number] {
  for (const distance of SEARCH_DISTANCES) {
    const positions = new Map<string, number>();
    for (let at = Math.min(distance, old.length - ANCHOR); at >= 0; at--)
      positions.set(old.slice(at, at + ANCHOR), at);
    let best: [number, number] | undefined;
    const last = Math.min(distance, next.length - ANCHOR);
    for (let at = 0, least = Infinity; at <= last && at < least; at++) {
      const position = positions.get(next.slice(at, at + ANCHOR));
      if (position !== undefined && position + at < least) [best, least] = [[position, at], position + at];
    }
    if (best) return best;
  }
  return [old.length, next.length];
}

function changesBetween(before: string, after: string): Change[] {
  const shorter = Math.min(before.length, after.length);
  let [start, tail] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + tail < shorter && before[before.length - 1 - tail] === after[after.length - 1 - tail])
    tail++;
  const [old, next] = [before.slice(0, before.length - tail), after.slice(0, after.length - tail)];
  const changes: Change[] = [];
  for (let [oldAt, newAt] = [start, start]; oldAt < old.length || newAt < next.length;) {
    const [removed, added] = nextMatch(old.slice(oldAt), next.slice(newAt));
    const ends = { oldEnd: oldAt + removed, newEnd: newAt + added };
    const last = changes.at(-1);
    if (last && oldAt - last.oldEnd <= 2 * CONTEXT && oldAt - last.oldStart < EXCERPT)
      Object.assign(last, ends);
    else changes.push({ oldStart: oldAt, newStart: newAt, ...ends });
    [oldAt, newAt] = [ends.oldEnd, ends.newEnd];
    for (; oldAt < old.length && old[oldAt] === next[newAt]; newAt++) oldAt++;
  }
  return changes;
}

/** The nearest places before and after `at` where a cut splits neither a character nor a placeholder. */
function safeCuts(text: string, at: number): [number, number] {
  const from = Math.max(0, at - LONGEST_PLACEHOLDER);
  for (const { 0: found, index } of text.slice(from, at + LONGEST_PLACEHOLDER).matchAll(PLACEHOLDER)) {
    const start = from + index;
    if (start < at && at < start + found.length) return [start, start + found.length];
  }
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? [at - 1, at + 1] : [at, at];
}

function excerpt(text: string, start: number, end: number): string {
  const [from] = safeCuts(text, Math.max(0, start - CONTEXT));
  const [, to] = safeCuts(text, Math.min(text.length, end + CONTEXT));
  return `${from > 0 ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`;
}

/** For each change, the old and the new text around it. `…` stands for the rest. */
export const changeExcerpts = (before: string, after: string): [string, string][] =>
  changesBetween(before, after).map(({ oldStart, oldEnd, newStart, newEnd }) => [
    excerpt(before, oldStart, oldEnd),
    excerpt(after, newStart, newEnd),
  ]);

export const startOf = (line: string) => excerpt(line, 0, CONTEXT);
