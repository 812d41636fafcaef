import { cleanPatterns, wildcard } from '../wildcard.ts';

/** Remembers which of the owner's command patterns matched any of the texts that it was shown. */
export class PatternWatch {
  readonly matched = new Set<string>();
  readonly #patterns;

  constructor(patterns: readonly string[] = []) {
    this.#patterns = cleanPatterns(patterns).map((pattern) => ({
      pattern,
      // The text gets a trailing space, so `rm *` matches a bare `rm`, and `reboot` matches `reboot -f`.
      matches: wildcard(`${pattern.replace(/\s+/g, ' ').replace(/ \*$/, '')} *`),
      spansCommands: /[|;&<>'"]/.test(pattern),
    }));
  }

  #see(text: string, patterns = this.#patterns): void {
    if (patterns.length === 0) return;
    const spaced = `${text.replace(/\s+/g, ' ').trim()} `;
    for (const { pattern, matches } of patterns) if (matches(spaced)) this.matched.add(pattern);
  }

  seeCommand(text: string): void {
    this.#see(text);
  }

  /** Source is shown to every pattern when it did not parse, and otherwise to those that hold shell syntax. */
  seeSource(script: string, parsed: boolean): void {
    const patterns = this.#patterns.filter(({ spansCommands }) => spansCommands || !parsed);
    for (const text of [script, ...script.split('\n')]) this.#see(text, patterns);
  }
}
