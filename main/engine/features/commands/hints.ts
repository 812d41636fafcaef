/** Notes for failures that come from how Gatehouse runs a command, and that the output alone would not explain. */
import { query } from '../../platform/shell/capture.ts';
import type { Host } from '../../platform/hosts/host.ts';
import { quote } from '../../platform/shell/quote.ts';
import type { JobOutput } from '../../platform/output/index.ts';
import type { Outcome } from '../../core/jobs/job.ts';

const SUDO_WANTS_PASSWORD =
  /^(?:Password: \s?)?(sudo|doas|su): .*(?:terminal is required|password is required|no tty present|must have a tty|tty is required|Auth\w+ (?:required|fail|token)|Conversation error|incorrect password|run from a terminal)/m;
const OTHER_USER =
  /\b(?:(?:sudo|doas)(?:\s+-[\w-]+)*?\s+(?:-[A-Za-z]*u\s*|--user[=\s]\s*)|su\s+(?:-l?\s+|-s\s+\S+\s+)*)["']?(\w[\w.-]*)/;
const NOT_FOUND =
  /^(?:\S*sh: (?:line \d+: |\d+: |eval: |exec: )*|sudo: |doas: |\S*env: |(?:timeout|nohup): failed to run command )['‘]?(\w[\w.+-]*)['’]?: (?:(?:command )?not found|No such file or directory)$/m;

const FOLDER_CLOSED = /restore initial working directory|could not change directory to|\bgetcwd\b|\buv_cwd\b/;

const LOOKUP_MS = 8000;

/** Where installers put programs that only a login finds. */
const USUAL_FOLDERS =
  `~/.local/bin ~/bin ~/.nvm/versions/node/*/bin ~/.cargo/bin ~/go/bin ~/.bun/bin ~/.volta/bin
  ~/.rbenv/shims ~/.pyenv/shims ~/.asdf/shims ~/.config/composer/vendor/bin /snap/bin /usr/local/*/bin /opt/*/bin`.replace(
    /\s+/g,
    ' ',
  );

function sudoHint(program: string, script: string): string {
  const user = OTHER_USER.exec(script)?.[1];
  const cure = user === undefined || user === 'root' ? 'sudo: true' : `user: "${user}"`;
  return `${program} inside a command cannot ask for a password. Leave it out and set ${cure}.`;
}

/** The login shell knows best. It is asked only where `timeout` can end a start-up file that hangs. */
async function pathHint(host: Host, program: string): Promise<string | undefined> {
  const script = `name=${quote(program)}
for flags in -lic -lc; do
  found=$(timeout -s KILL 3 "$SHELL" $flags "command -v $name" | sed -n "s|^[^/]*\\(/.*/$name\\)\\$|\\1|p" | tail -n 1)
  [ ! -x "$found" ] || { echo "$found"; exit; }
done
for folder in ${USUAL_FOLDERS}; do [ ! -x "$folder/$name" ] || found=$folder/$name; done
[ ! -x "$found" ] || echo "$found"`;
  const answer = await query(host, { signal: AbortSignal.timeout(LOOKUP_MS) }, script).catch(() => undefined);
  const path = answer?.stdout.toString().trim();
  if (!path) return undefined;
  const folder = path.slice(0, path.lastIndexOf('/'));
  return `${program} is at ${path}. Commands run without the login's start-up files, so that folder is not on their PATH. Use the full path, or begin with: export PATH=${quote(folder)}:"$PATH"`;
}

async function hintFor(text: string, host: Host, { command, user }: Request) {
  const asking = SUDO_WANTS_PASSWORD.exec(text)?.[1];
  if (asking) return sudoHint(asking, command);
  if (user !== undefined && FOLDER_CLOSED.test(text))
    return `${user} may not enter the folder in which the command started. Set cwd to one that it may.`;
  const missing = NOT_FOUND.exec(text)?.[1];
  return missing && pathHint(host, missing);
}

interface Request {
  command: string;
  user?: string | undefined;
}

export async function withHints(
  outcome: Outcome,
  host: Host,
  request: Request,
  output: JobOutput | undefined,
) {
  const hint = output && outcome.status === 'done' && (await hintFor(output.excerpt(), host, request));
  return hint
    ? { ...outcome, headers: { ...outcome.headers, note: outcome.headers?.note ?? hint } }
    : outcome;
}
