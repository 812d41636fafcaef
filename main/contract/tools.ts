import { z } from 'zod';
import { taskTools } from './task-tools.ts';
import {
  check,
  cwd,
  env,
  filled,
  guard_s,
  job,
  octal,
  output,
  path,
  quiet_ms,
  reason,
  retry,
  seconds,
  selection,
  server,
  servers,
  sudo,
  task,
  terminal,
  text,
  timeoutSeconds,
  transfer,
  until,
  user,
  wait_s,
} from './tool-arguments.ts';
import { terminalSize } from './terminals.ts';

export type ToolEffect = 'reads' | 'app_state' | 'writes_local' | 'changes_server';

export interface ToolDeclaration {
  title: string;
  description: string;
  effect: ToolEffect;
  arguments: z.ZodObject;
}

/** The one list of tools. Annotations, the confirmation flag, the gate's checks and the manual follow from it. */
export const tools = {
  session_rules_accept: {
    title: 'Accept the rules',
    description:
      "Accept the owner's rules for this session. remote_status shows them with their rules_id, and so does a refusal: read them, then call this.",
    effect: 'app_state',
    arguments: z.strictObject({ rules_id: z.string().describe('As given with the rules.') }),
  },
  remote_status: {
    title: 'Servers and jobs',
    description:
      "List the owner's servers, whether you are let in and at which level, named secrets, recent jobs and changes, and unfinished tasks. Start here.",
    effect: 'reads',
    arguments: z.strictObject({}),
  },
  remote_inspect: {
    title: 'Inspect a server',
    description:
      'Run a command that only looks: ls, cat, grep, find, ps, df, du, ss, systemctl status, journalctl, docker ps and logs, git log, package queries, and pipelines of these. It needs no approval, so prefer it for diagnosis. Anything that it does not recognise as read-only is refused; use remote_exec for that.',
    effect: 'reads',
    arguments: z.strictObject({
      server: servers,
      command: filled,
      cwd,
      sudo,
      user,
      wait_s,
      output,
      retry,
      task,
    }),
  },
  remote_exec: {
    title: 'Run a command on a server',
    description:
      'Run a command or a whole script with bash (sh where there is none), without a terminal. The owner may have to approve it first. Each call starts afresh: no folder or variable carries over. A non-zero exit_code is a result, not an error. On outcome_unknown, look before you run it again. Change files with remote_edit or remote_save, which can be undone.',
    effect: 'changes_server',
    arguments: z.strictObject({
      server: servers,
      one_at_a_time: z
        .boolean()
        .optional()
        .describe('On several servers: go in order, and stop at the first failure.'),
      command: filled,
      reason,
      cwd,
      env,
      stdin: z.string().optional().describe('Standard input. May hold ${secret:NAME}.'),
      sudo,
      user,
      wait_s,
      timeout_s: timeoutSeconds.optional().describe('End the command after this long.'),
      detach: z
        .boolean()
        .optional()
        .describe('Survive a lost connection or an app restart. Use for upgrades and long work.'),
      output,
      retry,
      undo: filled.optional().describe('The command that reverses this one, for remote_undo and guard_s.'),
      guard_s,
      task,
    }),
  },
  job_read: {
    title: 'Read a job',
    description:
      "Wait for a job (also one that awaits the owner) and get its result, or page through, search or compare a job's output. Patterns are RE2 regular expressions.",
    effect: 'reads',
    arguments: z.strictObject({
      job,
      ...selection,
      until,
      wait_s: seconds.describe('Seconds to wait for the end (30; 0 with lines or pattern).'),
      output,
      compare_to: z.string().optional().describe("Another job: show the difference from that job's output."),
    }),
  },
  job_cancel: {
    title: 'Cancel a job',
    description: 'End a job and every process that it started, or withdraw a call that awaits the owner.',
    effect: 'changes_server',
    arguments: z.strictObject({ job, task }),
  },
  remote_read: {
    title: 'Read a file or folder',
    description:
      "Read a text file's lines with its size, mode, owner, time and sha256, or list a folder. Secrets appear as [masked:…] placeholders, which remote_edit on the same file understands.",
    effect: 'reads',
    arguments: z.strictObject({
      server,
      path,
      offset: z.int().min(0).optional().describe('First line or entry, counted from 1.'),
      limit: z.int().min(1).optional().describe('How many lines or entries (2000).'),
      recursive: z.boolean().optional(),
      hidden: z.boolean().optional().describe('List names that start with a dot.'),
      sudo,
      task,
    }),
  },
  remote_load: {
    title: 'Download from a server',
    description:
      'Copy a file or folder from a server to this computer, byte for byte. local_path is the name of the copy and must be inside your working folders.',
    effect: 'writes_local',
    arguments: z.strictObject({ server, remote_path: path, local_path: path, ...transfer, task }),
  },
  remote_save: {
    title: 'Save to a server',
    description:
      'Write a file (from content or local_path) or a folder (from local_path) to remote_path. Mode and owner are kept, missing folders are made, and the old version is kept for remote_undo. Refused as a conflict if the file changed since you loaded or read it.',
    effect: 'changes_server',
    arguments: z.strictObject({
      server,
      remote_path: path,
      local_path: path.optional(),
      content: z.string().optional(),
      reason,
      mode: octal.optional().describe('File mode, such as "644".'),
      dir_mode: octal.optional().describe('Mode of new folders.'),
      owner: text
        .refine((name) => /^\w[\w.$-]{0,63}(:\w[\w.$-]{0,63})?$/.test(name), 'must be "user" or "user:group"')
        .optional()
        .describe('As root: "user" or "user:group". Default: new files are owned like their folder.'),
      expected_sha256: z
        .string()
        .regex(/^[0-9a-fA-F]{64}$/, 'must be 64 hexadecimal digits')
        .optional()
        .describe('Save only if the file on the server has this hash.'),
      check,
      guard_s,
      ...transfer,
      task,
    }),
  },
  remote_edit: {
    title: 'Edit a file on a server',
    description:
      'Replace exact text in a file; every other byte stays. old_text must match once unless replace_all is set. Placeholders from remote_read are restored, so secrets survive unseen. Can be undone with remote_undo.',
    effect: 'changes_server',
    arguments: z.strictObject({
      server,
      path,
      old_text: z.string().min(1),
      new_text: z.string(),
      replace_all: z.boolean().optional(),
      reason,
      check,
      guard_s,
      sudo,
      task,
    }),
  },
  remote_undo: {
    title: 'Undo a change or a task',
    description:
      'Reverse a save, an edit, a folder upload, or a command that was given an undo. Refused if someone changed the files since. An undo is itself a change that can be undone.',
    effect: 'changes_server',
    arguments: z.strictObject({
      change: z.string().optional().describe('A change id, such as c7.'),
      task: task.describe('Alone: reverse all its changes, newest first.'),
      wait_s,
    }),
  },
  terminal_open: {
    title: 'Open a terminal',
    description:
      'Open a live terminal that the owner can watch and take over, for prompts, REPLs, debuggers, full-screen programs and state that must last. The owner approves it as a full shell, so prefer remote_exec for plain commands. With attach, read a tmux or screen window that the owner shared.',
    effect: 'changes_server',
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
    arguments: z.strictObject({
      terminal,
      text: text
        .optional()
        .describe(
          'May hold ${secret:NAME}, and ${file:path} or ${file:path:10-20} for a local file. $${…} is literal.',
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
    description:
      'Read or search a terminal without typing, also after it has closed. Patterns are RE2 regular expressions.',
    effect: 'reads',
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
    arguments: z.strictObject({
      terminal,
      transcript_path: path.optional().describe('A new local file to write the whole history to.'),
      task,
    }),
  },
  server_propose: {
    title: 'Suggest a server',
    description:
      'Suggest that the owner add, change or remove a server, or make it the default. The owner gets the form filled in, decides and types the secret. It never lets you in. Never put a password or key in it.',
    effect: 'app_state',
    arguments: z.strictObject({
      action: z.enum(['add', 'update', 'remove', 'make_default']),
      name: z.string().min(1).max(64),
      address: z.string().max(300).optional(),
      port: z.int().min(1).max(65535).optional(),
      user: z.string().max(256).optional(),
      description: z.string().max(500).optional(),
      tags: z.array(z.string().max(40)).max(20).optional(),
      task,
    }),
  },
  ...taskTools,
} as const satisfies Record<string, ToolDeclaration>;

export type ToolName = keyof typeof tools;
export type Arguments<Name extends ToolName> = z.infer<(typeof tools)[Name]['arguments']>;

export function isToolName(name: string): name is ToolName {
  return Object.hasOwn(tools, name);
}

/** Whether the tool carries the flag that makes Claude Code ask its user before every call. */
export function needsConfirmation(effect: ToolEffect): boolean {
  return effect === 'changes_server' || effect === 'writes_local';
}
