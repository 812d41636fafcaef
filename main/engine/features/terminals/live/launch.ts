/** Starts the assistant's shell. Variables may hold secrets, so they travel through a pipe and lie in no file. */
import { basename } from 'node:path/posix';
import { Refusal } from '../../../../contract/refusal.ts';
import { captureOn, query } from '../../../platform/shell/capture.ts';
import type { Host } from '../../../platform/hosts/host.ts';
import type { PtyRequest } from '../../../platform/hosts/pty.ts';
import { printBytes, quote } from '../../../platform/shell/quote.ts';
import { pause } from '../../../platform/async/signals.ts';
import { newToken } from '../../../core/processes/command.ts';
import {
  integrationOf,
  markFormat,
  overridePsqlrc,
  PYTHON_STARTUP,
  withoutHistories,
} from './shell-setup.ts';
import type { TerminalBackend } from './backend.ts';

const START_MS = 20_000;
/** Silence at a prompt that is not from Gatehouse's shell. */
const FOREIGN_PROMPT_MS = 1500;
const LOGIN_SHELLS = /^(sh|dash|ash|m?ksh|t?csh)$/;

/**
 * Removes the folder when the shell has gone, or has not come within a minute, since a lost connection or a killed
 * app cannot. Opening the pipe frees a writer that still waits for the shell.
 */
const CLEAN_UP = `trap '' HUP; cd /; turns=0
wanted() {
  if read -r pid <"$0/pid"; then kill -0 "$pid" || [ -d "/proc/$pid" ]; else [ $((turns += 1)) -le 30 ]; fi
}
while [ -d "$0" ] && wanted; do sleep 2; done
[ ! -p "$0/start" ] || true <>"$0/start"
rm -rf "$0"`;

/** The files that a login shell reads even before it runs a command, and the first of their lines to suspect. */
const FIND_CAUSE = `case \${SHELL##*/} in
  zsh) set -- "\${ZDOTDIR:-$HOME}/.zshenv" /etc/zsh/zshenv /etc/zshenv ;;
  fish) set -- "$HOME/.config/fish/config.fish" /etc/fish/config.fish ;;
  *csh) set -- "$HOME/.tcshrc" "$HOME/.cshrc" ;;
  *) set -- "$HOME/.bashrc" /etc/bash.bashrc /etc/bashrc ;;
esac
grep -nE '^([^#]*[;&|] *|[^#]*then +|[[:space:]]*)(exec +[^0-9<> ]|([^ ]*/)?(zsh|fish|nu|tmux|screen|byobu|read)( |$))' "$@" /dev/null |
  sed -n '1s/^\\([^:]*\\):\\([0-9]*\\):.*/line \\2 of \\1/p' | grep . || echo "$1"`;

export interface LaunchRequest {
  shell: string | undefined;
  /** Absolute. */
  cwd: string | undefined;
  env: Record<string, string>;
}

export interface Launch {
  name: string;
  token: string;
  /** Whether the shell will mark its prompts. */
  marks: boolean;
  /** What to run on the pseudo-terminal. It waits for `proceed`. */
  run: string[] | undefined;
  local?: PtyRequest['local'];
  proceed(backend: TerminalBackend): Promise<void>;
  /** Removes the temporary folder. Never rejects. */
  cleanUp(): Promise<void>;
}

async function makeFolder(host: Host, { shell, cwd }: LaunchRequest, signal: AbortSignal) {
  const { stdout, stderr, code } = await query(
    host,
    { signal },
    `${cwd === undefined ? '' : `(cd ${quote(cwd)}) 2>/dev/null || exit 3`}
program=$(command -v ${shell === undefined ? '"${SHELL:-sh}"' : quote(shell)}) && [ -f "$program" ] && [ -x "$program" ] || exit 4
find "\${TMPDIR:-/tmp}/." -maxdepth 1 -name 'gatehouse-terminal.*' -user "$(id -u)" -mtime +7 -exec rm -rf {} + 2>/dev/null
folder=$(mktemp -d "\${TMPDIR:-/tmp}/gatehouse-terminal.XXXXXX") && mkfifo "$folder/start" &&
  ln -s /dev/null "$folder/history" || exit 5
$(command -v setsid) sh -c ${quote(CLEAN_UP)} "$folder" </dev/null >/dev/null 2>&1 &
printf '%s\\0' "$program" "$folder"`,
  );
  if (code === 3)
    throw new Refusal('not_found', `The folder ${cwd ?? ''} does not exist or cannot be entered.`);
  if (code === 4) throw new Refusal('not_found', `The server has no shell "${shell ?? '$SHELL'}".`);
  const [program, folder] = stdout.toString().split('\0');
  if (code === 0 && program && folder) return { program, folder };
  throw new Refusal('file_failed', `A terminal needs a temporary folder on the server. ${stderr}`);
}

