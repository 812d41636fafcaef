/** Terminals, as the window sees and drives them. Titles and prompts come from a server: render them as text. */
import { z } from 'zod';
import type { ToolDeclarations } from './declarations.ts';
import { limits } from './limits.ts';
import {
  cwd,
  env,
  filled,
  path,
  quiet_ms,
  reason,
  seconds,
  selection,
  server,
  task,
  terminal,
  text,
  until,
  wait_s,
} from './tool-arguments.ts';

export const terminalSize = z.strictObject({ cols: z.int().min(2).max(1000), rows: z.int().min(1).max(500) });
export type TerminalSize = z.infer<typeof terminalSize>;

/**
 * `private`: the assistant does not know of it. `watch`: it may read, and may ask for the lease with an
 * approval card. `type`: it holds the lease, or the first assistant that types gets it.
 */
export const sharing = z.enum(['private', 'watch', 'type']);
export type Sharing = z.infer<typeof sharing>;

export interface TerminalView {
  /** For the window's requests. Not reused while the engine runs. */
  id: number;
  /** What the assistant calls it, such as t12. Null while it is private. */
  name: string | null;
  serverId: string;
  /**
   * `shell` has a live screen to attach to. `session` is a shared tmux or screen window, which the assistant
   * reads from outside: of the requests below only `shareTerminal`, `revokeLease` and `closeTerminal` apply.
   */
  kind: 'shell' | 'session';
  /** The `SessionWindow.target` that a `session` shares, or that a `shell` was opened on. */
  target: string | null;
  /** The title that the program set, else the shell's or the session's name. */
  title: string;
  /** The assistant's name; null when the owner opened it. */
  openedBy: string | null;
  openedAt: number;
  sharing: Sharing;
  /** The name of the assistant that holds the lease. */
  leaseHolder: string | null;
  /** Who typed in the last two seconds. */
  typing: 'owner' | 'assistant' | null;
  /**
   * A password prompt that the assistant ran into. It is also in `AppState.prompts`, with this terminal's id.
   * An answer there leaves the lease with the assistant; typing it in the terminal takes the terminal back.
   */
  passwordPrompt: string | null;
  size: TerminalSize;
  /** Set once the program has ended. The last screen stays until `closeTerminal`, or for ten minutes. */
  ended: { at: number; exitCode: number | null; message: string } | null;
}

/** A tmux pane, or a window of GNU screen, of the account that Gatehouse logs in with. */
export interface SessionWindow {
  program: 'tmux' | 'screen';
  /** Names it in requests and for the assistant: `tmux:work:1.0`, `screen:4321.build:0`. */
  target: string;
  session: string;
  /** Its number in the session: `1.0` (window and pane) in tmux, `0` in screen. */
  window: string;
  title: string;
  /** Whether somebody has the session open. */
  attached: boolean;
}

const ofTerminal = z.object({ terminalId: z.int() });
/** Chosen by the window, afresh for each attachment, so that it can tell its own events from stale ones. */
const ofViewer = ofTerminal.extend({ viewer: z.string().min(1).max(100) });

export const terminalRequests = {
  /**
   * Opens a private login shell, whether or not the switch is on. With a `target` from `listSessions` it runs
   * `tmux attach` or `screen -x` instead.
   */
  openTerminal: z.object({ serverId: z.string(), size: terminalSize, target: z.string().optional() }),
  /** Hangs up and removes it from the list. A `session` is only unshared, and lives on. */
  closeTerminal: ofTerminal,
  /**
   * Everything from xterm.js's `onData`, unfiltered and one event a request; with `binary`, from `onBinary`.
   * The engine answers a program's queries itself and drops xterm.js's replies. Mouse and focus reports are
   * passed on. Anything else is the owner's keystroke: it ends the lease, and is recorded nowhere.
   */
  typeInTerminal: ofTerminal.extend({
    data: z.string().max(limits.terminalInputBytes, 'That is too much to paste. Upload it as a file.'),
    binary: z.boolean().optional(),
  }),
  /** Is no keystroke. The assistant may resize too: every `terminal` event carries the size in force. */
  resizeTerminal: ofTerminal.extend({ size: terminalSize }),
  /**
   * Sharing shows the assistant the present screen and all that follows, but not the scrollback. It fails
   * while the switch is off, and `type` fails at Look only. Turning the switch off makes the owner's terminals
   * private again. A `session` that is made private leaves the list.
   */
  shareTerminal: ofTerminal.extend({ sharing }),
  /** Takes the terminal back without typing: `type` becomes `watch`. */
  revokeLease: ofTerminal,
  /**
   * Starts `terminal` events for this viewer, and ends those of an earlier one. The first is a snapshot, and
   * may arrive before the answer: subscribe first.
   */
  attachTerminal: ofViewer,
  /**
   * Send it from the callback of xterm.js's `write`, with the event's `data.length`, for every event. While too
   * much is unacknowledged the program is held back. A viewer that stays silent is passed over, and gets a new
   * snapshot when it has caught up.
   */
  acknowledgeTerminal: ofViewer.extend({ characters: z.int().min(0) }),
  detachTerminal: ofViewer,
  /** Works whether or not the switch is on. Empty where neither program runs. */
  listSessions: z.object({ serverId: z.string() }),
  /** Lists the window as a terminal of the kind `session`. The assistant can also read its scrollback. */
  shareSession: z.object({ serverId: z.string(), target: z.string(), sharing: sharing.exclude(['private']) }),
};

