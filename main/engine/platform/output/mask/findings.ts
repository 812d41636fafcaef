export interface Span {
  start: number;
  end: number;
  kind: string;
}

/** What the rules found in one text. */
export class Findings {
  readonly spans: Span[] = [];
  /** If the text's last line goes on, a secret may yet begin here, but no earlier. */
  undecidedFrom = Infinity;

  secret(start: number, end: number, kind: string): void {
    if (end > start) this.spans.push({ start, end, kind });
  }

  undecided(from: number): void {
    this.undecidedFrom = Math.min(this.undecidedFrom, from);
  }
}

/** What the sticky `pattern` matches at `index`; empty if nothing. */
export function matchAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0] ?? '';
}

/** The first match of the global `pattern` from `index` on. */
export function matchFrom(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}
