import type { Word } from '../shell/words.ts';

/** A path whose content a command shows. */
export interface Read {
  path: Word;
  recursive?: boolean;
}

/** A command's arguments, sorted by its rule. */
export interface Call {
  options: { name: string; value: string; afterOperand: boolean }[];
  operands: Word[];
  /** Whether any of these space-separated options is given. */
  has(names: string): boolean;
  values(names: string): string[];
}

/** One allowed way to call a program or subcommand. Whatever is not listed is not allowed. */
export interface Usage {
  /**
   * Space-separated. `-abc` is three switches. A suffix says that the option takes a value: `=` always,
   * `?` only when attached, `<` a file whose content is read. `-#` allows a number, as in `head -5`.
   */
  options?: string;
  /** Options are whole words after a single dash, as for `openssl`, and cannot be bundled. */
  wordOptions?: true;
  /** The program may take an option that follows an operand for another operand. */
  optionsFirst?: true;
  /** One of these options must be given, because the program changes something without it. */
  needs?: string;
  /** What the values of some options must look like; a key may name several. */
  values?: Record<string, RegExp>;
  /** `files` have their content read, `names` do not, a pattern must match each. Left out: no operands. */
  operands?: 'files' | 'names' | RegExp;
  maxOperands?: number;
  /** No option of this program writes or runs anything, so an argument may come from a glob or `xargs`. */
  harmless?: true;
  /** Keys are space-separated names; the key `.` is the call without a subcommand. Options are inherited. */
  subcommands?: Record<string, Usage>;
  /** Its own options mean something else after a subcommand, so they are not inherited. */
  leadingOptions?: true;
  /** Gives the reason why the call is no inspection after all. */
  objection?: (call: Call) => string | undefined;
  /** Replaces what `operands` says about the paths that are read. */
  reads?: (call: Call) => Read[];
}

export interface Rule extends Usage {
  programs: string;
  /** Assignments, as shell source, that the rebuilt command carries to keep the program from writing. */
  environment?: string;
  matches: string[];
  refuses: string[];
}

export type Recognition = { reads: Read[]; environment?: string } | { objection: string };

export const NUMBER = /^\d+$/;
export const NAME = /^[\w@][\w@.:+-]*$/;
export const LOOPBACK = /^(localhost|127\.0\.0\.1|::1)$/;
export const NAMES: Usage = { operands: 'names' };
