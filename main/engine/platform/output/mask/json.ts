/** Keeps what the rules find inside the JSON string in which it begins, so that masked JSON still parses. */
import { matchAt, type Span } from './findings.ts';
import { lineBefore } from './line.ts';

/** The kind of a secret that JSON holds as a number. Its placeholder is put in quotes. */
export const JSON_NUMBER = 'json-number';

const REACH = 1500;
const BEFORE_STRING = /(?:^|[[{]|"\s*:|(?:["\d\]}]|true|false|null)\s*,)\s*$/;
const AFTER_STRING = /[ \t]*(?:[,:][ \t]*(?:["[{\d\r\n-]|true|false|null|$)|[\]}\r\n]|$)/y;

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text[start - 1] === '\\') start--;
  return (at - start) % 2 === 1;
}

function lastQuote(line: string, before: number): number {
  let at = before;
  do at = at > 0 ? line.lastIndexOf('"', at - 1) : -1;
  while (at > 0 && isEscaped(line, at));
  return at;
}

const opensString = (line: string, quote: number) =>
  quote >= 0 && BEFORE_STRING.test(line.slice(Math.max(0, quote - 40), quote));

const closesString = (text: string, quote: number) =>
  quote + 1 === text.length || matchAt(AFTER_STRING, text, quote + 1) !== '';

export function withinJsonString(text: string, span: Span): Span {
  const line = lineBefore(text, span.start, REACH);
  const quote = lastQuote(line, line.length);
  if (quote < 0) return span;
  // As in `{"error":"bad password: ","code":1}`, where the rule took the closing quote for an opening one.
  const followsString =
    quote === line.length - 1 &&
    opensString(line, lastQuote(line, quote)) &&
    closesString(text, span.start - 1);
  if (followsString) return { ...span, end: span.start };
  if (!opensString(line, quote)) return span;
  const isKey = quote === line.length - 1 && text.startsWith('":', span.end) && closesString(text, span.end);
  if (isKey) return { ...span, end: span.start };
  const inside = text.slice(span.start, span.end);
  for (let at = inside.indexOf('"'); at >= 0; at = inside.indexOf('"', at + 1))
    if (!isEscaped(inside, at) && closesString(text, span.start + at))
      return { ...span, end: span.start + at };
  const splitsEscape = /["\\/nrtu]/.test(text.charAt(span.end)) && isEscaped(text, span.end);
  return splitsEscape ? { ...span, end: span.end - 1 } : span;
}
