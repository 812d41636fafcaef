/** One way through a command: what it has done to the virtual tree, and what could not be followed. */
import { posix } from 'node:path';
import type { Effect } from '../../../../contract/effects.ts';
import { limits } from '../../../../contract/limits.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { readAccount, type Account } from './account.ts';
import { printerOf, TIMED, type Content } from './content.ts';
import type { Disk } from './disk.ts';
import { cannotTell, PENDING, Unknown, unlessPending } from './errors.ts';
import { FileSystem } from './file-system.ts';
import type { OtherStep, TargetContext } from './targets.ts';
import type { Doubt, Scope, Sink, Status } from './shell/scope.ts';
import type { Statement } from './shell/syntax.ts';
import { Tree, type Location } from './tree.ts';

/** What all passes over one command share. */
export interface Shared extends Pick<TargetContext, 'isInspection' | 'startParsing'> {
  disk: Disk;
  /** False once `sudo` has refused Gatehouse's scripts. */
  maySudo: boolean;
  read: (script: string) => Statement;
  /** Follows a script in a shell of its own. */
  follow: (script: Statement, frame: Frame) => Status;
}

/** What a statement is followed with. */
export interface Frame {
  pass: Pass;
  scope: Scope;
  /** What is still unread. */
  input: { content: Content };
  output: Sink;
  errors: Sink;
  /** The statement, for the owner. */
  label: string;
  /** It is in a condition, where `set -e` does not hold. */
  isCondition: boolean;
  usesStatus: boolean;
  depth: number;
}

/** Ends a pass that would take too long. */
export class TooLong extends Error {}

const MAX_STEPS = 6 * limits.previewFiles;
const MAX_OTHER_STEPS = 50;

export class Pass {
  readonly shared: Shared;
  readonly tree: Tree;
  readonly unknown = new Set<string>();
  readonly others: Effect[] = [];
  /** As in `Touched`. */
  readonly services: string[] = [];
  readonly otherSteps: OtherStep[] = [];
  /** The paths that steps name where their effect is not known. */
  readonly named = new Set<string>();
  /** Each step that changed something or fed another, with its words. */
  readonly acts = new Set<string>();
  /** The exit codes that could not be told, each with the outcome that this pass took. */
  readonly forks: { doubt: Doubt; isExpected: boolean; edits: number }[] = [];
  editCount = 0;
  usesSudo = false;
  /** A step that is not understood has run, so the files may no longer be as the tree has them. */
  isBlind = false;
  /** A file step has come after that. */
  actsBlindly = false;
  /** It has slept or started a service, and the files may have changed meanwhile. */
  hasWaited = false;
  /** An answer was missing, so this pass only gathers questions. */
  isPending = false;
  /** A step may change files, or a word depends on the server. */
  needsServer = false;
  readonly #choices: readonly boolean[];
  readonly #deadline: number;
  #steps = 0;

  /** `choices` says of the first forks whether each goes as expected. The later ones do. */
  constructor(shared: Shared, choices: readonly boolean[], deadline: number) {
    this.#deadline = deadline;
    this.shared = shared;
    this.#choices = choices;
    this.tree = new Tree(shared.disk, () => {
      this.editCount++;
      this.count();
    });
  }

