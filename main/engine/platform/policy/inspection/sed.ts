import { matchAt } from '../shell/pieces.ts';
import type { Call } from './rule.ts';

/** Builds of sed disagree on whether a delimiter inside brackets ends the pattern, so none may stand there. */
function delimited(delimiter: string): string {
  const start = String.raw`\[(?:\^\]|\^(?!\])|\]|(?![\^\]]))`;
  const named = delimiter === ':' ? '' : String.raw`\[:[a-z]+:\]|`;
  const bracket = String.raw`${start}(?:${named}[^\[\]\n${delimiter}])*\]`;
  return String.raw`(?:\\.|${bracket}|[^\\\[\n${delimiter}])*[${delimiter}]`;
}

function rangeOf(pattern: string): string {
  const address = String.raw`(?:\d+(?:~\d+)?|\$|(?:${pattern})I?)`;
  return String.raw`(?:${address}(?: *, *(?:${address}|\+\d+))? *)?(?:! *)?`;
}

/** So many parts between delimiters, with any one of `marks` as the delimiter. */
const parts = (marks: string, count: number) =>
  `(?:${Array.from(marks, (mark) => `[${mark}](?:${delimited(mark)}){${count}}`).join('|')})`;

const RANGE = rangeOf(parts('/', 1));
const PRINTING = String.raw`(?:[pdnNDPhHgGxlq=}Q]|s${parts('/|#,@', 2)}[gpiI\d]*) *(?=[;}\n]|$)`;
const COMMAND = new RegExp(String.raw`[\s;]+|${RANGE}(\{|${PRINTING})`, 'y');

const MARKS = '/|#,@:~%!;+=_';
const EDITING = [
  String.raw`\{|#[^\n]*|${PRINTING}`,
  String.raw`(?:z|y${parts(MARKS, 2)}|s${parts(MARKS, 2)}[gpiImM\d]*) *(?=[;}\n]|$)`,
  // Some builds read a `}` as a part of the label before it.
  String.raw`(?:: *\w+|[btT] *\w*) *(?=[;\n]|$)`,
  // The text of `a`, `i` and `c` runs to the end of its line, and on after a backslash.
  String.raw`[aic](?![ \t]*(?:\n|$))(?:\\[^]|[^\\\n])*\\?(?=\n|$)`,
].join('|');
const EDITING_RANGE = rangeOf(String.raw`${parts('/', 1)}|\\${parts(MARKS, 1)}`);
const EDITING_COMMAND = new RegExp(String.raw`[\s;]+|${EDITING_RANGE}(${EDITING})`, 'y');

function commandLetters(grammar: RegExp, script: string): string | undefined {
  let letters = '';
  for (let at = 0; at < script.length;) {
    const command = matchAt(grammar, script, at);
    if (!command) return undefined;
    letters += command[1]?.charAt(0) ?? '';
    at += command[0].length;
  }
  return letters;
}

const onlyPrints = (script: string) => commandLetters(COMMAND, script) !== undefined;

/**
 * The letters of a script's commands, as GNU's and BusyBox's sed read it. Undefined where that is not certain, or a
 * command opens a file or starts a program: `w`, `W`, `r`, `R`, `e`, and `s` with the flag `w` or `e`.
 */
export const sedCommands = (script: string) => commandLetters(EDITING_COMMAND, script);

export const SED_SCRIPT_OPTIONS = '-e --expression';

const PICKS_LINES = new RegExp(String.raw`^(?:${RANGE}[pdq] *(?:; *|$)){1,20}$`);

export const sedKeepsLines = (call: Call): boolean =>
  (call.has(SED_SCRIPT_OPTIONS) ? call.values(SED_SCRIPT_OPTIONS) : [call.operands[0]?.text ?? '']).every(
    (script) => script.length < 200 && PICKS_LINES.test(script),
  );

export function sedObjection(call: Call): string | undefined {
  const [first] = call.operands;
  const scripts = call.values(SED_SCRIPT_OPTIONS);
  if (scripts.length > 0 && call.options.some((option) => option.afterOperand)) {
    return 'Some builds of sed take the first operand for the script when options follow it.';
  }
  if (scripts.length === 0) {
    if (first?.kind !== 'literal') return 'sed needs a quoted script.';
    scripts.push(first.text);
  }
  return scripts.every(onlyPrints)
    ? undefined
    : 'The sed script is not limited to printing and substituting.';
}
