/* eslint-disable no-control-regex -- control characters are this file's subject */

const CSI = String.raw`\x1b\[[0-?]{0,64}[ -/]{0,4}[@-~]`;
const CHARSET = String.raw`\x1b[ -/]{1,2}[0-~]`;
const STRING = String.raw`\x1b[\]PX^_][^\x07\x1b\r\n]{0,2048}(?:\x07|\x1b\\)`;

/** Colours and cursor moves: codes that carry no text of their own. */
export const STYLES = new RegExp(`${CSI}|${CHARSET}`, 'g');
/** All that a terminal acts on without showing it, window titles and links included. */
export const UNSEEN = new RegExp(String.raw`${CSI}|${CHARSET}|${STRING}|\x1b[0-~]|[\x07\x08\x0e\x0f]`, 'g');

const UNFINISHED = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]PX^_][^\x07\x1b\r\n]{0,2048}\x1b?|[ -/]{0,2})$/;
const NEEDS_CLEANING = /[\0-\x08\x0b-\x1f\x7f]/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const CONTROL = /\0+|[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]/g;

/** The length of `text` without an escape code that is cut short at its end. */
export function lengthBeforeUnfinishedEscape(text: string): number {
  return text.length - (UNFINISHED.exec(text.slice(-2100))?.[0].length ?? 0);
}

interface Run {
  start: number;
  end: number;
}

/** The ranges of `raw` that remain once `codes` are taken out and backspaces have erased. */
export function visibleRuns(raw: string, codes: RegExp): Run[] {
  const runs: Run[] = [];
  let start = 0;
  for (const code of raw.matchAll(codes)) {
    if (code.index > start) runs.push({ start, end: code.index });
    start = code.index + code[0].length;
    const last = runs.at(-1);
    if (code[0] !== '\b' || !last || /[\r\n]/.test(raw.charAt(last.end - 1))) continue;
    last.end -= 1;
    if (last.end === last.start) runs.pop();
  }
  if (start < raw.length) runs.push({ start, end: raw.length });
  return runs;
}

export function withoutCodes(raw: string, codes: RegExp): string {
  if (!raw.includes('\b')) return raw.replace(codes, '');
  return visibleRuns(raw, codes)
    .map((run) => raw.slice(run.start, run.end))
    .join('');
}

function lastFrame(line: string): string {
  const frames = line.split('\r');
  return frames.findLast((frame) => frame.trim() !== '') ?? frames[0] ?? '';
}

/** Shown rather than dropped: dropping would join the text on both sides. */
function controlPicture(run: string): string {
  return run === '\x7f' ? '␡' : String.fromCharCode(0x2400 + run.charCodeAt(0)).repeat(run.length);
}

/** Text as it is left on a terminal: no escape codes, and the last state of a rewritten line. Keeps every newline. */
export function cleanText(raw: string): string {
  if (!NEEDS_CLEANING.test(raw)) return raw;
  let text = withoutCodes(raw.replace(TO_FIRST_COLUMN, '\r'), UNSEEN).replaceAll('\r\n', '\n');
  if (text.includes('\r')) text = text.split('\n').map(lastFrame).join('\n');
  return text.replace(CONTROL, controlPicture);
}
