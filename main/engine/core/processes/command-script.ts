import type { Facts } from '../../platform/hosts/host.ts';
import { printBytes, quote } from '../../platform/shell/quote.ts';

export interface Command {
  script: string;
  /** Absolute. */
  cwd?: string | undefined;
  env?: Record<string, string> | undefined;
  stdin?: string | undefined;
  sudo: boolean;
}

/** Linux takes 128 KiB in one variable, and a character has up to four bytes. */
const PIECE = /[^]{1,25000}/gu;

const NO_PAGER = { PAGER: 'cat', GIT_PAGER: 'cat', SYSTEMD_PAGER: 'cat' };

/** Mark a job's processes, so that a stop finds them. sudo empties the environment, but keeps names that start with LC_. */
const jobVariables = (token: string) => ({ GATEHOUSE_JOB: token, LC_GATEHOUSE_JOB: token });

/**
 * Defines `gh_command`, which runs the command and sets `gh_note` to the signal that ended it, if any.
 * The script reaches bash through the environment: not as an argument, which every account could read,
 * and not on standard input, which belongs to the command.
 */
export function defineCommand(command: Command, facts: Facts, token: string): string {
  const pieces = (command.script.match(PIECE) ?? []).map((piece, index) => [`GH_${index}`, piece] as const);
  const names = pieces.map(([name]) => name);
  const variables = [...Object.entries({ ...NO_PAGER, ...command.env, ...jobVariables(token) }), ...pieces];
  const start = `_gh=${names.map((name) => `$${name}`).join('')}; unset GH_0 ${names.join(' ')}; eval "$_gh"`;
  const [shell, flags] = facts.programs.has('bash') ? ['bash', '--norc --noprofile'] : ['sh', ''];
  const feed = command.stdin === undefined ? '' : `${printBytes(Buffer.from(command.stdin))} 2>/dev/null |`;
  // A shell gives 137 both for `exit 137` and for SIGKILL, but it only remarks on the second.
  return `gh_start() {
  ${feed} (
    exec >&3 2>&4 3>&- 4>&-
    gh_shell=${command.env?.PATH === undefined ? shell : `$(command -v ${shell})`}
    ${command.cwd === undefined ? '' : `cd ${quote(command.cwd)} || exit`}
    export PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"
    export ${variables.map(([name, value]) => `${name}=${quote(value)}`).join(' ')}
    exec "$gh_shell" ${flags} -c ${quote(start)} ${shell}
  )
  echo " $?"
}
gh_command() {
  { gh_said=$(gh_start 2>&1); } 3>&1 4>&2
  gh_code=\${gh_said##* }
  if [ "$gh_code" -gt 128 ] && [ "$gh_said" != " $gh_code" ]; then gh_note=SIG$(kill -l "$gh_code"); fi
  return "$gh_code"
}
`;
}

/** Runs `then` only where the command's folder can be entered; otherwise the note is `no_folder`. */
export function inFolder(command: Command, then: string): string {
  if (command.cwd === undefined) return then;
  return `if (cd ${quote(command.cwd)}) 2>/dev/null; then\n${then}\nelse gh_note=no_folder; fi`;
}
