import { structuredPatch } from 'diff';
import { changeExcerpts, startOf } from './long-lines.ts';

/** Of a longer line, only what changed is shown, with a little of the text around it. */
const LONG_LINE = 400;
const NO_NEWLINE = '\\ No newline at end of file';

const linesOf = (text: string) => (text ? text.replace(/\n$/, '').split('\n') : []);
const signed = (sign: string, text: string) => linesOf(text).map((line) => sign + line);

/** The old or the new text of a run of changed lines. */
const sideOf = (run: string[], sign: string) =>
  run
    .map((line, index) =>
      line.startsWith(sign) ? line.slice(1) + (run[index + 1] === NO_NEWLINE ? '' : '\n') : '',
    )
    .join('');

function shortenRun(run: string[]): string[] {
  if (run.every((line) => line.length <= LONG_LINE)) return run;
  const [before, after] = [sideOf(run, '-'), sideOf(run, '+')];
  if (!before || !after) return run;
  const lines = changeExcerpts(before, after).flatMap(([old, next]) => [
    ...signed('-', old),
    ...signed('+', next),
  ]);
  if (before.endsWith('\n') === after.endsWith('\n')) return lines;
  return [...lines, after.endsWith('\n') ? '\\ Newline added at end of file' : NO_NEWLINE];
}

function shorten(lines: string[]): string[] {
  const parts: string[][] = [];
  let run: string[] = [];
  for (const line of lines) {
    if (!line.startsWith(' ')) run.push(line);
    else {
      parts.push(shortenRun(run), [line.length > LONG_LINE ? startOf(line) : line]);
      run = [];
    }
  }
  return [...parts, shortenRun(run)].flat();
}

/**
 * Unified hunks. Only text that stays the same is ever left out. Where the texts are too unlike to compare
 * quickly, all of the one is replaced by the other.
 */
export function diffOf(before: string, after: string): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: 500 });
  if (!patch) return shortenRun([...signed('-', before), ...signed('+', after)]).join('\n');
  return patch.hunks
    .flatMap((hunk) => [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...shorten(hunk.lines),
    ])
    .join('\n');
}
