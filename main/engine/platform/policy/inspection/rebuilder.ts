import type { Node } from 'web-tree-sitter';
import type { Parse } from '../shell/parser.ts';
import { programName, simpleCommand, toWord, type SimpleCommand, type Word } from '../shell/words.ts';
import { isAssignment } from '../shell/wrappers.ts';
import { excerpt, nameSet } from '../wording.ts';
import { adapt, takesNoInput } from './adapt.ts';
import { Expander, isShellVariable } from './expander.ts';
import { Inspection, markerOf, type Step } from './inspection.ts';
import { recognise } from './recognise.ts';
import type { Setting } from './setting.ts';
import { NotInspection, refuseInvisible, spell } from './spell.ts';
import { childrenOf, disputed, sourcesOf, unsupported } from './syntax.ts';
import { fieldsOf, readXargs, SAMPLE } from './values.ts';
import type { WrittenSudo } from './written-sudo.ts';

const MAX_DEPTH = 200;
const MAX_COMMANDS = 500;

const SEQUENCES = nameSet(
  'program subshell compound_statement do_group if_statement elif_clause else_clause',
);
const CHAINS = nameSet('list pipeline negated_command redirected_statement');
const OPENERS = nameSet('( { if then elif else');
const TEST_WORD = /(?:[^\s'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+/gs;
const PRINTS_IDS = /^(sudo |doas )?(pgrep|pidof|lsof|(docker|podman) (ps|container ls|images|volume ls)) /;

/** What a command and its lookups have in common. */
export interface Shared {
  parse: Parse;
  setting: Setting | undefined;
  sudo: WrittenSudo;
  /** All that would run, in order. */
  commands: SimpleCommand[];
  steps: Step[];
  /** The first whose value is not known. */
  lookup?: Inspection;
}

/** Writes a parse back as shell source, and stops at the first thing that is not on the allow-list. */
export class Rebuilder {
  readonly #commands: SimpleCommand[] = [];
  /** One for each of the commands. The source has a marker for each, which `Inspection` fills. */
  readonly steps: Step[] = [];
  /** The `cd` commands that have come before in this shell. */
  #folderChanges: string[] = [];
  readonly #shared: Shared;
  readonly #expander: Expander;
  #isUnderSudo = false;
  #script = '';
  #depth = 0;
  #last: SimpleCommand | undefined;
  #feeder: SimpleCommand | undefined;

  constructor(shared: Shared) {
    this.#shared = shared;
    this.#expander = new Expander(shared, (source) => this.#lookUp(source));
  }

  /** What a script or a glob has printed, or undefined if it has not run. */
  #lookUp(source: { script: string } | { glob: string }): string | undefined {
    const inner = new Rebuilder(this.#shared);
    inner.#expander.variables = new Map(this.#expander.variables);
    inner.#folderChanges = this.#folderChanges;
    inner.#depth = this.#depth;
    const outline = 'glob' in source ? `printf '%s\\n' ${source.glob}` : inner.script(source.script);
    const lookup = new Inspection([...this.#folderChanges, outline].join('; '), inner.steps);
    const printed = this.#shared.setting?.values?.get(lookup.source());
    if (printed === undefined) this.#shared.lookup ??= lookup;
    return printed?.replace(/\n+$/, '');
  }

  script(script: string): string {
    refuseInvisible(script);
    const outer = this.#script;
    this.#script = script;
    const source = this.#shared.parse(script, (root) => {
      if (root.hasError) throw new NotInspection('The command does not parse as shell.');
      if (/\S/.test(script.slice(0, root.startIndex) + script.slice(root.endIndex))) throw disputed();
      return this.#statement(root);
    });
    this.#script = outer;
    if (source === undefined) throw new NotInspection('The command is too intricate to parse.');
    if (source === '') throw new NotInspection('The command is empty.');
    return source;
  }

  #statement(node: Node): string {
    if (++this.#depth > MAX_DEPTH) throw new NotInspection('The command is nested too deeply to follow.');
    let source: string;
    const folderChanges = this.#folderChanges;
    if (SEQUENCES.has(node.type)) source = this.#sequence(node);
    else if (CHAINS.has(node.type)) source = this.#xargs(node) ?? this.#chain(node);
    else if (node.type === 'variable_assignment' && node.parent?.type === 'program')
      source = this.#expander.assign(node.text, this.#script.slice(node.endIndex));
    else if (node.type === 'for_statement') source = this.#loop(node);
    else if (node.type === 'command') source = this.#simple(sourcesOf(node, this.#script));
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
    for (const { child, gap } of childrenOf(node, this.#script)) {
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

  /** `head` stands for the first children. */
  #chain(node: Node, head?: { skipped: number; source: () => string }): string {
    let mayBreakLine = !head;
    const start = this.steps.length;
    const parts = head ? [head.source()] : [];
    const pipes: number[] = [];
    for (const { child, gap } of childrenOf(node, this.#script).slice(head?.skipped)) {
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

  /** Process ids or container names that are piped into xargs are looked up, like `$(…)`. */
  #xargs(node: Node): string | undefined {
    if (node.type !== 'pipeline' || !this.#shared.setting || !PRINTS_IDS.test(node.text)) return undefined;
    const parts = childrenOf(node, this.#script).map(({ child }) => child);
    const at = parts.findIndex(({ type, text }) => type === 'command' && /^(sudo |doas )?xargs /.test(text));
    const [pipe, xargs] = [parts[at - 1], parts[at]];
    if (pipe?.type !== '|' || !xargs || this.#feeder || /&&|\|\|/.test(node.text)) return undefined;
    const written = sourcesOf(xargs, this.#script);
    const sudo = written.slice(0, 1).filter((word) => word !== 'xargs');
    const commandsFor = readXargs(written.slice(sudo.length));
    if (!commandsFor) return undefined;
    const items = fieldsOf(this.#expander.substitute(this.#script.slice(node.startIndex, pipe.startIndex)));
    const group = () => {
      const commands = commandsFor(items).map((sources) => this.#simple([...sudo, ...sources]));
      this.#last = undefined;
      return `{ ${commands.join('; ') || ':'}; }`;
    };
    return this.#chain(node, { skipped: at + 1, source: group });
  }

  #loop(node: Node): string {
    const name = node.childForFieldName('variable')?.text ?? '';
    const body = node.childForFieldName('body');
    const list = node.childrenForFieldName('value');
    const head = list.reduce(
      (rest, { type, text }) => (type === 'command_substitution' ? rest.replace(text, 'x') : rest),
      this.#script.slice(node.startIndex, body?.startIndex),
    );
    const isFree = !this.#expander.variables.has(name) && !isShellVariable(name);
    if (!body || !isFree || !/^for +[A-Za-z]\w* +in [^\n;&#\\]+[;\n]\s*$/.test(head))
      throw new NotInspection(
        'A loop is recognised only over words, a pattern or $(…), with a new variable.',
      );
    const rounds = list
      .flatMap(({ text }) => this.#expander.loopValues(text))
      .map((value) => {
        this.#expander.variables.set(name, value);
        return this.#statement(body);
      });
    this.#expander.variables.delete(name);
    return `{ ${rounds.join('; ') || this.#simple(['true'])}; }`;
  }

  #test(node: Node): string {
    const sources = node.text.match(TEST_WORD) ?? [];
    if (sources[0] !== '[') throw new NotInspection('[[ … ]] is not understood by every shell; use [ … ].');
    if (node.text.includes('\n') || sources.some((source) => source.startsWith('#'))) throw disputed();
    return this.#simple(sources);
  }

  #simple(written: string[]): string {
    const { setting, sudo, commands } = this.#shared;
    const pipedFrom = this.#feeder;
    this.#feeder = undefined;
    const sources = (setting && sudo.strip(written)) ?? written;
    const isUnderSudo = this.#isUnderSudo || sources !== written;
    const origins = this.#expander.watchOrigins();
    const pieces = sources.flatMap((source) => this.#expander.pieces(source, sources[0] !== 'echo'));
    const words = pieces.map(toWord);
    const [shell, option, script, ...more] = words;
    const isShell = /^(\/bin\/)?(ba)?sh -c$/.test(`${shell?.text ?? ''} ${option?.text ?? ''}`);
    if (setting && isShell && script?.kind === 'literal' && more.length + origins.length === 0) {
      const outer = this.#isUnderSudo;
      this.#isUnderSudo = isUnderSudo;
      const source = this.#expander.apart(() => this.script(script.text), new Map());
      this.#isUnderSudo = outer;
      return `( ${source} )`;
    }
    sudo.see(words, isUnderSudo, pipedFrom !== undefined);
    const start = words.findIndex((word) => !isAssignment(word));
    // Quoted or expanded, `NAME=value` is a program's name rather than a setting.
    if (sources.slice(0, Math.max(0, start)).some((source) => !/^\w+=[^{$]*$/.test(source))) throw disputed();

    // What echo prints cannot become an option that matters, so it alone may take expansions.
    const shown = (word: Word): Word => (words[0]?.text === 'echo' ? { ...word, kind: 'literal' } : word);
    const result = recognise(words.map(shown), pipedFrom?.words);
    if ('objection' in result) throw new NotInspection(result.objection, result.advice);
    const before = this.steps.length;
    const spelled = pieces.map((word) =>
      spell(word, (inner) => this.#expander.apart(() => this.script(inner))),
    );
    // The shell splits and joins what a substitution prints.
    this.#reshape(before);
    this.#last = { ...simpleCommand(words), pipedFrom };
    // The file that a sample stands for is judged by where its name comes from.
    if (result.reads.some(({ path, unshown }) => !unshown && path.text.includes(SAMPLE)))
      this.#last.reads.push(...origins);
    this.#commands.push(this.#last);
    if (commands.push(this.#last) > MAX_COMMANDS) {
      throw new NotInspection(`An inspection may run at most ${MAX_COMMANDS} commands.`);
    }
    const step: Step = {
      ...result,
      words: new Map(words.map((word, index) => [word, spelled[index] ?? ''])),
      inputs: [],
      folderChanges: this.#folderChanges,
      feeder: pipedFrom && this.steps[this.#commands.indexOf(pipedFrom)],
      isPiped: pipedFrom !== undefined,
      reshaped: !result.keepsLines,
    };
    if (setting) adapt(step, setting.hosts);
    this.steps.push(step);
    this.#shared.steps.push(step);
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

    const [pieces, ...more] = /^<[^<>&(]/.test(text)
      ? this.#expander.pieces(node.text.slice(1).trimStart())
      : [];
    const path = pieces && toWord(pieces);
    if (!pieces || path?.kind !== 'literal' || more.length > 0) {
      throw new NotInspection(`The redirection ${excerpt(text)} is not part of a recognised inspection.`);
    }
    if (!this.#last || programName(this.#last.words[0]) === 'xargs') throw unsupported(node);
    if (path.text === '/dev/null' && this.steps.at(-1)?.conditions?.adaptation?.closesInput) return '';
    if (this.steps.at(-1)?.conditions?.adaptation?.closesInput) throw takesNoInput();
    this.#last.reads.push(path);
    this.steps.at(-1)?.inputs.push(spell(pieces, (script) => this.script(script)));
    return '';
  }
}
