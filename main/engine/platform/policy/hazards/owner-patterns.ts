import { hazard, type Hazard } from '../../../../contract/hazards.ts';
import { cleanPatterns, wildcard } from '../wildcard.ts';
import { excerpt } from '../wording.ts';

export interface OwnerPatterns {
  alwaysAsk: string[];
  never: string[];
  secretPaths: string[];
}

/** Remembers which of the owner's command patterns matched any of the texts that it was shown. */
export class PatternWatch {
  /** The first `never` pattern that matched. */
  forbiddenBy: string | undefined;
  readonly #asked = new Set<string>();
  readonly #inputs = new Set<string>();
  readonly #patterns;

  constructor(patterns?: Pick<OwnerPatterns, 'alwaysAsk' | 'never'>) {
    const compile = (list: string[] = [], forbids: boolean) =>
      cleanPatterns(list).map((pattern) => ({
        pattern,
        forbids,
        // The text gets a trailing space, so `rm *` matches a bare `rm`, and `reboot` matches `reboot -f`.
        matches: wildcard(`${pattern.replace(/\s+/g, ' ').replace(/ \*$/, '')} *`),
        spansCommands: /[|;&<>'"]/.test(pattern),
      }));
    this.#patterns = [...compile(patterns?.never, true), ...compile(patterns?.alwaysAsk, false)];
  }

  get hazards(): Hazard[] {
    return [...this.#asked].map((pattern) =>
      hazard('owner_pattern', pattern, `Matches the owner's always-ask pattern "${excerpt(pattern)}".`),
    );
  }

  /** With an account, the text also counts as if it were written after `sudo` or `doas`, however it gets there. */
  #see(text: string, account?: string, patterns = this.#patterns): void {
    if (patterns.length === 0) return;
    const spaced = `${text.replace(/\s+/g, ' ').trim()} `;
    const prefixes =
      account === undefined
        ? ['']
        : ['', ...['sudo', 'doas'].flatMap((by) => [`${by} `, `${by} -u ${account} `])];
    for (const { pattern, forbids, matches } of patterns) {
      if (!prefixes.some((prefix) => matches(prefix + spaced))) continue;
      if (forbids) this.forbiddenBy ??= pattern;
      else this.#asked.add(pattern);
    }
  }

  seeCommand(text: string, account?: string): void {
    this.#see(text, account);
  }

  /** What a program is fed may be commands in its own language, so each line and statement counts as one. */
  seeInput(input: string): void {
    if (this.#patterns.length === 0 || this.#inputs.has(input)) return;
    this.#inputs.add(input);
    for (const text of new Set([...input.split('\n'), ...input.split(';'), ...input.split(/[\n;]/)]))
      this.#see(text);
  }

  /** Source is shown to every pattern when it did not parse, and otherwise to those that hold shell syntax. */
  seeSource(script: string, parsed: boolean, account?: string): void {
    const patterns = this.#patterns.filter(({ spansCommands }) => spansCommands || !parsed);
    for (const text of [script, ...script.split('\n')]) this.#see(text, account, patterns);
  }
}
