import type { Node } from 'web-tree-sitter';
import type { Parse } from '../shell/parser.ts';
import { expandBraces, readPieces, type Piece } from '../shell/pieces.ts';
import { programName, simpleCommand, toWord, type SimpleCommand, type Word } from '../shell/words.ts';
import { isAssignment } from '../shell/wrappers.ts';
import { excerpt, nameSet } from '../wording.ts';
import { Inspection, markerOf, type Step } from './inspection.ts';
import { recognise } from './recognise.ts';
import { NotInspection, spell } from './spell.ts';

const MAX_INSPECTION_LENGTH = 16 * 1024;
const MAX_DEPTH = 200;
const MAX_COMMANDS = 500;

const UNUSUAL_CHARACTER = /(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}]/u;
const SEQUENCES = nameSet(
  'program subshell compound_statement do_group if_statement elif_clause else_clause',
);
const CHAINS = nameSet('list pipeline negated_command redirected_statement');
const OPENERS = nameSet('( { if then elif else');
const TEST_WORD = /(?:[^\s'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+/gs;
const SYNTAX_NAMES: Record<string, string> = {
  '&': 'a background job',
  heredoc_redirect: 'a here-document',
  herestring_redirect: 'a here-string',
  c_style_for_statement: 'a counting loop',
  while_statement: 'a while loop',
};

function unsupported(node: Node): NotInspection {
  const name = SYNTAX_NAMES[node.type] ?? (node.isNamed ? `a ${node.type.replaceAll('_', ' ')}` : node.type);
  return new NotInspection(`The command uses ${name}, which is not part of a recognised inspection.`);
}

const disputed = () => new NotInspection('The command is spaced in a way that shells may read differently.');

/** Writes a parse back as shell source, and stops at the first thing that is not on the allow-list. */
class Rebuilder {
  readonly commands: SimpleCommand[] = [];
  /** One for each of `commands`. The source has a marker for each, which `Inspection` fills. */
  readonly steps: Step[] = [];
  /** The `cd` commands that have come before in this shell. */
  #folderChanges: string[] = [];
  readonly #parse: Parse;
  /** Loops are unrolled, so that each round is judged with its real arguments. */
  readonly #loopValues = new Map<string, string>();
  #script = '';
  #depth = 0;
  #last: SimpleCommand | undefined;
  #feeder: SimpleCommand | undefined;

  constructor(parse: Parse) {
    this.#parse = parse;
  }

  script(script: string): string {
    const outer = this.#script;
    this.#script = script;
    const source = this.#parse(script, (root) => {
      if (root.hasError) throw new NotInspection('The command does not parse as shell.');
      if (/\S/.test(script.slice(0, root.startIndex) + script.slice(root.endIndex))) throw disputed();
      return this.#statement(root);
    });
    this.#script = outer;
    if (source === undefined) throw new NotInspection('The command is too intricate to parse.');
    if (source === '') throw new NotInspection('The command is empty.');
    return source;
  }

  /** The children, after checking that the grammar skipped nothing between them but plain spacing. */
  #children(node: Node): { child: Node; gap: string }[] {
    let end = node.startIndex;
    const children = node.children.map((child) => {
      const gap = this.#script.slice(end, child.startIndex).replaceAll('\\\n', '');
      if (/\S/.test(gap)) throw disputed();
      if (child.type === 'comment' && !/^$|[\s;]/.test(this.#script.charAt(child.startIndex - 1)))
        throw disputed();
      if (child.type === 'comment' && end > node.startIndex && child.startIndex > end && !gap)
        throw disputed();
      end = child.endIndex;
      return { child, gap };
    });
    if (/\S/.test(this.#script.slice(end, node.endIndex))) throw disputed();
    return children.filter(({ child }) => child.type !== 'comment');
  }

  #statement(node: Node): string {
    if (++this.#depth > MAX_DEPTH) throw new NotInspection('The command is nested too deeply to follow.');
    let source: string;
    const folderChanges = this.#folderChanges;
    if (SEQUENCES.has(node.type)) source = this.#sequence(node);
    else if (CHAINS.has(node.type)) source = this.#chain(node);
    else if (node.type === 'for_statement') source = this.#loop(node);
    else if (node.type === 'command') source = this.#command(node);
    else if (node.type === 'test_command') source = this.#test(node);
    else throw unsupported(node);
    if (node.type === 'subshell' || node.type === 'program') this.#folderChanges = folderChanges;
    this.#depth--;
    return source;
  }

  #sequence(node: Node): string {
    let source = '';
    let isOpen = false;
    let isSeparated = true;
    this.#feeder = undefined;
    for (const { child, gap } of this.#children(node)) {
      const token = child.isNamed ? undefined : child.type;
      if (gap.includes('\n')) isSeparated = true;
      if (token === ';') {
        if (isSeparated) throw disputed();
        isSeparated = true;
        continue;
      }
      if (token !== undefined && !OPENERS.has(token) && !/^([)}]|fi|do|done)$/.test(token))
        throw unsupported(child);
      if (!isSeparated && token !== ')' && !child.type.endsWith('_clause')) throw disputed();
      if (token && /^([)}]|fi|done|then)$/.test(token) && !isOpen) throw disputed();
      const text = token === 'do' ? '{' : token === 'done' ? '}' : (token ?? this.#statement(child));
      source += `${isOpen ? '; ' : source && ' '}${text}`;
      isOpen = token === undefined || /^([)}]|fi|done)$/.test(token);
      isSeparated = token !== undefined || child.type.endsWith('_clause');
    }
    this.#last = undefined;
    return source;
  }

  #chain(node: Node): string {
    const parts: string[] = [];
    let mayBreakLine = true;
    const start = this.steps.length;
    const pipes: number[] = [];
    for (const { child, gap } of this.#children(node)) {
      if (gap.includes('\n') && !mayBreakLine) throw disputed();
      mayBreakLine = /^(&&|\|\||\|&?)$/.test(child.type);
      if (child.type === 'file_redirect' && parts.length > 0) parts.push(this.#redirect(child, gap));
      else if (child.type === 'file_redirect')
        throw new NotInspection('A redirection alone is not an inspection.');
      else if (child.isNamed) parts.push(this.#statement(child));
      else if (mayBreakLine || child.type === '!') {
        if (child.type === '!' && (this.#feeder || !/[ \t]/.test(this.#script.charAt(child.endIndex))))
          throw disputed();
        this.#feeder = /^\|&?$/.test(child.type) ? (this.#last ?? simpleCommand()) : undefined;
        if (this.#feeder) pipes.push(this.steps.length);
        parts.push(child.type === '|&' ? '2>&1 |' : child.type);
      } else throw unsupported(child);
    }
    for (const pipe of pipes) {
      if (this.steps.slice(pipe).some(({ keepsLines }) => !keepsLines)) this.#reshape(start, pipe);
    }
    return parts.filter(Boolean).join(' ');
  }

  #reshape(start: number, end?: number): void {
    for (const step of this.steps.slice(start, end)) step.reshaped = true;
  }

  #loop(node: Node): string {
    const name = node.childForFieldName('variable')?.text ?? '';
    const body = node.childForFieldName('body');
    const values = node
      .childrenForFieldName('value')
      .flatMap((value) => this.#pieces(value.text).map(toWord));
    const head = this.#script.slice(node.startIndex, body?.startIndex);
    const isPlain = values.length > 0 && values.every((value) => /^[\w./:@+-]+$/.test(value.text));
    if (
      !body ||
      !isPlain ||
      !/^for +[a-z]\w* +in [^\n;&#\\]+[;\n]\s*$/.test(head) ||
      this.#loopValues.has(name)
    ) {
      throw new NotInspection('A loop is recognised only over plain words that are written out.');
    }
    const rounds = values.map((value) => {
      if (value.kind !== 'literal') throw unsupported(node);
      this.#loopValues.set(name, value.text);
      return this.#statement(body);
    });
    this.#loopValues.delete(name);
    return `{ ${rounds.join('; ')}; }`;
  }

  #pieces(source: string): Piece[][] {
    return expandBraces(readPieces(source)).map((pieces) =>
      pieces.map((piece) => {
        const value = piece.kind === 'variable' ? this.#loopValues.get(piece.name) : undefined;
        return value === undefined ? piece : { kind: 'quoted', text: value };
      }),
    );
  }

  #test(node: Node): string {
    const sources = node.text.match(TEST_WORD) ?? [];
    if (sources[0] !== '[') throw new NotInspection('[[ … ]] is not understood by every shell; use [ … ].');
    if (node.text.includes('\n') || sources.some((source) => source.startsWith('#'))) throw disputed();
    return this.#simple(sources);
  }

  #command(node: Node): string {
    const sources = this.#children(node).map(({ child, gap }, index) => {
      if (child.type.endsWith('_redirect') || child.type === 'subshell') throw unsupported(child);
      if (index > 0 && (!/^[ \t]+$/.test(gap) || child.text.startsWith('#'))) throw disputed();
      return child.text;
    });
    return this.#simple(sources);
  }

  #simple(sources: string[]): string {
    const pipedFrom = this.#feeder;
    this.#feeder = undefined;
    const pieces = sources.flatMap((source) => this.#pieces(source));
    const words = pieces.map(toWord);
    const start = words.findIndex((word) => !isAssignment(word));
    // Quoted or expanded, `NAME=value` is a program's name rather than a setting.
    if (sources.slice(0, Math.max(0, start)).some((source) => !/^\w+=[^{$]*$/.test(source))) throw disputed();

    // What echo prints cannot become an option that matters, so it alone may take expansions.
    const shown = (word: Word): Word => (words[0]?.text === 'echo' ? { ...word, kind: 'literal' } : word);
    const result = recognise(words.map(shown), pipedFrom?.words);
    if ('objection' in result) throw new NotInspection(result.objection);
    const before = this.steps.length;
    const spelled = pieces.map((word) => spell(word, (script) => this.script(script)));
    // The shell splits and joins what a substitution prints.
    this.#reshape(before);
    this.#last = { ...simpleCommand(words), pipedFrom };
    if (this.commands.push(this.#last) > MAX_COMMANDS) {
      throw new NotInspection(`An inspection may run at most ${MAX_COMMANDS} commands.`);
    }
    this.steps.push({
      ...result,
      words: new Map(words.map((word, index) => [word, spelled[index] ?? ''])),
      inputs: [],
      folderChanges: this.#folderChanges,
      feeder: pipedFrom && this.steps[this.commands.indexOf(pipedFrom)],
      isPiped: pipedFrom !== undefined,
      reshaped: !result.keepsLines,
    });
    if (words[start]?.text === 'cd') this.#folderChanges = [...this.#folderChanges, spelled.join(' ')];
    return markerOf(this.steps.length - 1);
  }

  #redirect(node: Node, gap: string): string {
    const text = node.text.replaceAll('\\\n', '');
    // Without a space, the shell may take the digits that end the last word for a descriptor, or the reverse.
    if (gap === '' && /\d/.test(text.charAt(0) + this.#script.charAt(node.startIndex - 1))) throw disputed();
    if (/^(2>&1|1?>&2)$/.test(text)) return text;
    const discarded = /^([12&]?)>>?[ \t]*\/dev\/null$/.exec(text);
    if (discarded) return discarded[1] === '&' ? '>/dev/null 2>&1' : `${discarded[1] ?? ''}>/dev/null`;

    const [pieces, ...more] = /^<[^<>&(]/.test(text) ? this.#pieces(node.text.slice(1).trimStart()) : [];
    const path = pieces && toWord(pieces);
    if (!pieces || path?.kind !== 'literal' || more.length > 0) {
      throw new NotInspection(`The redirection ${excerpt(text)} is not part of a recognised inspection.`);
    }
    if (!this.#last || programName(this.#last.words[0]) === 'xargs') throw unsupported(node);
    this.#last.reads.push(path);
    this.steps.at(-1)?.inputs.push(spell(pieces, (script) => this.script(script)));
    return '';
  }
}

export type Rebuilt = { inspection: Inspection; commands: SimpleCommand[] } | { objection: string };

/** Rebuilds a command that consists only of recognised inspections, or names the first thing that is not one. */
export function rebuild(command: string, parse: Parse): Rebuilt {
  if (command.length > MAX_INSPECTION_LENGTH) {
    return { objection: `An inspection may be at most ${MAX_INSPECTION_LENGTH} characters long.` };
  }
  const code = UNUSUAL_CHARACTER.exec(command)?.[0].codePointAt(0);
  if (code !== undefined) {
    const name = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
    return {
      objection: `The command holds the invisible character ${name}, which the shell takes for text.`,
    };
  }
  const rebuilder = new Rebuilder(parse);
  try {
    const inspection = new Inspection(rebuilder.script(command), rebuilder.steps);
    return { inspection, commands: rebuilder.commands };
  } catch (error) {
    if (error instanceof NotInspection) return { objection: error.message };
    throw error;
  }
}
