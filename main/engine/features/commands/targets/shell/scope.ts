/** The state of one shell. */
import { EMPTY, joined, type Content } from '../content.ts';
import type { Entry } from '../tree.ts';

/** An exit code that cannot be told ahead. Both outcomes are followed. */
export interface Doubt {
  label: string;
  /** The outcome that the forecast describes. */
  expected: boolean;
  /** The other outcome is a mishap, such as a reload that fails, and not the answer to a question. */
  isLikely: boolean;
}

/** True is exit code 0. */
export type Status = boolean | Doubt;

export interface Scope {
  /** `bash`, or the name of another POSIX shell. */
  shell: string;
  /** Undefined is a value that is not known, and null a variable that is not set. */
  variables: Map<string, string | undefined | null>;
  exported: Set<string>;
  /** Any other variable is as the login has it. Otherwise it is not known. */
  inherits: boolean;
  /** From `$0` on. */
  parameters: string[];
  /** `entry` is the folder that `path` led to when it was entered. Undefined is not known. */
  cwd: { path: string; entry?: Entry | undefined } | undefined;
  umask?: number | undefined;
  /** What a `sudo` has added to the login's umask, while `umask` is not set. */
  leastUmask?: number | undefined;
  /** The account that a `sudo` or `doas` has switched to. */
  user?: string;
  /** By their long names, such as `errexit`. */
  options: Set<string>;
  last: Status;
  isInLoop: boolean;
}

export interface Sink {
  /** False where it goes to nothing but the result. */
  isUsed: boolean;
  write: (content: Content) => void;
  file?: Entry;
}

/** Leaves a shell, or a round of a loop. */
export class Jump extends Error {
  readonly kind: 'exit' | 'break' | 'continue';
  readonly status: Status;

  constructor(kind: Jump['kind'], status: Status) {
    super(kind);
    this.kind = kind;
    this.status = status;
  }
}

export const DISCARD: Sink = { isUsed: false, write: () => undefined };

export function pipe(): Sink & { content: Content } {
  const held = {
    isUsed: true,
    content: EMPTY,
    write: (more: Content) => void (held.content = joined(held.content, more)),
  };
  return held;
}

export const copyOf = (scope: Scope): Scope => ({
  ...scope,
  variables: new Map(scope.variables),
  exported: new Set(scope.exported),
  options: new Set(scope.options),
});

export const likely = ({ label }: { label: string }): Doubt => ({ label, expected: true, isLikely: true });
export const undecided = ({ label }: { label: string }): Doubt => ({
  label,
  expected: true,
  isLikely: false,
});

/** With one of these set, a program's name or the shell's own rules may mean something else. */
const STEERING = /^(PATH|LD_\w+|ENV|GLOBIGNORE|POSIXLY_CORRECT)$/;

export const steeringVariable = ({ variables }: Scope) =>
  [...variables.keys()].find((name) => STEERING.test(name));
