/** The part of the shell's language that is followed. */
import type { Parse } from '../../../../platform/policy/index.ts';
import { nameSet } from '../../../../platform/policy/wording.ts';
import { readParts, type Part } from './parts.ts';
import { tokensOf, type Token } from './tokens.ts';

export interface Redirection {
  descriptor: number;
  operator: string;
  /** Of a here-document, its body. */
  target: Part[];
}

export interface Simple {
  kind: 'simple';
  /** As written, and cut between words if it is long. */
  label: string;
  assignments: { name: string; value: Part[] }[];
  words: Part[][];
  redirections: Redirection[];
}

export type Statement =
  | Simple
  | { kind: 'sequence'; statements: Statement[] }
  | { kind: 'chain'; first: Statement; rest: { onSuccess: boolean; statement: Statement }[] }
  | { kind: 'pipeline'; stages: Statement[] }
  | { kind: 'not' | 'subshell' | 'background'; body: Statement }
  | { kind: 'redirected'; body: Statement; redirections: Redirection[] }
  | { kind: 'if'; condition: Statement; body: Statement; otherwise: Statement }
  | { kind: 'for'; name: string; words: Part[][]; body: Statement }
  | { kind: 'while'; condition: Statement; body: Statement }
  /** The rest of the script, from the first statement that is not understood. */
  | { kind: 'unreadable'; label: string };

const CLOSERS = nameSet('then elif else fi do done } )');
const OTHER_KEYWORDS = nameSet('case esac until select function coproc in ]] !');
const REDIRECTION = /^(&?>>?|>\||[<>]&-?|<|<<[-<]?)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
const MAX_DEPTH = 50;
const MAX_NODES = 100_000;

class Unreadable extends Error {}

function labelOf(text: string): string {
  const line = text.slice(0, 1000).replaceAll('\\\n', ' ').replace(/\s+/g, ' ').trim();
  return line.length <= 80 ? line : `${line.slice(0, 80).replace(/ ?\S*$/, '')} …`;
}

class Reader {
  readonly #tokens: Token[];
  #at = 0;
  #depth = 0;

  constructor(tokens: Token[]) {
    this.#tokens = tokens;
  }