/** The login shell reads its start-up file before it runs Gatehouse's line, and that file may never return. */
async function awaitStart(
  host: Host,
  folder: string,
  backend: TerminalBackend,
  signal: AbortSignal,
): Promise<void> {
  const began = performance.now();
  for (let wait = 10; ; wait = Math.min(2 * wait, 250)) {
    const now = performance.now();
    const { prompt, fullScreen } = backend.screenState();
    const asks = (fullScreen || prompt.trim() !== '') && now - backend.changedAt > FOREIGN_PROMPT_MS;
    if ((await query(host, { signal, reserve: true }, `[ -e ${quote(folder)}/pid ]`)).code === 0) return;
    if (asks || now - began > START_MS) break;
    await pause(wait, signal);
  }
  const location = (await query(host, { signal, reserve: true }, FIND_CAUSE)).stdout.toString().trim();
  throw new Refusal(
    'unavailable',
    `The terminal's shell did not start, because a start-up file starts another program or waits for an answer. Look at ${location}. Such a line must run only in interactive shells; in bash, put it inside: case $- in *i*) ... ;; esac. Single commands still work.`,
  );
}

export async function prepareLaunch(
  host: Host,
  request: LaunchRequest,
  signal: AbortSignal,
): Promise<Launch> {
  const { program, folder } = await makeFolder(host, request, signal);
  const { cwd } = request;
  const name = basename(program);
  const token = newToken();
  const variables = Object.entries({ ...withoutHistories(folder), ...request.env });
  const names = variables.map(([variable]) => variable);
  const integration = integrationOf(name, { folder, token, names, hasCwd: cwd !== undefined });
  const waiting = variables.map(([, value], index) => [`GATEHOUSE_${index}`, value] as const);
  // sudo drops the first name, and keeps those that start with LC_.
  const tokens = ['GATEHOUSE_JOB', 'LC_GATEHOUSE_JOB'].map((variable) => [variable, token] as const);
  const exported = [...variables, ...(integration ? waiting : []), ...tokens];
  const start = `gh_shell=${quote(program)}
printf '${markFormat(token, 'hello;%s;%s')}' $$ "$(tty)"
${cwd === undefined ? '' : `cd ${quote(cwd)} || exit`}
${cwd !== undefined && integration ? `export GATEHOUSE_CWD=${quote(cwd)}` : ''}
${overridePsqlrc(folder)}
export ${exported.map(([variable, value]) => `${variable}=${quote(value)}`).join(' ')}
${integration?.start ?? `exec "$gh_shell" ${LOGIN_SHELLS.test(name) ? '-l' : ''}`}`;
  const writes = Object.entries({ ...integration?.files, 'python.py': PYTHON_STARTUP, start }).map(
    ([file, text]) => `${printBytes(Buffer.from(text))} >${quote(`${folder}/${file}`)}`,
  );

  return {
    name,
    token,
    marks: integration !== undefined,
    run: ['sh', '-c', 'echo $$ >"$0/pid"; eval "$(cat "$0/start")"', folder],
    async proceed(backend) {
      await awaitStart(host, folder, backend, signal);
      const access = { signal: AbortSignal.any([signal, AbortSignal.timeout(START_MS)]) };
      const { code, stderr } = await captureOn(host, access, { text: writes.join(' &&\n') });
      if (code !== 0)
        throw new Refusal('file_failed', `The shell's start-up files were not written. ${stderr}`);
    },
    async cleanUp() {
      if (!host.connected) return;
      const access = { signal: AbortSignal.timeout(5000), reserve: true };
      await captureOn(host, access, { text: `rm -rf ${quote(folder)}` }).catch(() => undefined);
    },
  };
}
