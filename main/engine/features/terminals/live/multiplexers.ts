/** tmux and GNU screen, asked from outside. No client attaches, so no window is resized or switched. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { SessionWindow, TerminalSize } from '../../../../contract/terminals.ts';
import { newToken } from '../../../core/processes/command.ts';
import { KeyedMutex } from '../../../platform/async/keyed-mutex.ts';
import type { Host } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { printBytes, quote } from '../../../platform/shell/quote.ts';

/** The exit code of a script whose window no longer exists. */
export const GONE = 3;
/** A command to screen holds 768 bytes, and each byte of the input takes four. */
const STUFF_BYTES = 150;
const NARROWEST = 20;

export interface Capture {
  /** Scrollback and screen. */
  lines: string[];
  top: number;
  cursor: number;
  /** Whether the cursor stands after the end of its line, as it does after a prompt's space. */
  spaced: boolean;
  size: TerminalSize;
  fullScreen: boolean;
  applicationKeys: boolean;
  tty: string | undefined;
  /** Changes when somebody presses a key in a client of the session. */
  activity: number;
}

export interface Pane {
  view: SessionWindow;
  /** The command that opens it in a terminal. */
  attach: string[];
  takesSecrets: boolean;
  captureScript: string;
  parse(output: Buffer): Capture;
  typeScript(data: Buffer): string;
}

const screenLocks = new WeakMap<Host, KeyedMutex>();

/**
 * Runs the scripts that query GNU screen one at a time. Two queries at once may pick the same socket for their
 * answers, and then one fails or waits for ever.
 */
export function withScreenLock<T>(host: Host, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const lock = screenLocks.get(host) ?? new KeyedMutex();
  screenLocks.set(host, lock);
  return lock.run('screen', signal, work);
}

const rowsOf = (text: string) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((row) => row.trimEnd());

function tmuxPane([pid = '', id = '', clients, window = '', session = '', ...title]: string[]): Pane {
  const token = newToken();
  // Pane ids start again in a new server, so the server's own id is part of the pane's identity.
  const exists = `[ "$(tmux display-message -p -t ${quote(id)} '#{pid}#{pane_id}' 2>/dev/null)" = ${quote(pid + id)} ] || exit ${GONE}`;
  const facts =
    '#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{alternate_on} #{keypad_cursor_flag} #{pane_tty}';
  const capture = `capture-pane -p -J -t ${quote(id)}`;
  return {
    view: {
      program: 'tmux',
      target: `tmux:${session}:${window}`,
      session,
      window,
      title: title.join(':'),
      attached: clients !== '0',
    },
    attach: ['tmux', '-u', 'attach-session', '-t', id],
    takesSecrets: true,
    // One call of tmux, so that nothing moves between its parts.
    captureScript: `${exists}
tmux list-clients -t ${quote(id)} -F '#{client_activity}' | sort -n | tail -n 1; echo ${token}
tmux -u display-message -p -t ${quote(id)} '${facts}' \\; ${[
      `${capture} -S -${limits.terminalScrollback}`,
      capture,
      `capture-pane -p -t ${quote(id)}`,
    ]
      .map((part) => `display-message -p ${token} \\; ${part}`)
      .join(' \\; ')}`,
    parse(output) {
      const [activity, head = '', all = '', joined = '', unjoined = ''] = output
        .toString()
        .split(`${token}\n`);
      const [cols, rows, x, y, alternate, application, tty] = head.trim().split(' ');
      const [lines, screen, screenRows] = [rowsOf(all), rowsOf(joined), rowsOf(unjoined)];
      const top = Math.max(0, lines.length - screen.length);
      return {
        lines,
        top,
        cursor: top + lineOfRow(screen, screenRows, Number(y)),
        spaced: Number(x) > (screenRows[Number(y)] ?? '').length,
        size: { cols: Number(cols), rows: Number(rows) },
        fullScreen: alternate === '1',
        applicationKeys: application === '1',
        tty,
        activity: Number(activity),
      };
    },
    // A paste reaches this pane alone, whatever mode it is in. send-keys would also reach synchronised panes.
    typeScript: (data) => `${exists}
${printBytes(data)} | tmux load-buffer -b ${token} - \\; paste-buffer -d -r -b ${token} -t ${quote(id)}`,
  };
}

/** Which of the joined lines holds a row of the same screen. */
function lineOfRow(lines: string[], rows: string[], sought: number): number {
  const visibleLength = (text = '') => text.replaceAll(' ', '').length;
  let line = 0;
  let left = visibleLength(lines[0]);
  for (const row of rows.slice(0, sought)) {
    left -= visibleLength(row);
    if (left <= 0) left = visibleLength(lines[++line]);
  }
  return Math.min(line, Math.max(0, lines.length - 1));
}

