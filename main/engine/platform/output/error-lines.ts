import { Alphabet } from './alphabet.ts';
import { matchFrom } from './mask/findings.ts';
import { lineEnd, lineStart } from './spool/piece.ts';
import { StartFilter } from './start-filter.ts';

/** Part of every match of the two patterns below, and much quicker to look for. */
const KEYWORDS = (
  "err|fail|fatal|panic|exception|traceback|crit|emerg|segfault|segmentation|denied|refused|cannot|can't|unable|" +
  'could not|not found|no such|no space|out of memory|timed out|killed|abort|not ok|e: '
).split('|');
const KEYWORD = new RegExp(KEYWORDS.join('|'), 'iy');
const KEYWORD_STARTS = StartFilter.byThree(KEYWORDS);

const SEVERE = new RegExp(
  [
    String.raw`(?<![\w/.-])(?:error|fatal|panic|panicked|exception|traceback|critical|emerg|segfault)(?![\w/-]|\.\w|"?[=:] ?(?:0|null|nil|none|false|"")(?!\w))`,
    String.raw`\.(?:error|critical):|\berr!|\[(?:crit|err)\]|segmentation fault|out of memory|no space left`,
  ].join('|'),
  'i',
);
const SEVERE_BY_CASE = /\w(?:Error|Exception)(?:[: ]|$)|^E: |\b(?:ERR|FAIL|FAILED|CRIT)\b|^not ok /m;
const MINOR =
  /(?<![\w/.-])(?<!\b(?:0|no) )(?:failed|failure|fails|errors|denied|refused|cannot|can't|unable to|could not|not found|no such|timed out|killed|aborted|aborting)(?![\w/=-]|\.\w|: ?0\b)/i;

const SNIPPET_MARGIN = 200;

export interface ErrorLine {
  /** Where the line begins in the text, or for a long line where its snippet does. */
  index: number;
  text: string;
  isSevere: boolean;
}

/** The lines of cleaned text that report an error. Of a long line, the part around the keyword. */
export function* errorLines(text: string): Generator<ErrorLine> {
  const alphabet = new Alphabet(text);
  if (!KEYWORDS.some((keyword) => alphabet.mayContainInAnyCase(keyword))) return;
  let line = { start: 0, end: 0 };
  let previous = { text: '', isSevere: false, isError: false };
  let from = 0;
  for (const start of KEYWORD_STARTS.startsIn(text)) {
    const keyword = start >= from && matchFrom(KEYWORD, text, start);
    if (!keyword) continue;
    if (keyword.index >= line.end)
      line = { start: lineStart(text, keyword.index), end: lineEnd(text, keyword.index) };
    const index = Math.max(line.start, keyword.index - SNIPPET_MARGIN);
    const end = Math.min(line.end, keyword.index + 2 * SNIPPET_MARGIN);
    const snippet = text.slice(index, end);
    if (snippet !== previous.text) {
      const isSevere = SEVERE.test(snippet) || SEVERE_BY_CASE.test(snippet);
      previous = { text: snippet, isSevere, isError: isSevere || MINOR.test(snippet) };
    }
    if (previous.isError) yield { index, text: snippet.trimEnd(), isSevere: previous.isSevere };
    from = previous.isError || end === line.end ? line.end : end - 32;
  }
}

/** Equal for lines that differ only in numbers, times and ids. */
export function withoutNumbers(line: string): string {
  return line.replace(/\b[\da-f]{8,64}\b|\d[\da-f]*/g, '0');
}
