/** Judges a command, and puts it in the owner's words. */
import type { Arguments } from '../../../contract/tools.ts';
import type { Card } from '../../../contract/views.ts';
import { noPosixShell } from '../../platform/hosts/host.ts';
import type { Command } from '../../core/processes/command-script.ts';
import { guardWords } from '../../core/plans/guard-prediction.ts';
import { judge, refusePlaceholder, runsAs, type Judging } from '../../core/plans/judge.ts';
import type { LookAhead } from './look-ahead.ts';
import { expandSecrets } from '../../core/plans/named-secrets.ts';
import { section, type Plan } from '../../core/pipeline/tool.ts';

export const VARIABLES = 'Variables';

/** With `cwd` made absolute. `undoes` is the change that this command reverses. */
export type CommandRequest = Omit<Arguments<'remote_exec'>, 'server' | 'sudo'> & {
  undoes?: string;
  /** For a recognised inspection, what was found out about its files. */
  ahead?: LookAhead | undefined;
};

/** A variable or input can make any program do anything, and the rest leave something on the server. */
export const isBare = ({ env, stdin, detach, undo, undoes }: CommandRequest): boolean =>
  Object.keys(env ?? {}).length === 0 && !stdin && !detach && undo === undefined && !undoes;

function manner({ detach, timeout_s, retry }: CommandRequest): string {
  const pattern = retry?.success_pattern === undefined ? '' : ` and prints /${retry.success_pattern}/`;
  return [
    detach && 'Keeps running on the server if the connection or Gatehouse ends.',
    timeout_s !== undefined && `Is ended after ${timeout_s} s.`,
    retry &&
      `Runs up to ${retry.attempts} times until it succeeds${pattern}, first pausing ${retry.backoff_s ?? 1} s.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function describeCommand(
  judging: Judging,
  request: CommandRequest,
  sudo: boolean,
): Pick<Plan, 'changes' | 'mustAsk' | 'card'> & { command: Command } {
  const { server, secrets } = judging;
  const posix = judging.facts?.posix ?? true;
  const { cwd, stdin, undo, env, user, ahead } = request;
  const needsShell = [cwd, request.env, request.retry, request.guard_s, request.detach, sudo];
  if (!posix && needsShell.some(Boolean)) throw noPosixShell();
  const context = { cwd, env, sudo, user };
  const judged = judge(judging, request.command, { ...context, stdin, lookAhead: ahead !== undefined });
  const undoJudged = undo === undefined ? undefined : judge(judging, undo, context);
  // Input may reach a shell in ways that the command's text does not show, as through a file.
  const fed =
    stdin && /\b(ba|da|z|a|k)?sh\b/.test(request.command) ? judge(judging, stdin, context) : undefined;
  const variables = Object.entries(request.env ?? {});
  const found = { script: undefined, warnings: [], ...ahead };
  const inspection = ahead ? found.script : isBare(request) && posix ? judged.rebuilt : undefined;
  const envText = variables.map(([name, value]) => `${name}=${value}`).join('\n');
  if (inspection === undefined) {
    for (const [what, text] of Object.entries({ command: request.command, stdin, env: envText, undo }))
      refusePlaceholder(what, text);
  }

  const used = new Set<string>();
  const expand = (text: string) => expandSecrets(text, server, secrets, used);
  const command: Command = {
    script: inspection ?? request.command,
    cwd,
    env: Object.fromEntries(variables.map(([name, value]) => [name, expand(value)])),
    stdin: stdin === undefined ? undefined : expand(stdin),
    sudo,
  };
  const warnings = [
    ...judged.warnings,
    ...found.warnings,
    ...(fed?.warnings ?? [])
      .filter((warning) => !judged.warnings.includes(warning))
      .map((warning) => `Its input: ${warning}`),
    ...(undoJudged?.warnings.map((warning) => `Its undo command: ${warning}`) ?? []),
    ...[...used].map((name) => `The command is given your secret ${name}.`),
  ];
  const guard = guardWords(judged.mayLockOut, request.guard_s);
  const card: Card = {
    title: request.undoes ? `Undo change ${request.undoes}` : 'Run a command',
    ...runsAs(
      judging,
      context,
      [judged, undoJudged, fed].flatMap((one) => one?.accounts ?? []),
    ),
    reason: request.reason ?? null,
    sections: [
      ...section('Command', 'command', request.command),
      ...section('In the folder', 'text', cwd),
      ...section(VARIABLES, 'command', envText),
      ...section('Input', 'command', stdin),
      ...section('How it runs', 'text', manner(request)),
      ...section('Undo command', 'command', undo),
    ],
    effects: [...judged.effects, ...guard.effects],
    warnings: [...warnings, ...guard.warnings],
    undo:
      undo === undefined
        ? { possible: false, text: 'A command cannot be undone.' }
        : {
            possible: true,
            text: 'Undo runs the command shown. Gatehouse cannot tell whether that reverses everything.',
          },
  };
  return {
    changes: inspection === undefined,
    mustAsk: warnings.length > 0,
    card,
    command,
  };
}