  get #next(): Token | undefined {
    const token = this.#tokens[this.#at];
    if (token?.kind === 'disputed') throw new Unreadable();
    return token;
  }

  #take(...texts: string[]): boolean {
    const isThere = texts.includes(this.#next?.text ?? '');
    if (isThere) this.#at++;
    return isThere;
  }

  /** Gives the token after them. */
  #skipLines(): Token | undefined {
    while (this.#take('\n'));
    return this.#next;
  }

  #word(): Token {
    const token = this.#next;
    if (token?.kind !== 'word') throw new Unreadable();
    this.#at++;
    return token;
  }

  script(source: string): Statement {
    const statements: Statement[] = [];
    let start = 0;
    try {
      for (let next = this.#skipLines(); next; next = this.#skipLines()) {
        start = next.start;
        statements.push(this.#terminated());
        start = this.#tokens[this.#at]?.start ?? start;
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      statements.push({ kind: 'unreadable', label: labelOf(source.slice(start)) });
    }
    return { kind: 'sequence', statements };
  }

  #terminated(): Statement {
    const body = this.#chain();
    if (this.#take('&')) return { kind: 'background', body };
    if (!this.#take(';', '\n') && this.#next && !CLOSERS.has(this.#next.text)) throw new Unreadable();
    return body;
  }

  /** Reads up to a closing word, and takes it if one is demanded. */
  #sequence(closer?: string): Statement {
    const statements: Statement[] = [];
    if (++this.#depth > MAX_DEPTH) throw new Unreadable();
    while (!CLOSERS.has(this.#skipLines()?.text ?? '')) statements.push(this.#terminated());
    if (statements.length === 0 || (closer && !this.#take(closer))) throw new Unreadable();
    this.#depth--;
    return { kind: 'sequence', statements };
  }

  #chain(): Statement {
    const first = this.#pipeline();
    const rest = [];
    for (let text = this.#next?.text; this.#take('&&', '||'); text = this.#next?.text) {
      this.#skipLines();
      rest.push({ onSuccess: text === '&&', statement: this.#pipeline() });
    }
    return rest.length > 0 ? { kind: 'chain', first, rest } : first;
  }

  #pipeline(): Statement {
    const isNegated = this.#take('!');
    const first = this.#command();
    const stages = [first];
    while (this.#take('|')) {
      this.#skipLines();
      stages.push(this.#command());
    }
    const body: Statement = stages.length > 1 ? { kind: 'pipeline', stages } : first;
    return isNegated ? { kind: 'not', body } : body;
  }

  #command(): Statement {
    const body = this.#compound();
    if (!body) return this.#simple();
    const redirections: Redirection[] = [];
    while (this.#redirection(redirections));
    return redirections.length > 0 ? { kind: 'redirected', body, redirections } : body;
  }

  #compound(): Statement | undefined {
    if (this.#take('(')) return { kind: 'subshell', body: this.#sequence(')') };
    if (this.#take('{')) return this.#sequence('}');
    if (this.#take('if')) return this.#if();
    if (this.#take('while'))
      return { kind: 'while', condition: this.#sequence('do'), body: this.#sequence('done') };
    if (!this.#take('for')) return undefined;
    const name = this.#word().text;
    const words: Part[][] = [];
    if (!this.#take('in')) words.push(readParts('"$@"'));
    while (this.#next?.kind === 'word' && this.#next.text !== 'do') words.push(readParts(this.#word().text));
    this.#take(';');
    this.#skipLines();
    if (!this.#take('do')) throw new Unreadable();
    return { kind: 'for', name, words, body: this.#sequence('done') };
  }

  #if(): Statement {
    const [condition, body] = [this.#sequence('then'), this.#sequence()];
    let otherwise: Statement = { kind: 'sequence', statements: [] };
    if (this.#take('elif')) otherwise = this.#if();
    else if (this.#take('else')) otherwise = this.#sequence('fi');
    else if (!this.#take('fi')) throw new Unreadable();
    return { kind: 'if', condition, body, otherwise };
  }

  #redirection(into: Redirection[]): boolean {
    const [first, second] = [this.#next, this.#tokens[this.#at + 1]];
    const isNumbered = /^\d+$/.test(first?.text ?? '') && second?.start === first?.end;
    const token = isNumbered && !second?.text.startsWith('&') ? second : first;
    if (token?.kind !== 'operator' || !REDIRECTION.test(token.text)) return false;
    const operator = token.text;
    const descriptor = token === first ? Number(!operator.startsWith('<')) : Number(first?.text);
    if (descriptor > 2 || operator.endsWith('&-')) throw new Unreadable();
    this.#at += token === first ? 1 : 2;
    const { text, document } = this.#word();
    if (/^<<-?$/.test(operator) && !document) throw new Unreadable();
    into.push({ descriptor, operator, target: document ?? readParts(text) });
    return true;
  }

  #simple(): Simple {
    const simple: Simple = { kind: 'simple', label: '', assignments: [], words: [], redirections: [] };
    const { assignments, words, redirections } = simple;
    const opener = this.#next?.text ?? '';
    if (OTHER_KEYWORDS.has(opener) || CLOSERS.has(opener)) throw new Unreadable();
    const texts: string[] = [];
    for (;;) {
      const isInTest = opener === '[[' && texts.at(-1) !== ']]';
      if (isInTest && /^(&&|\|\|)$/.test(this.#next?.text ?? '')) {
        words.push(readParts(this.#next?.text === '&&' ? '-a' : '-o'));
        this.#at++;
      } else if (!isInTest && this.#redirection(redirections)) continue;
      else if (this.#next?.kind !== 'word' && !isInTest) break;
      const { text } = this.#word();
      const [prefix, name = ''] = (words.length === 0 ? ASSIGNMENT.exec(text) : null) ?? [];
      if (prefix) assignments.push({ name, value: readParts(text.slice(prefix.length)) });
      else words.push(readParts(text));
      texts.push(text);
    }
    if (texts.length + redirections.length === 0) throw new Unreadable();
    return { ...simple, label: labelOf(texts.join(' ')) || 'a redirection' };
  }
}

export function readScript(source: string, parse: Parse): Statement {
  const tokens = /[\r\0\ufdd0]/.test(source)
    ? undefined
    : parse(source, (root) => (root.descendantCount > MAX_NODES ? undefined : tokensOf(root, source)));
  return tokens ? new Reader(tokens).script(source) : { kind: 'unreadable', label: labelOf(source) };
}