  count(steps = 1): void {
    if ((this.#steps += steps) > MAX_STEPS || performance.now() > this.#deadline) throw new TooLong();
  }

  decide(status: Status): boolean {
    if (typeof status === 'boolean') return status;
    const isExpected = this.#choices[this.forks.length] ?? true;
    this.forks.push({ doubt: status, isExpected, edits: this.tree.edits.length });
    return status.expected === isExpected;
  }

  /** Notes a part that may change anything, or an answer that is missing. It throws any other error. */
  doubt = (error: unknown): void => {
    if (error === PENDING) return void (this.isPending = true);
    if (!(error instanceof Unknown)) throw error;
    this.unknown.add(error.message);
    this.isBlind = true;
  };

  /** Undefined where the answer is missing or cannot be told. `look` changes nothing. */
  attempt<Result>(look: () => Result): Result | undefined {
    try {
      return look();
    } catch (error) {
      if (!(error instanceof Unknown)) this.doubt(error);
      return undefined;
    }
  }

  addOtherStep(words: string[], { scope, label }: Frame): void {
    const { message: why } = cannotTell(label);
    const isRepeated = this.unknown.has(why);
    const isListed = scope.cwd && !isRepeated && this.otherSteps.length < MAX_OTHER_STEPS;
    // The sentence of a listed step is dropped if that step is explained, so no other may share it.
    this.doubt(new Unknown(isRepeated ? `${why.slice(0, -1)} when it runs again.` : why));
    if (isListed && scope.cwd && (scope.user ?? 'root') === 'root' && !scope.variables.has('PATH'))
      this.otherSteps.push({ words, cwd: scope.cwd.path, asRoot: this.isRoot(scope), why });
  }

  isRoot(scope: Scope): boolean {
    return scope.user === undefined ? this.shared.disk.startsAsRoot : scope.user === 'root';
  }

  /** Runs a read-only script as the account of the scope. Root stands in for one that `sudo -u` names. */
  run(scope: Scope, script: string) {
    if (scope.user !== undefined && !this.shared.maySudo)
      throw new Unknown('Gatehouse cannot look at the files that this command reaches through sudo or doas.');
    return this.shared.disk.run(script, scope.user !== undefined);
  }

  /** What the shell of the scope prints for a fixed script, where shells differ. */
  askShell(scope: Scope, script: string, args: string[] = []): string {
    const words = [scope.shell, '-c', script, 'sh', ...args].map(quote).join(' ');
    return this.shared.disk.run(`${TIMED} ${words} 2>/dev/null`, false).stdout.toString();
  }

  bytesOf(content: Content): Buffer | undefined {
    if (content.bytes) return content.bytes;
    const printer = printerOf(content);
    this.tree.noteRead(content);
    const result = printer === undefined ? undefined : this.shared.disk.run(printer);
    return result?.code === 0 ? result.stdout : undefined;
  }

  account(scope: Scope): Account {
    const { disk } = this.shared;
    const own = unlessPending(() => readAccount((script) => disk.run(script, false)));
    const other =
      scope.user === undefined ? own : readAccount((script) => this.run(scope, script), scope.user);
    if (!own || !other) throw PENDING;
    return { ...other, umask: scope.umask ?? own.umask | (scope.leastUmask ?? 0) };
  }

  /** `doubt` hears of the files that a rule gives up on, while it goes on with the others. */
  fileSystem(scope: Scope, doubt = this.doubt): FileSystem {
    const { disk, maySudo } = this.shared;
    const isReady = unlessPending(() => {
      if (scope.user !== undefined && maySudo) disk.readAsRoot();
      return true;
    });
    disk.want(scope.cwd?.path ?? '/');
    const account = this.account(scope);
    if (!isReady) throw PENDING;
    let folder: Location | undefined;
    const cwd = (): Location => {
      const { cwd: wanted } = scope;
      const found = folder ?? (wanted && fs.find(wanted.path, true));
      if (!found && wanted && this.isBlind) return fs.locate(`${wanted.path}/.`, true);
      if (!wanted || !found || (wanted.entry ??= found.entry) !== found.entry)
        throw new Unknown('Gatehouse cannot tell in which folder a part of this command runs.');
      return (folder = found);
    };
    const fs: FileSystem = new FileSystem({ tree: this.tree, account, cwd, doubt });
    // The folder is pinned before a step can move it.
    if (scope.cwd && !scope.cwd.entry) this.attempt(() => this.isBlind || cwd());
    fs.isLate = this.hasWaited;
    return fs;
  }

  /** Asks ahead about the words that may be paths, so that one round trip answers for all steps. */
  want({ cwd }: Scope, words: string[]): void {
    for (const word of words.slice(0, 1000)) {
      if (word.length < 1000 && !word.startsWith('-') && (cwd || word.startsWith('/')))
        this.shared.disk.want(posix.resolve(cwd?.path ?? '/', word));
    }
  }
}