export interface TerminalAnswers {
  openTerminal: { terminalId: number };
  listSessions: SessionWindow[];
  shareSession: { terminalId: number };
}

/**
 * In order: if `snapshot`, reset xterm.js; resize it to `size`; write `data`, which may be empty. The engine
 * measures characters by Unicode 11 and keeps `limits.terminalScrollback` lines; so should the window.
 */
export interface TerminalEvent {
  event: 'terminal';
  terminalId: number;
  viewer: string;
  snapshot: boolean;
  size: TerminalSize;
  data: string;
}

export const terminalTools = {
  terminal_open: {
    title: 'Open a terminal',
    description:
      'Open a live terminal that the owner can watch and take over, for prompts, REPLs, debuggers, full-screen programs and state that must last. The owner approves it as a full shell, so prefer remote_exec for plain commands. With attach, read a tmux or screen window that the owner shared.',
    effect: 'changes_server',
    role: 'job',
    verb: 'Open a terminal',
    arguments: z.strictObject({
      server,
      shell: path.optional().describe("Such as bash, zsh or fish. Default: the account's own."),
      cwd,
      env,
      attach: filled
        .max(500)
        .optional()
        .describe('A shared window from remote_status, such as tmux:work:1.0.'),
      reason,
      task,
    }),
  },
  terminal_send: {
    title: 'Type in a terminal',
    description:
      'Type text, then keys, and get what they caused. It waits until the command ends (with exit_code and cwd in bash, zsh and fish), until a pattern appears, or until the program goes quiet at a prompt; ended_by says which. A password prompt goes to the owner.',
    effect: 'changes_server',
    role: 'job',
    verb: 'Type in',
    arguments: z.strictObject({
      terminal,
      text: text
        .optional()
        .describe(
          'May hold ${secret:NAME}, a listed ${env:NAME}, and a local ${file:path}, path:10-20 or path::1:1-2:3 (line:column). $${…} is literal.',
        ),
      enter: z.boolean().optional().describe('Press Enter last. Default: yes for text without keys.'),
      keys: z
        .array(z.string().max(40))
        .max(200)
        .optional()
        .describe('Such as ctrl+c, tab, escape, enter, up, pagedown, f5, alt+b, or one character.'),
      size: terminalSize.optional(),
      until,
      quiet_ms,
      wait_s,
      task,
    }),
  },
  terminal_read: {
    title: 'Read a terminal',
    description: 'Read or search a terminal without typing, also after it has closed. Patterns are RE2.',
    effect: 'reads',
    role: 'report',
    verb: 'Read terminal',
    arguments: z.strictObject({
      terminal,
      view: z
        .enum(['screen', 'new', 'tail', 'history'])
        .optional()
        .describe(
          'screen (default); new: since the last input or a cursor; tail: the last lines; history: all, in pages.',
        ),
      ...selection,
      until,
      quiet_ms,
      wait_s: seconds.describe('Seconds to wait for the running command (0; 30 with until or quiet_ms).'),
    }),
  },
  terminal_close: {
    title: 'Close a terminal',
    description:
      "Hang up on your terminal and get its last lines. One that is the owner's is only handed back.",
    effect: 'changes_server',
    role: 'work',
    verb: 'Close terminal',
    arguments: z.strictObject({
      terminal,
      transcript_path: path.optional().describe('A new local file to write the whole history to.'),
      task,
    }),
  },
} as const satisfies ToolDeclarations;
