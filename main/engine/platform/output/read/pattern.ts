import { RE2JS } from 're2js';
import { limits } from '../../../../contract/limits.ts';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';

/** Matching is linear in the text, but also in the compiled pattern, which counted repeats multiply. */
const MAX_STEPS = 4000;
const WORK_PER_CHUNK = 4_000_000;

function compile(source: string): RE2JS {
  if (source.length > limits.patternCharacters)
    throw new Refusal(
      'limit_exceeded',
      `A pattern may have ${limits.patternCharacters} characters. This one has ${source.length}.`,
    );
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(source, RE2JS.MULTILINE);
  } catch (error) {
    throw new Refusal(
      'invalid_arguments',
      `The pattern is not valid (${messageOf(error)}). Patterns are RE2: no look-around or back-references; (?i) ignores case; a backslash makes a symbol literal.`,
    );
  }
  if (compiled.programSize() > MAX_STEPS)
    throw new Refusal(
      'limit_exceeded',
      'The pattern repeats too much. Use smaller counts in {…}, or + and *.',
    );
  return compiled;
}

/** A pattern from the assistant. It is matched against one cleaned line at a time. */
export class Pattern {
  readonly source: string;
  /** How much text it may be run on without a pause. */
  readonly chunkSize: number;
  readonly #compiled: RE2JS;
  readonly #anchorsToText: boolean;

  constructor(source: string) {
    this.source = source;
    this.#compiled = compile(source);
    this.#anchorsToText = /\\[Az]|\(\?\w*-/.test(source);
    this.chunkSize = Math.min(64 * 1024, Math.floor(WORK_PER_CHUNK / this.#compiled.programSize()));
  }

  /** A quick test over many lines. False means that none of them matches. */
  mayMatch(lines: string): boolean {
    return this.#anchorsToText || this.#compiled.test(lines);
  }

  matchesLine(line: string): boolean {
    return this.#compiled.test(line);
  }

  matchesAnyLine(lines: string): boolean {
    if (lines === '' || !this.mayMatch(lines)) return false;
    const distinct = new Set(lines.replace(/\n$/, '').split('\n'));
    return [...distinct].some((line) => this.matchesLine(line));
  }

  indexIn(line: string): number {
    const matcher = this.#compiled.matcher(line);
    return matcher.find() ? matcher.start() : 0;
  }
}

export function checkPattern(pattern: string): void {
  compile(pattern);
}

/** How much the parts of a long line overlap when they are searched. */
export const SEARCH_OVERLAP = 500;
