/** tmux and GNU screen, asked from outside. No client attaches, so no window is resized or switched. */
import { Refusal } from '../../contract/refusal.ts';
import type { SessionWindow, TerminalSize } from '../../contract/terminals.ts';
import { query } from '../hosts/capture.ts';
import type { Host } from '../hosts/host.ts';
import { printBytes, quote } from '../hosts/quote.ts';
import { newToken } from '../jobs/command.ts';
import { limits } from '../../contract/limits.ts';

/** The exit code of a script whose window no longer exists. */
export const GONE = 3;
/** A command to screen holds 768 bytes, and each byte of the input takes four. */
const STUFF_BYTES = 150;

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
  const ink = (text = '') => text.replaceAll(' ', '').length;
  let line = 0;
  let left = ink(lines[0]);
  for (const row of rows.slice(0, sought)) {
    left -= ink(row);
    if (left <= 0) left = ink(lines[++line]);
  }
  return Math.min(line, Math.max(0, lines.length - 1));
}

function screenPane([session = '', state = '', window = '', ...title]: string[]): Pane {
  const screen = `screen -S ${quote(session)} -p ${quote(window)}`;
  // The @ keeps screen's own messages off the owner's display.
  const info = `${screen} -Q @info 2>/dev/null </dev/null`;
  return {
    view: {
      program: 'screen',
      target: `screen:${session}:${window}`,
      session,
      window,
      title: title.join(':'),
      attached: /attached/i.test(state),
    },
    attach: ['screen', '-x', session, '-p', window],
    takesSecrets: false,
    // Screen takes commands in order, so the copy is whole once the query has its answer.
    captureScript: `folder=$(mktemp -d) || exit
${screen} -X @hardcopy -h "$folder/copy" >/dev/null && info=$(${info}) &&
  printf '%s\\n' "$info" && tail -n ${limits.terminalScrollback} "$folder/copy"
code=$?; rm -rf "$folder"; [ $code = 0 ] || exit ${GONE}`,
    parse(output) {
      // A hardcopy has one byte for each character, and no sign of where a line was wrapped.
      const [head = '', ...rows] = rowsOf(output.toString('latin1').replace(/[^\n -~\xa0-\xff]/g, '?'));
      const [x = 1, y = 1, cols = 80, height = 24] =
        /^\((\d+),(\d+)\)\/\((\d+),(\d+)\)/.exec(head)?.slice(1).map(Number) ?? [];
      const lines: string[] = [];
      const lineOf = rows.map((row, index) => {
        lines.push(rows[index - 1]?.length === cols ? (lines.pop() ?? '') + row : row);
        return lines.length - 1;
      });
      const first = Math.max(0, rows.length - height);
      return {
        lines,
        top: lineOf[first] ?? 0,
        cursor: lineOf[first + y - 1] ?? 0,
        spaced: x - 1 > (rows[first + y - 1] ?? '').length,
        size: { cols, rows: height },
        fullScreen: false,
        applicationKeys: false,
        tty: undefined,
        activity: 0,
      };
    },
    typeScript(data) {
      const steps = [`${info} >/dev/null || exit ${GONE}`];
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

const LIST = String.raw`
tmux -u list-panes -a -F 'tmux:#{pid}:#{pane_id}:#{session_attached}:#{window_index}.#{pane_index}:#{session_name}:#{window_name}' 2>/dev/null
screen -ls 2>/dev/null | grep -iE '(at|de)tached\)' | while IFS='	' read -r session rest; do
  case $rest in *ttached*) state=attached ;; *) state=free ;; esac
  screen -S "$session" -Q @windows '%n:%t|gatehouse|' 2>/dev/null </dev/null | awk '{ gsub(/\|gatehouse\|/, "\n"); print }' |
    while IFS= read -r window; do printf 'screen\t%s\t%s\t%s\n' "$session" "$state" "$window"; done
done
:`;

export async function listPanes(host: Host, signal: AbortSignal): Promise<Pane[]> {
  const { stdout } = await query(host, { signal }, LIST);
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
