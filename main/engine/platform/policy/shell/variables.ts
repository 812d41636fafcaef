import { literal, type SimpleCommand, type Word } from './words.ts';

const REFERENCE = /\$(?:\{(\w+)(?::?[-?=][^}]*)?\}|(\w+))/g;
const MAX_WORD_LENGTH = 64 * 1024;

/** The variables that a call sets, filled into the words that use them. */
export class Variables {
  readonly #values: ReadonlyMap<string, string>;
  /** Values multiply a script's size, so only so much is filled in. */
  #room = 4 * 1024 * 1024;

  /** A variable that the script names without `$` may be set anew there, so its value is not known. */
  constructor(env: Readonly<Record<string, string>>, script: string) {
    const entries = Object.entries(env);
    const bare = new Set(entries.length > 0 ? script.replace(REFERENCE, ' ').match(/\w+/g) : []);
    this.#values = new Map(entries.filter(([name]) => !bare.has(name)));
  }

  #inText(text: string): string {
    return text.replace(REFERENCE, (whole, braced?: string, plain?: string) => {
      const value = this.#values.get(braced ?? plain ?? '');
      if (value === undefined || (value === '' && whole.includes(':'))) return whole;
      return (this.#room -= value.length) < 0 ? whole : value;
    });
  }

  #inWord = (word: Word): Word => {
    if (word.kind !== 'dynamic' || word.text.length > MAX_WORD_LENGTH) return word;
    const text = this.#inText(word.text);
    if (text === word.text) return word;
    return { text, kind: /[$`]/.test(text) ? 'dynamic' : /[*?]/.test(text) ? 'glob' : 'literal' };
  };

  fill(command: SimpleCommand): void {
    if (this.#values.size === 0) return;
    const [first, ...rest] = command.words.map(this.#inWord);
    // A variable in the program's place may hold its arguments too.
    const isSplit = first !== command.words[0] && first?.text.includes('=') === false;
    command.words = first
      ? [...(isSplit ? first.text.trim().split(/\s+/).map(literal) : [first]), ...rest]
      : [];
    command.reads = command.reads.map(this.#inWord);
    command.writes = command.writes.map(this.#inWord);
    command.input &&= this.#inText(command.input);
  }
}
