import { lengthBeforeUnfinishedEscape } from '../escapes.ts';
import type { Span } from './findings.ts';
import type { Form } from './known.ts';
import { exceptEndOf, type Recall } from './learned.ts';
import { placeholder } from './placeholder.ts';
import { type Open, replaceSpans, scan, type ScanValues } from './scan.ts';

/** A line that grows past this is passed on in parts. */
const LONG_LINE = 256 * 1024;
/** How far the rules may look ahead of, and back from, a cut in a long line. */
const AHEAD = 8 * 1024;
const BEHIND = 2 * 1024;
/** Put before the kept part of a long line, so that no rule takes that part for the start of a line. */
const MID_LINE = 'a a ';

const masked = (span: Span): string => placeholder(span.kind);

function lastLineEnd(text: string): number {
  const newline = text.includes('\n') ? text.lastIndexOf('\n') : -1;
  return text.includes('\r', newline + 1) ? text.lastIndexOf('\r') : newline;
}

/** Masks text that arrives in chunks. However it is cut, the parts returned add up to the same text. */
export class StreamMasker {
  readonly #values: ScanValues;
  /** The unfinished line, unmasked, and how much of it was already returned. */
  #line = '';
  #sent = 0;
  #open: Open = {};

  constructor(forms: readonly Form[], recall?: Recall) {
    this.#values = { forms, recall };
  }

  /** Returns the lines that `text` completes. */
  push(text: string): string {
    const cut = lastLineEnd(text) + 1;
    const lines = cut > 0 ? this.#finish(text.slice(0, cut)) : '';
    this.#line += text.slice(cut);
    return this.#line.length > LONG_LINE ? lines + this.#shorten() : lines;
  }

  /** Returns as much of the unfinished line as can be no part of a secret, whatever follows. */
  release(): string {
    if (this.#sent === this.#line.length) return '';
    const line = this.#line.slice(0, lengthBeforeUnfinishedEscape(this.#line));
    const { spans, undecidedFrom } = scan(line, this.#values, this.#open, true);
    return this.#send(spans, Math.min(undecidedFrom, line.length));
  }

  /** What `release` kept back, masked as if the stream ended here. */
  peek(): string {
    if (this.#sent === this.#line.length) return '';
    return replaceSpans(this.#line, this.#scanLine().spans, masked, this.#sent);
  }

  get isHolding(): boolean {
    return this.#sent < this.#line.length;
  }

  end(): string {
    return this.#line ? this.#finish('') : '';
  }

  /** The unfinished line, as if it ended here. */
  #scanLine() {
    const { forms, recall } = this.#values;
    return scan(this.#line, { forms, recall: recall && exceptEndOf(this.#line, recall) }, this.#open);
  }

  #finish(ending: string): string {
    const text = this.#line + ending;
    const { spans, open } = scan(text, this.#values, this.#open);
    const result = replaceSpans(text, spans, masked, this.#sent);
    this.#open = open;
    this.#line = '';
    this.#sent = 0;
    return result;
  }

  #send(spans: readonly Span[], limit: number): string {
    const end = spans.find((span) => span.start < limit && limit < span.end)?.start ?? limit;
    if (end <= this.#sent) return '';
    const text = replaceSpans(this.#line, spans, masked, this.#sent, end);
    this.#sent = end;
    return text;
  }

  #shorten(): string {
    const ahead = this.#values.forms.reduce((longest, form) => Math.max(longest, form.text.length), AHEAD);
    const limit = lengthBeforeUnfinishedEscape(this.#line.slice(0, -ahead));
    const { spans } = this.#scanLine();
    const splitsPair = (this.#line.codePointAt(limit - 1) ?? 0) > 0xffff;
    const text = this.#send(spans, splitsPair ? limit - 1 : limit);
    // A secret that reaches over the cut becomes one placeholder, so its middle need not be kept.
    const middle = this.#sent + ahead;
    if (middle < limit) this.#line = this.#line.slice(0, middle) + this.#line.slice(limit);
    if (this.#sent > BEHIND) {
      this.#line = MID_LINE + this.#line.slice(this.#sent - BEHIND);
      this.#sent = MID_LINE.length + BEHIND;
    }
    return text;
  }
}
