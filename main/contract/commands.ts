/** Running commands. */
import { z } from 'zod';
import type { ToolDeclarations } from './declarations.ts';
import {
  cwd,
  env,
  filled,
  guard_s,
  output,
  reason,
  retry,
  servers,
  sudo,
  task,
  timeoutSeconds,
  user,
  wait_s,
} from './tool-arguments.ts';

export const commandTools = {
  remote_inspect: {
    title: 'Inspect a server',
    description:
      "Run a command that only looks: ls, grep, find, ps, du, ss, systemctl status, journalctl, docker logs, git log, curl and dig of the owner's sites, and the like, with pipes, sudo, $(…) and for. It needs no approval, so prefer it for diagnosis. Anything else is refused, with a form that would pass.",
    effect: 'reads',
    role: 'job',
    verb: null,
    inRecipes: 'check',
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
      'Run a command or a whole script with bash (sh where there is none), without a terminal. It may need approval. No folder or variable carries over. A non-zero exit_code is a result, not an error. On outcome_unknown, look before you run it again. Gatehouse first keeps what plain file commands (rm, mv, cp, sed -i, find -delete…) will lose, and as root also /etc, packages and services: the undo header says how far remote_undo can take it back. Use literal names and globs rather than $(…), and set sudo rather than writing it.',
    effect: 'changes_server',
    role: 'job',
    verb: null,
    inRecipes: 'check',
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
      stdin: z.string().optional().describe('May hold ${secret:NAME}.'),
      sudo,
      user,
      wait_s,
      timeout_s: timeoutSeconds.optional().describe('End the command after this long.'),
      detach: z
        .boolean()
        .optional()
        .describe('Survives a lost connection or an app restart: for upgrades and long work.'),
      output,
      retry,
      undo: filled
        .optional()
        .describe('The command that reverses it: only for guard_s, or what Gatehouse cannot keep.'),
      guard_s,
      forward_agent: z.boolean().optional().describe("Lend it the owner's SSH keys, as for git pull."),
      dry_run: z.boolean().optional().describe('Only say what it would change. Needs no approval.'),
      task,
    }),
  },
} as const satisfies ToolDeclarations;
