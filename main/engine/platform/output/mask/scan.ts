import { Alphabet } from '../alphabet.ts';
import { STYLES, UNSEEN, visibleRuns, withoutCodes } from '../escapes.ts';
import { lastIndexWhere } from '../bisect.ts';
import { type Block, BLOCK_CUES, findBlocks } from './blocks.ts';
import { type Continued, CONTINUED_CUES, findContinued } from './continued.ts';
import { cueFinder } from './cues.ts';
import { findFolded, type Folded } from './folded.ts';
import { JSON_NUMBER, withinJsonString } from './json.ts';
import { Findings, type Span } from './findings.ts';
import { findKnown, findKnownBeginning, type Form } from './known.ts';
import type { Recall } from './learned.ts';
import { BLANK, blankPlaceholders, UNFINISHED_PLACEHOLDER } from './placeholder.ts';
import { findSettings } from './settings.ts';
import { findShapes, SHAPE_CUES } from './shapes.ts';

/** The values that a scan looks for, besides what the rules find. */
export interface ScanValues {
  forms: readonly Form[];
  recall?: Recall | undefined;
}

/** What earlier lines have announced. */
export interface Open {
  block?: Block | undefined;
  folded?: Folded | undefined;
  continued?: Continued | undefined;
}

export interface Scan {
  /** In order and without overlap. */
  spans: Span[];
  /** Of use only for a text that is one unfinished line. */
  undecidedFrom: number;
  open: Open;
}

// eslint-disable-next-line no-control-regex -- these codes hide or erase text
const HIDES_TEXT = /[\x07\x08\x0e\x0f]|\x1b[^[(]/;
const cuesIn = cueFinder([...SHAPE_CUES, ...BLOCK_CUES, ...CONTINUED_CUES]);
const NEARBY = 500;
const HIDING_CUES = ['\x1b', '\x07', '\b', '\x0e', '\x0f'];

/** Maps an index in the text without `codes` to the same character in `raw`. */
function rawIndexer(raw: string, codes: RegExp): (index: number) => number {
  let length = 0;
  const runs = visibleRuns(raw, codes).map(({ start, end }) => {
    length += end - start;
    return { raw: start, visible: length - (end - start) };
  });
  return (index) => {
    const run = runs[lastIndexWhere(runs, ({ visible }) => visible <= index)];
    return run && index < length ? run.raw + index - run.visible : Infinity;
  };
}

function teach(learn: NonNullable<Recall['learn']>, text: string, spans: Span[]): void {
  for (const { start, end, kind } of spans) {
    const value = text.slice(start, end);
    if (!value.includes(BLANK))
      learn({ name: kind, value }, text.slice(Math.max(0, start - NEARBY), end + NEARBY));
  }
}

function searchLine(line: string, findings: Findings): void {
  const alphabet = new Alphabet(line);
  findShapes(line, cuesIn(line, alphabet), findings, false);
  findSettings(line, alphabet, findings);
}

function scanView(
  raw: string,
  codes: RegExp | undefined,
  { forms, recall }: ScanValues,
  before: Open,
  unfinished: boolean,
): Scan {
  const visible = codes ? withoutCodes(raw, codes) : raw;
  const text = blankPlaceholders(visible);
  const alphabet = new Alphabet(text);
  const findings = new Findings();
  findKnown(text, alphabet, forms, findings);
  const hasCue = cuesIn(text, alphabet);
  const byRule = new Findings();
  const block = findBlocks(text, hasCue, before.block, byRule);
  findShapes(text, hasCue, byRule, unfinished);
  const folded = findFolded(text, findSettings(text, alphabet, byRule), before.folded, byRule);
  const continued = findContinued(text, hasCue, before.continued, byRule, searchLine);
  const open = { block, folded, continued };
  const secrets = byRule.spans.map((span) => withinJsonString(text, span));
  for (const { start, end, kind } of secrets) findings.secret(start, end, kind);
  findings.undecided(byRule.undecidedFrom);
  if (recall?.learn && !unfinished) teach(recall.learn, text, secrets);
  recall?.find(text, findings, unfinished);
  if (unfinished) {
    findKnownBeginning(text, forms, findings);
    const opening = UNFINISHED_PLACEHOLDER.exec(text.slice(-100));
    if (opening) findings.undecided(text.length - opening[0].length);
  }
  // What holds a placeholder was masked before. Leaving it alone makes masking idempotent.
  const spans =
    text === visible
      ? findings.spans
      : findings.spans.filter(({ start, end }) => !text.slice(start, end).includes(BLANK));
  if (!codes || (spans.length === 0 && !unfinished))
    return { spans, undecidedFrom: findings.undecidedFrom, open };
  const toRaw = rawIndexer(raw, codes);
  return {
    spans: spans.map(({ start, end, kind }) => ({ start: toRaw(start), end: toRaw(end - 1) + 1, kind })),
    undecidedFrom: toRaw(findings.undecidedFrom),
    open,
  };
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push(span);
  }
  return result;
}

/** Finds every secret in `raw`, looking through its escape codes. */
export function scan(raw: string, values: ScanValues, open: Open = {}, unfinished = false): Scan {
  const hasCodes = HIDING_CUES.some((cue) => raw.includes(cue));
  const styled = scanView(raw, hasCodes ? STYLES : undefined, values, open, unfinished);
  if (!hasCodes || !HIDES_TEXT.test(raw)) return { ...styled, spans: merged(styled.spans) };
  // Raw output shows a window title and erased text; cleaned output joins what stood around them.
  const cleaned = scanView(raw, UNSEEN, values, open, unfinished);
  return {
    spans: merged([...styled.spans, ...cleaned.spans]),
    undecidedFrom: Math.min(styled.undecidedFrom, cleaned.undecidedFrom),
    open: {
      block: styled.open.block ?? cleaned.open.block,
      folded: styled.open.folded ?? cleaned.open.folded,
      continued: styled.open.continued ?? cleaned.open.continued,
    },
  };
}

/** `text` from `from` to `to`, with each span replaced. */
export function replaceSpans(
  text: string,
  spans: readonly Span[],
  replace: (span: Span) => string,
  from = 0,
  to = text.length,
): string {
  let result = '';
  let at = from;
  for (const span of spans) {
    if (span.end <= from || span.start >= to) continue;
    const quote = span.kind === JSON_NUMBER ? '"' : '';
    result += text.slice(at, Math.max(at, span.start)) + quote + replace(span) + quote;
    at = span.end;
  }
  return result + text.slice(at, to);
}
