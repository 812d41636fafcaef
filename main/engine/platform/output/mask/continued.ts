/** A command or a call that is spread over lines, such as a list with one argument a line, is searched as one line. */
import { CALLEES, PROGRAMS } from './arguments.ts';
import type { HasCue } from './cues.ts';
import { Findings, matchFrom } from './findings.ts';
import { lineBefore, lineFrom, locationOf } from './line.ts';

export interface Continued {
  /** The lines so far, joined. */
  joined: string;
  isLocated: boolean;
}

const LONGEST = 400;
const LONGEST_ITEM = 60;
export const CONTINUED_CUES = [
  ...PROGRAMS,
  ...CALLEES.map((name) => `${name}(`),
  "'crypt'",
  '"--',
  "'--",
  '- --',
];
const GOES_ON = /[,([\\]\s*$/;
const LIST_ITEM = /^[+-]?\s*- (?![\w.-]+:(?: |$))/;

/** What a line adds to the joined text, and how far that is shifted against the line. */
function partOf(line: string, isLocated: boolean) {
  const content = line.slice(isLocated ? locationOf(line).length : 0);
  const item = LIST_ITEM.exec(content)?.[0];
  const rest = item ? content.slice(item.length) : content.replace(/^[+-]?\s+/, '');
  const goesOn = item !== undefined || GOES_ON.test(rest.slice(-8));
  // An item of a YAML list is an argument, with or without its quotes.
  const isQuoted = item !== undefined && /^["']/.test(rest);
  const part = isQuoted ? `${rest.trimEnd()},` : rest.trimEnd().replace(/ ?\\$/, '');
  return { part, start: line.length - rest.length, goesOn };
}

/** Takes the statement that the text before left open, and returns the one that this text leaves open. */
export function findContinued(
  text: string,
  hasCue: HasCue,
  open: Continued | undefined,
  findings: Findings,
  search: (line: string, findings: Findings) => void,
): Continued | undefined {
  const cues = CONTINUED_CUES.filter(hasCue).map((cue) => cue.replace(/[.(]/g, '\\$&'));
  if (!open && cues.length === 0) return undefined;
  const openers = new RegExp(cues.join('|') || '(?!)', 'g');
  let continued = open;
  for (let at = 0; at < text.length;) {
    if (!continued) {
      const opener = matchFrom(openers, text, at);
      if (!opener) break;
      const [before, rest] = [lineBefore(text, opener.index), lineFrom(text, opener.index)];
      at = opener.index + rest.length + 1;
      // A program's name in the middle of a long row is data.
      const isShort =
        rest.length <= (opener[0].endsWith('(') || rest.endsWith('\\') ? LONGEST : LONGEST_ITEM);
      if (!isShort || !(GOES_ON.test(rest.slice(-8)) || (before + rest).includes('- '))) continue;
      const isLocated = locationOf(before) !== '';
      const { part, goesOn } = partOf(before + rest, isLocated);
      if (goesOn) continued = { joined: part, isLocated };
      continue;
    }
    const line = lineFrom(text, at);
    if (line.length > LONGEST) continued = undefined;
    else if (line !== '') {
      findings.undecided(at);
      const { part, start, goesOn } = partOf(line, continued.isLocated);
      const joined = `${continued.joined} ${part}`;
      const found = new Findings();
      search(joined, found);
      const from = joined.length - part.length;
      for (const span of found.spans)
        if (span.start >= from)
          findings.secret(at + start + span.start - from, at + start + span.end - from, span.kind);
      const isLong = joined.length > LONGEST;
      continued = goesOn && !isLong ? { ...continued, joined } : undefined;
      // This line may open a statement of its own.
      if (!continued) continue;
    }
    at += line.length + 1;
  }
  return continued;
}
