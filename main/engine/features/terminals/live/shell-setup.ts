/**
 * Start-up files that make bash, zsh and fish say when a command starts and ends. Each first does what a login
 * would, and lives in a temporary folder, so the account's own files stay as they are.
 */
import { quote } from '../../../platform/shell/quote.ts';

/** The operating system command (OSC) that carries the marks. Terminals ignore one that they do not know. */
export const MARK = 7770;

export interface Setup {
  folder: string;
  /** In every mark, so that a log of another terminal cannot pass for this one's shell. */
  token: string;
  /** The variables to set after the account's files have run. Number N is waiting in GATEHOUSE_N. */
  names: string[];
  hasCwd: boolean;
}

export interface ShellIntegration {
  files: Record<string, string>;
  /** Shell text that starts "$gh_shell". */
  start: string;
}

/** Before 3.13, Python has no variable for its history file. */
export const PYTHON_STARTUP = `try:
    import readline
    readline.read_history_file = readline.write_history_file = lambda *_: None
    del readline
except ImportError:
    pass
`;

export const withoutHistories = (folder: string) => ({
  // A link to /dev/null. A shell that saves by renaming replaces the link, never the device.
  HISTFILE: `${folder}/history`,
  fish_history: '',
  PYTHONSTARTUP: `${folder}/python.py`,
  PYTHON_HISTORY: '/dev/null',
  NODE_REPL_HISTORY: '',
  PSQL_HISTORY: '/dev/null',
  MYSQL_HISTFILE: '/dev/null',
  MARIADB_HISTFILE: '/dev/null',
  SQLITE_HISTORY: '/dev/null',
  REDISCLI_HISTFILE: '/dev/null',
  LESSHISTFILE: '-',
});

/**
 * HISTFILE in ~/.psqlrc beats PSQL_HISTORY. Where it is set, this shell text gives psql a file that reads the account's
 * and then sets it again. psql also looks for those names with its version added. The account's own PSQLRC stays.
 */
export const overridePsqlrc = (
  folder: string,
) => `if [ -z "\${PSQLRC-}" ] && grep -qs HISTFILE ~/.psqlrc ~/.psqlrc-*; then
  for gh_rc in ~/.psqlrc ~/.psqlrc-*; do
    [ ! -f "$gh_rc" ] || printf '%s\\n' "\\\\i ~/\${gh_rc##*/}" '\\set HISTFILE /dev/null' >${quote(folder)}/"\${gh_rc##*/}"
  done
  export PSQLRC=${quote(`${folder}/.psqlrc`)}
fi`;

export const markFormat = (token: string, fields: string) => `\\033]${MARK};${token};${fields}\\007`;

function applyEnvAndCwd({ names, hasCwd }: Setup, unset: string): string {
  return [
    ...names.map((name, index) => `export ${name}="$GATEHOUSE_${index}"; ${unset} GATEHOUSE_${index}`),
    ...(hasCwd ? [`cd "$GATEHOUSE_CWD"; ${unset} GATEHOUSE_CWD`] : []),
  ].join('\n');
}

function bash(setup: Setup): ShellIntegration {
  // PS0 came with bash 4.4. An older one cannot mark a start, and says so with `bare`.
  const rc = `[ ! -r /etc/profile ] || . /etc/profile
for __gatehouse in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc; do
  if [ -r "$__gatehouse" ]; then . "$__gatehouse"; break; fi
done
${applyEnvAndCwd(setup, 'unset')}
# Whatever the locale, no byte of a letter such as ü may be taken for Alt and a key.
bind 'set convert-meta off' 'set input-meta on' 'set output-meta on' 2>/dev/null
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then __gatehouse=prompt; else __gatehouse=bare; fi
__gatehouse_prompt() {
  local code=$? told
  # A hook that was put in front, as by reading .bashrc again, has replaced the command's code with its own.
  if [[ \${PROMPT_COMMAND-} == ?*__gatehouse_prompt* ]]; then
    told= PROMPT_COMMAND="__gatehouse_prompt"$'\\n'"\${PROMPT_COMMAND//__gatehouse_prompt/:}"
  else told=$code; fi
  printf '${markFormat(setup.token, '%s;%s;%s')}' "$__gatehouse" "$told" "\${PWD//[[:cntrl:]]/?}"
  return "$code"
}
PS0="\${PS0-}"'${markFormat(setup.token, 'start')}'
PROMPT_COMMAND="__gatehouse_prompt"$'\\n'"\${PROMPT_COMMAND-}"
export -n PS0 PROMPT_COMMAND
`;
  return { files: { rc }, start: `exec "$gh_shell" --rcfile ${quote(`${setup.folder}/rc`)} -i` };
}

function zsh(setup: Setup): ShellIntegration {
  const own = (name: string) => `ZDOTDIR=$GATEHOUSE_ZDOTDIR
[[ ! -r $ZDOTDIR/${name} ]] || source $ZDOTDIR/${name}
`;
  const onward = `GATEHOUSE_ZDOTDIR=\${ZDOTDIR:-$HOME} ZDOTDIR=${quote(setup.folder)}\n`;
  const last = `unset GATEHOUSE_ZDOTDIR
[[ $ZDOTDIR != $HOME ]] || unset ZDOTDIR
${applyEnvAndCwd(setup, 'unset')}
SAVEHIST=0 PROMPT_EOL_MARK=
__gatehouse_prompt() { printf '${markFormat(setup.token, 'prompt;%s;%s')}' $? "\${PWD//[[:cntrl:]]/?}" }
__gatehouse_start() { printf '${markFormat(setup.token, 'start')}' }
precmd_functions=(__gatehouse_prompt $precmd_functions)
preexec_functions+=(__gatehouse_start)
`;
  const early = ['.zshenv', '.zprofile', '.zshrc'].map((name) => [name, own(name) + onward] as const);
  return {
    files: { ...Object.fromEntries(early), '.zlogin': own('.zlogin') + last },
    start: `export GATEHOUSE_ZDOTDIR="\${ZDOTDIR:-$HOME}" ZDOTDIR=${quote(setup.folder)}; exec "$gh_shell" -l -i`,
  };
}

function fish(setup: Setup): ShellIntegration {
  const rc = `${applyEnvAndCwd(setup, 'set -e')}
function __gatehouse_prompt --on-event fish_prompt
  printf '${markFormat(setup.token, 'prompt;%s;%s')}' $status (string replace -ra '[[:cntrl:]]' '?' -- $PWD)
end
function __gatehouse_start --on-event fish_preexec
  printf '${markFormat(setup.token, 'start')}'
end
`;
  return {
    files: { rc },
    start: `exec "$gh_shell" -l -i -C ${quote(`source ${quote(`${setup.folder}/rc`)}`)}`,
  };
}

const INTEGRATIONS = new Map([
  ['bash', bash],
  ['zsh', zsh],
  ['fish', fish],
]);

export const integrationOf = (name: string, setup: Setup): ShellIntegration | undefined =>
  INTEGRATIONS.get(name)?.(setup);
