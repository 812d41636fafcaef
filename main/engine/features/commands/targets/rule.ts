/**
 * A rule says what one program does, by doing it to the virtual file system.
 *
 * Rules are synchronous. Whatever needs the server throws `PENDING` the first time, and the whole command is followed
 * again once the answers are in. So a rule keeps no state of its own, lets errors pass, and asks for much at once:
 * `fs.each` and `unlessPending` go on to the next question.
 */
import type { ScriptResult } from '../../../platform/shell/script-runner.ts';
import type { Content } from './content.ts';
import type { Unknown } from './errors.ts';
import type { FileSystem } from './file-system.ts';

/** One call of a program, with all its words known. */
export interface Step {
  /** Without its folder. */
  program: string;
  args: string[];
  operands: string[];
  /** In the order given. */
  options: { name: string; value: string }[];
  /** Whether any of these space-separated options is given. */
  has: (names: string) => boolean;
  values: (names: string) => string[];
  /** It also tells the account, its umask and whether the tools are GNU's. */
  readonly fs: FileSystem;
  /** Whether the command sets this variable, which may give a program more options. */
  setsVariable: (name: string) => boolean;
  /** Takes all of standard input. */
  input: () => Content;
  print: (content: Content) => void;
  /** False where the output goes to nothing but the result. */
  isOutputUsed: boolean;
  /**
   * Runs a read-only script as the step's account. It sees the real disk, not the earlier steps: use absolute paths,
   * with `fs.isUntouched` or `printerOf`. Put `TIMED` before a slow program. Output past 16 MiB is `Unknown`.
   */
  run: (script: string) => ScriptResult;
  /** Undefined where the content is not known. */
  bytesOf: (content: Content) => Buffer | undefined;
  /** Given where a shell other than bash has the program built in. It gives what a fixed script prints there. */
  askShell: ((script: string, args: string[]) => string) | undefined;
  /** Follows another program that this one starts. False if it fails. `usesStatus` says that more depends on that. */
  start: (words: string[], usesStatus?: boolean) => boolean;
  /** Says that the exit code cannot be told, though the effect can. */
  mayFail: () => void;
  /** Says that nothing speaks against success, though not everything could be checked. */
  shouldSucceed: () => void;
  /** An error to throw for a use of the program that the rule does not cover. */
  unknown: (because?: string) => Unknown;
}

export interface Rule {
  /** Space-separated. */
  programs: string;
  /**
   * The options that are understood, as in an inspection's `Usage`: `-abc` is three switches, `-m=` takes a value, and
   * `--backup?` takes one only when attached. Any other is unknown. Left out, the rule reads `args` by itself.
   */
  options?: string;
  /** Those of `options` that are understood only with GNU's tools, each by itself. So are all that start with `--`. */
  gnuOnly?: string;
  /** `nothing`: it only prints or tests. `names`: it only takes names away, and so a hard link keeps what is lost. */
  changes?: 'nothing' | 'names';
  /** Returning means exit code 0. Throw `FAILURE` for another. */
  apply: (step: Step) => void;
}
