import { Alphabet } from './alphabet.ts';
import { matchFrom } from './mask/findings.ts';
import { lineEnd, lineStart } from './spool/piece.ts';

/** Part of every match of the two patterns below, and much quicker to look for. */
const CUES = (
  "err|fail|fatal|panic|exception|traceback|crit|emerg|segfault|segmentation|denied|refused|cannot|can't|unable|" +
  'could not|not found|no such|no space|out of memory|timed out|killed|abort|not ok|e: '
).split('|');
const CUE = new RegExp(CUES.join('|'), 'gi');

const SEVERE = new RegExp(
  [
    String.raw`(?<![\w/.-])(?:error|fatal|panic|panicked|exception|traceback|critical|emerg|segfault)(?![\w/-]|\.\w|"?[=:] ?(?:0|null|nil|none|false|"")(?!\w))`,
    String.raw`\.(?:error|critical):|\berr!|\[(?:crit|err)\]|segmentation fault|out of memory|no space left`,
  ].join('|'),
  'i',
);
const SEVERE_BY_CASE = /\w(?:Error|Exception)(?:[: ]|$)|^E: |\b(?:ERR|FAIL|FAILED|CRIT)\b|^not ok /m;
const TROUBLE =
  /(?<![\w/.-])(?<!\b(?:0|no) )(?:failed|failure|fails|errors|denied|refused|cannot|can't|unable to|could not|not found|no such|timed out|killed|aborted|aborting)(?![\w/=-]|\.\w|: ?0\b)/i;

const SNIPPET_REACH = 200;

export interface ErrorLine {
  /** Where the line begins in the text, or for a long line where its snippet does. */
  index: number;
  text: string;
  isSevere: boolean;
}

/** The lines of cleaned text that report an error. Of a long line, the part around the telling word. */
export function* errorLines(text: string): Generator<ErrorLine> {
  const alphabet = new Alphabet(text);
  if (!CUES.some((cue) => alphabet.spellsInAnyCase(cue))) return;
  let line = { start: 0, end: 0 };
  let previous = { text: '', isSevere: false, isError: false };
  for (let cue = matchFrom(CUE, text, 0); cue;) {
    if (cue.index >= line.end) line = { start: lineStart(text, cue.index), end: lineEnd(text, cue.index) };
    const index = Math.max(line.start, cue.index - SNIPPET_REACH);
    const end = Math.min(line.end, cue.index + 2 * SNIPPET_REACH);
    const snippet = text.slice(index, end);
    if (snippet !== previous.text) {
      const isSevere = SEVERE.test(snippet) || SEVERE_BY_CASE.test(snippet);
      previous = { text: snippet, isSevere, isError: isSevere || TROUBLE.test(snippet) };
    }
    if (previous.isError) yield { index, text: snippet.trimEnd(), isSevere: previous.isSevere };
    cue = matchFrom(CUE, text, previous.isError || end === line.end ? line.end : end - 32);
  }
}

/** Equal for lines that differ only in numbers, times and ids. */
export function shapeOf(line: string): string {
  return line.replace(/\b[\da-f]{8,64}\b|\d[\da-f]*/g, '0');
}
