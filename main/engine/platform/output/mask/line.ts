/** The line around a place in a text, and what grep, diff or `cat -n` put before it. */
import { matchAt } from './findings.ts';

export const PREFIX_REACH = 300;
const LINE = /[^\r\n]*/y;
/** `12:`, `file-13-`, `conf/file:`, or a number and a tab. */
const LOCATION =
  /^(?:(?:\S{1,200}?[:-])??\d{1,9}[:-]|\S{0,200}?[./][\w./-]{1,200}?[:-](?![\w-]*[./]\S*?[:-])| {0,6}\d{1,9}\t)/;

export const lineFrom = (text: string, at: number) => matchAt(LINE, text, at);

/** What stands before `at` on its line, up to `reach` characters. */
export function lineBefore(text: string, at: number, reach = PREFIX_REACH): string {
  let start = at;
  for (const first = Math.max(0, at - reach); start > first; start--) {
    const code = text.charCodeAt(start - 1);
    if (code === 10 || code === 13) break;
  }
  return text.slice(start, at);
}

export const locationOf = (line: string) => LOCATION.exec(line)?.[0] ?? '';
