import { recognise } from '../inspection/recognise.ts';
import { findCommands } from '../shell/commands.ts';
import type { Parse } from '../shell/parser.ts';
import { programName, texts, type SimpleCommand, type Word } from '../shell/words.ts';
import { SHELLS, unwrap } from '../shell/wrappers.ts';
import { excerpt, listed, nameSet } from '../wording.ts';
import { describe, isInterpreter } from './effects.ts';
import { Exposure } from './exposure.ts';
import { fileChanges, type FileChange } from './file-changes.ts';
import { readInvocation, type Invocation } from './invocation.ts';
import { PatternWatch } from './owner-patterns.ts';
import {
  discardsOutput,
  isVitalFolder,
  MAX_PATH_LENGTH,
  pathMayLockOut,
  pathWarnings,
  resolvePath,
  showPath,
} from './paths.ts';
import { trippedBy } from './tripwires.ts';

export interface OwnerPatterns {
  alwaysAsk: string[];
  never: string[];
  secretPaths: string[];
}

const MAX_NESTING = 16;
/** Wrappers make the same text be read again, so the total is bounded as well as the depth. */
const MAX_WORK = 8 * 1024 * 1024;
const TOO_DEEP = 'Is nested too deeply for Gatehouse to see what it runs.';
const RUNS_DOWNLOAD = 'Runs code straight from the network, unseen.';
const DOWNLOADERS = nameSet('curl wget fetch nc');
const SUBSTITUTED_DOWNLOAD = /^(\$\(|<\(|`)\s*(\S*\/)?(curl|wget)\b/;
const FORK_BOMB = /(?<![\w:])([\w:]{1,32}) ?\(\) ?\{ ?\1 ?\| ?\1 ?&/;
const SHOW_NAMES_ONLY = nameSet('echo printf ls stat du test [ cd find');
const CHANGE_WITHOUT_READING = nameSet('rm rmdir chmod chown chgrp touch mkdir mv');
const COPY_FOLDERS = nameSet('tar zip rsync scp cp grep rg');
const SHELL_HOUSEKEEPING = nameSet(
  'set export local declare readonly unset exit return shift read wait break continue : [ test echo printf cd pushd popd',
);

/** The programs behind all of a command's wrappers, with itself first. */
function layers(words: Word[]): Word[][] {
  const found = [words];
  for (
    let inner = unwrap(words)?.commands[0];
    inner && found.length < MAX_NESTING;
    inner = unwrap(inner)?.commands[0]
  )
    found.push(inner);
  return found;
}

/** Walks every command of a script, however it is wrapped, and notes what the owner should know. */
export class Survey {
  readonly effects = new Set<string>();
  readonly tripwires = new Set<string>();
  readonly exposure;
  readonly alwaysAsk;
  readonly never;
  mayLockOut = false;
  inlineSudo = false;
  readonly #parse;
  readonly #downstreamOfDownload = new WeakSet<SimpleCommand>();
  #work = 0;

  constructor(parse: Parse, patterns?: OwnerPatterns) {
    this.#parse = parse;
    this.exposure = new Exposure(patterns?.secretPaths);
    this.alwaysAsk = new PatternWatch(patterns?.alwaysAsk);
    this.never = new PatternWatch(patterns?.never);
  }

  script(script: string, depth = 0): void {
    if (!this.#afford(script.length, depth)) return;
    const { commands, parsed } = findCommands(script, this.#parse);
    for (const watch of [this.alwaysAsk, this.never]) watch.seeSource(script, parsed);
    if (FORK_BOMB.test(script)) this.tripwires.add('Starts processes without end.');
    if (SUBSTITUTED_DOWNLOAD.test(script) && depth > 0) this.tripwires.add(RUNS_DOWNLOAD);
    this.commands(commands, depth);
  }

  commands(commands: SimpleCommand[], depth = 0): void {
    for (const command of commands) {
      if (command.pipedFrom && this.#downstreamOfDownload.has(command.pipedFrom))
        this.#downstreamOfDownload.add(command);
      for (const path of command.reads) this.exposure.read({ path });
      this.#change({ verb: 'writes to', paths: texts(command.writes) });
      this.#run(command.words, command, depth);
    }
  }

  #afford(work: number, depth: number): boolean {
    const isAffordable = depth <= MAX_NESTING && (this.#work += work) <= MAX_WORK;
    if (!isAffordable) this.tripwires.add(TOO_DEEP);
    return isAffordable;
  }

  #run(words: Word[], command: SimpleCommand, depth: number): void {
    const call = readInvocation(words);
    const redirections = [
      ...command.writes.map(({ text }) => `> ${text}`),
      ...command.reads.map(({ text }) => `< ${text}`),
    ];
    const rest = [...call.args, ...redirections, command.input ?? ''].join(' ');
    if (depth > 0 && !this.#afford(rest.length, depth)) return;
    for (const watch of [this.alwaysAsk, this.never]) {
      for (const name of new Set([call.program, call.path])) watch.seeCommand(`${name} ${rest}`);
    }
    if (words.length === 0) return;
    if (call.program === 'sudo') this.inlineSudo = true;
    if (DOWNLOADERS.has(call.program)) this.#downstreamOfDownload.add(command);
    if (call.program === 'cd' || call.program === 'pushd') this.exposure.enter(call.operands[0]);

    const inner = unwrap(words);
    const recognition = recognise(words, command.pipedFrom?.words);
    if ('reads' in recognition) for (const read of recognition.reads) this.exposure.read(read);
    else if (!inner || call.program === 'find') this.#unrecognised(call, words, command, depth);
    else if (call.program === 'xargs') this.#mentions(command.pipedFrom?.words.slice(1) ?? [], false);
    for (const wrapped of inner?.commands ?? []) this.#run(wrapped, command, depth + 1);
    if (inner?.script !== undefined) this.script(inner.script, depth + 1);
  }

  /** Any argument of an unknown command may be a path, also after `=`, `@` or `:`, or quoted in code. */
  #mentions(words: Word[], recursive: boolean): void {
    for (const path of words) {
      const parts = path.text.split(/[=@:'"()<]/);
      if (parts.length === 1) this.exposure.read({ path, recursive: recursive && /^[/~]/.test(path.text) });
      else
        for (const text of parts)
          if (/^[/~.]|\./.test(text)) this.exposure.read({ path: { text, kind: 'literal' } });
    }
  }

  #unrecognised(call: Invocation, words: Word[], command: SimpleCommand, depth: number): void {
    const { program } = call;
    const args = words.slice(1);
    if (CHANGE_WITHOUT_READING.has(program))
      this.#mentions(
        args.filter((word) => word.kind !== 'glob'),
        false,
      );
    else if (!SHOW_NAMES_ONLY.has(program) || call.args.includes('-exec')) {
      const isSweeping =
        COPY_FOLDERS.has(program) && (program === 'tar' ? /^-?[a-z]*c/.test(call.line) : call.has('raR'));
      this.#mentions(args, false);
      if (isSweeping) this.#mentions(/cp|rsync/.test(program) ? args.slice(0, -1) : args, true);
    }

    const upstream = command.pipedFrom && layers(command.pipedFrom.words).at(-1);
    const echoed =
      upstream && /^(echo|printf)$/.test(programName(upstream[0]))
        ? readInvocation(upstream).operands.join(' ')
        : undefined;
    const input = command.input ?? command.pipedFrom?.input ?? echoed;
    const { warnings, locksOut } = trippedBy(call, input);
    for (const warning of warnings) this.tripwires.add(warning);
    this.mayLockOut ||= locksOut;

    const runsInput =
      call.operands.length === 0 ||
      call.args.includes('-s') ||
      call.args.includes('-') ||
      call.operands[0] === '/dev/stdin';
    if (isInterpreter(program) || program === 'su') {
      const isPiped = runsInput && this.#downstreamOfDownload.has(command);
      if (isPiped || call.operands.some((operand) => SUBSTITUTED_DOWNLOAD.test(operand)))
        this.tripwires.add(RUNS_DOWNLOAD);
    }
    if (input !== undefined && (program === 'su' || (SHELLS.has(program) && runsInput))) {
      this.script(input, depth + 1);
      return;
    }
    const changes = fileChanges(call);
    for (const change of changes) this.#change(change);
    const effect = changes.length > 0 && isInterpreter(program) ? undefined : describe(call);
    if (effect) this.effects.add(effect);
    else if (changes.length === 0 && !SHELL_HOUSEKEEPING.has(program))
      this.effects.add(`runs ${excerpt(call.path)}`);
  }

  #change({ verb, paths, sweeping, implied = [] }: FileChange): void {
    const resolve = (path: string) => resolvePath(path, this.exposure.folder);
    const named = paths.filter((path) => !discardsOutput(resolve(path)));
    if (named.length > 0 || verb !== 'writes to') {
      const isKnownFolder = !this.exposure.folder.includes('~');
      const shown = named
        .filter((path) => path !== '{}')
        .map((path) => (isKnownFolder && !/^[$`]/.test(path) ? showPath(resolve(path)) : path));
      this.effects.add(`${verb} ${listed(shown)}`);
    }
    for (const path of [...named, ...implied].filter(
      ({ length }) => length > 0 && length <= MAX_PATH_LENGTH,
    )) {
      const resolved = resolve(path);
      for (const warning of pathWarnings(resolved)) this.tripwires.add(warning);
      this.mayLockOut ||= pathMayLockOut(resolved);
      if (verb === 'writes to') this.exposure.read({ path: { text: path, kind: 'literal' } });
      if (!sweeping) continue;
      const action = verb.charAt(0).toUpperCase() + verb.slice(1);
      if (isVitalFolder(resolved))
        this.tripwires.add(`${action} ${showPath(resolved)}, which the server or its data depends on.`);
      if (/^\$\{?\w+\}?\/\*?$/.test(path))
        this.tripwires.add(`${action} ${excerpt(path)}, which is the whole server if the variable is empty.`);
    }
  }
}
