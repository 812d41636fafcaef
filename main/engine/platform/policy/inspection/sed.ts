import { matchAt } from '../shell/pieces.ts';
import type { Call } from './rule.ts';

/** Builds of sed disagree on whether a delimiter inside brackets ends the pattern, so none may stand there. */
function delimited(delimiter: string): string {
  const start = String.raw`\[(?:\^\]|\^(?!\])|\]|(?![\^\]]))`;
  const bracket = String.raw`${start}(?:\[:[a-z]+:\]|[^\[\]\n${delimiter}])*\]`;
  return String.raw`(?:\\.|${bracket}|[^\\\[\n${delimiter}])*[${delimiter}]`;
}

const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|/${delimited('/')}I?)`;
const RANGE = String.raw`(?:${ADDRESS}(?: *, *(?:${ADDRESS}|\+\d+))? *)?(?:! *)?`;
const SUBSTITUTE = ['/', '|', '#', ',', '@'].map(
  (mark) => String.raw`s[${mark}](?:${delimited(mark)}){2}[gpiI\d]*`,
);
const PRINTING = String.raw`(?:[pdnNDPhHgGxlq=}Q]|${SUBSTITUTE.join('|')}) *(?=[;}\n]|$)`;
const COMMAND = new RegExp(String.raw`[\s;]+|${RANGE}(?:\{|${PRINTING})`, 'y');

function onlyPrints(script: string): boolean {
  for (let at = 0; at < script.length;) {
    const command = matchAt(COMMAND, script, at);
    if (!command) return false;
    at += command[0].length;
  }
  return true;
}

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