/**
 * Defines `ask SESSION ARGUMENTS`. Only a command that heeds the @ may be asked: `info` and `windows` show their
 * answer on the owner's display as well. A session that ends in the middle of a query never answers it.
 * A query that fails is asked once more while the session is there: somebody else's may have taken its answer.
 */
const ASK = `limit=; ! command -v timeout >/dev/null || limit='timeout 3'
ask_once() { answer=$($limit screen -S "$@" 2>/dev/null </dev/null) && printf '%s\\n' "$answer"; }
ask() { ask_once "$@" || { screen -ls | grep -qF "$1" && ask_once "$@"; }; }`;

function screenPane([session = '', state = '', window = '', ...title]: string[]): Pane {
  const screen = `screen -S ${quote(session)} -p ${quote(window)}`;
  const exists = `ask ${quote(session)} -p ${quote(window)} -Q @number >/dev/null || {
  [ $? = 124 ] && screen -ls | grep -qF ${quote(session)} || exit ${GONE}
  echo 'it does not answer' >&2; exit 1
}`;
  return {
    view: {
      program: 'screen',
      target: `screen:${session}:${window}`,
      session,
      window,
      title: title.join(':'),
      attached: state === 'attached',
    },
    attach: ['screen', '-x', session, '-p', window],
    takesSecrets: false,
    // Screen takes commands in order, so the copies are whole once the query has its answer.
    captureScript: `${ASK}
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
${screen} -X @hardcopy "$folder/screen" >/dev/null
${screen} -X @hardcopy -h "$folder/all" >/dev/null
${exists}
wc -l <"$folder/screen" && tail -n ${limits.terminalScrollback} "$folder/all"`,
    parse(output) {
      // A hardcopy has one byte for each character, and tells neither the width nor where the cursor is.
      const [height, ...lines] = rowsOf(output.toString('latin1').replace(/[^\n -~\xa0-\xff]/g, '?'));
      const rows = Number(height);
      const top = Math.max(0, lines.length - rows);
      return {
        lines,
        top,
        cursor: Math.max(top, lines.findLastIndex(Boolean)),
        spaced: true,
        size: { cols: Math.max(NARROWEST, ...lines.map((line) => line.length)), rows },
        fullScreen: false,
        applicationKeys: false,
        tty: undefined,
        activity: 0,
      };
    },
    typeScript(data) {
      const steps = [ASK, exists];
      for (let at = 0; at < data.length; at += STUFF_BYTES) {
        const octal = [...data.subarray(at, at + STUFF_BYTES)].map(
          (byte) => `\\${byte.toString(8).padStart(3, '0')}`,
        );
        steps.push(`${screen} -X stuff ${quote(octal.join(''))} || exit`);
      }
      return steps.join('\n');
    },
  };
}

const LIST = String.raw`${ASK}
tmux -u list-panes -a -F 'tmux:#{pid}:#{pane_id}:#{session_attached}:#{window_index}.#{pane_index}:#{session_name}:#{window_name}' 2>/dev/null
screen -ls 2>/dev/null | grep -iE '(at|de)tached\)' | while IFS='	' read -r session rest; do
  case $rest in *ttached*) state=attached ;; *) state=free ;; esac
  for window in $(ask "$session" -Q @echo -p %w | sed 's/  /\
/g' | sed -n 's/^\([0-9][0-9]*\).*/\1/p' | sort -nu); do
    title=$(ask "$session" -p "$window" -Q @title) && printf 'screen\t%s\t%s\t%s:%s\n' "$session" "$state" "$window" "$title"
  done
done
:`;

export async function listPanes(host: Host, signal: AbortSignal): Promise<Pane[]> {
  const { stdout } = await withScreenLock(host, signal, () => query(host, { signal }, LIST));
  return rowsOf(stdout.toString()).flatMap((row) => {
    if (/^tmux:\d+:%\d+:/.test(row)) return [tmuxPane(row.split(':').slice(1))];
    const [program, session = '', state = '', window = ''] = row.split('\t');
    return program === 'screen' && /^\d+:/.test(window)
      ? [screenPane([session, state, ...window.split(':')])]
      : [];
  });
}

export async function findPane(host: Host, target: string, signal: AbortSignal): Promise<Pane> {
  const pane = (await listPanes(host, signal)).find(({ view }) => view.target === target);
  if (pane) return pane;
  throw new Refusal('not_found', `There is no ${target} any more.`);
}
