import { Alphabet } from '../alphabet.ts';
import { STYLES, UNSEEN, visibleRuns, withoutCodes } from '../escapes.ts';
import { lastIndexWhere } from '../bisect.ts';
import { type Block, findBlocks } from './blocks.ts';
import { Findings, type Span } from './findings.ts';
import { findKnown, findKnownBeginning, type Form } from './known.ts';
import type { Recall } from './learned.ts';
import { BLANK, blankPlaceholders, UNFINISHED_PLACEHOLDER } from './placeholder.ts';
import { findSettings } from './settings.ts';
import { findShapes } from './shapes.ts';

/** The values that a scan looks for, besides what the rules find. */
export interface Sought {
  forms: readonly Form[];
  recall?: Recall | undefined;
}

export interface Scan {
  /** In order and without overlap. */
  spans: Span[];
  /** Of use only for a text that is one unfinished line. */
  undecidedFrom: number;
  block: Block | undefined;
}

// eslint-disable-next-line no-control-regex -- these codes hide or erase text
const HIDES_TEXT = /[\x07\x08\x0e\x0f]|\x1b[^[(]/;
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

function scanView(
  raw: string,
  codes: RegExp | undefined,
  { forms, recall }: Sought,
  open: Block | undefined,
  unfinished: boolean,
): Scan {
  const visible = codes ? withoutCodes(raw, codes) : raw;
  const text = blankPlaceholders(visible);
  const alphabet = new Alphabet(text);
  const findings = new Findings();
  findKnown(text, alphabet, forms, findings);
  const firstByRule = findings.spans.length;
  const block = findBlocks(text, alphabet, open, findings);
  findShapes(text, alphabet, findings, unfinished);
  findSettings(text, alphabet, findings);
  if (recall?.learn && !unfinished) teach(recall.learn, text, findings.spans.slice(firstByRule));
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
    return { spans, undecidedFrom: findings.undecidedFrom, block };
  const toRaw = rawIndexer(raw, codes);
  return {
    spans: spans.map(({ start, end, kind }) => ({ start: toRaw(start), end: toRaw(end - 1) + 1, kind })),
    undecidedFrom: toRaw(findings.undecidedFrom),
    block,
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
export function scan(raw: string, sought: Sought, open?: Block, unfinished = false): Scan {
  const hasCodes = HIDING_CUES.some((cue) => raw.includes(cue));
  const styled = scanView(raw, hasCodes ? STYLES : undefined, sought, open, unfinished);
  if (!hasCodes || !HIDES_TEXT.test(raw)) return { ...styled, spans: merged(styled.spans) };
  // Raw output shows a window title and erased text; cleaned output joins what stood around them.
  const cleaned = scanView(raw, UNSEEN, sought, open, unfinished);
  return {
    spans: merged([...styled.spans, ...cleaned.spans]),
    undecidedFrom: Math.min(styled.undecidedFrom, cleaned.undecidedFrom),
    block: styled.block ?? cleaned.block,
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
    result += text.slice(at, Math.max(at, span.start)) + replace(span);
    at = span.end;
  }
  return result + text.slice(at, to);
}
