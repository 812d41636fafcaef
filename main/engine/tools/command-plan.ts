import { messageOf, Refusal } from '../../contract/refusal.ts';
import type { Arguments } from '../../contract/tools.ts';
import type { Card } from '../../contract/views.ts';
import { noPosixShell } from '../hosts/host.ts';
import { defineCommand, type Command } from '../jobs/command-script.ts';
import { newToken, runCommand, runWithRetry, withSudoHint } from '../jobs/command.ts';
import { startDetached } from '../jobs/detached.ts';
import { Guard } from '../jobs/guard.ts';
import type { Outcome } from '../jobs/job.ts';
import { runPlain } from '../jobs/plain.ts';
import { accountOf } from '../store/servers.ts';
import { guardWords, judge, refusePlaceholder } from './judging.ts';
import { expandSecrets } from './named-secrets.ts';
import { ChangeEntry } from './recording.ts';
import { section, type Plan, type Planning } from './tool.ts';

/** With `cwd` made absolute. `undoes` is the change that this command reverses. */
export type CommandRequest = Omit<Arguments<'remote_exec'>, 'server' | 'sudo'> & { undoes?: string };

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

async function execute(
  planning: Planning,
  request: CommandRequest,
  command: Command,
): Promise<Outcome | 'detached'> {
  const { job, remote, server } = planning;
  const output = job.openOutput(request.command);
  if (request.detach) {
    await startDetached(job, remote.host, command, {
      access: remote.access,
      account: accountOf(server),
      secrets: server.secretNames.filter((name) =>
        JSON.stringify([request.env, request.stdin]).includes(`{secret:${name}}`),
      ),
      timeoutSeconds: request.timeout_s,
    });
    return 'detached';
  }
  const running = { access: remote.access, output, timeoutSeconds: request.timeout_s };
  if (!remote.facts.posix) return runPlain(remote.host, command, running);
  const outcome = await (request.retry
    ? runWithRetry(remote.host, command, running, request.retry)
    : runCommand(remote.host, command, running));
  return withSudoHint(outcome, output);
}

/** For a command that has a way back, or is one. */
async function executeAsChange(planning: Planning, request: CommandRequest, command: Command) {
  const { job, jobs, remote } = planning;
  const { undo, guard_s, cwd, env, undoes } = request;
  const entry = new ChangeEntry(
    planning,
    `${undoes ? `Undid ${undoes} with` : 'Ran'} ${jobs.summarise(request.command)}`,
    undoes,
  );
  const guard = new Guard(remote.host, remote.access);
  if (undo !== undefined) {
    const redo = request.stdin === undefined ? request.command : undefined;
    entry.begin({ kind: 'command', command: undo, redo, cwd, env });
  }
  let outcome: Outcome | 'detached';
  try {
    if (guard_s !== undefined && undo !== undefined) {
      const reverse = defineCommand({ ...command, script: undo, stdin: undefined }, remote.facts, newToken());
      await guard.arm(guard_s, `${reverse}gh_command`);
    }
    outcome = await execute(planning, request, command);
  } catch (error) {
    entry.drop();
    if (guard_s !== undefined && !(await guard.disarm())) {
      const note = `The command did not run, but the guard could not be called off and may run the undo command. ${messageOf(error)}`;
      return { status: 'outcome_unknown', headers: { note } } as const;
    }
    throw error;
  }
  const ended = outcome === 'detached' || outcome.status === 'done';
  entry.settle(ended ? 'applied' : 'unknown', outcome !== 'detached' && outcome.exitCode === 0);
  if (guard_s === undefined || outcome === 'detached') return outcome;

  const verdict = await guard.settle(job);
  if (verdict.kind === 'kept')
    return { ...outcome, headers: { ...outcome.headers, guard: 'kept: a fresh login works' } };
  entry.settle(verdict.kind === 'reversed' ? 'put_back' : 'unknown');
  if (verdict.kind === 'unconfirmed')
    return { status: 'outcome_unknown', headers: { note: verdict.why } } as const;
  throw new Refusal('check_failed', `${verdict.why} The guard has run the undo command.`, {
    guard: 'reversed',
  });
}

export function planCommand(planning: Planning, request: CommandRequest): Plan {
  const { server, secrets, remote } = planning;
  const { cwd, stdin, undo } = request;
  const needsShell = [cwd, request.env, request.retry, request.guard_s, request.detach, remote.access.sudo];
  if (!remote.facts.posix && needsShell.some(Boolean)) throw noPosixShell();
  const judged = judge(planning, request.command, cwd);
  const undoJudged = undo === undefined ? undefined : judge(planning, undo, cwd);
  // Input to a shell is a script too.
  const fed = stdin && /\b(ba|da|z|a|k)?sh\b/.test(request.command) ? judge(planning, stdin, cwd) : undefined;
  const variables = Object.entries(request.env ?? {});
  // A variable or input can make any program do anything, and the rest leave something on the server.
  const bare = variables.length === 0 && !stdin && !request.detach && undo === undefined && !request.undoes;
  const inspection = bare && remote.facts.posix ? judged.rebuilt : undefined;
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
    sudo: remote.access.sudo,
  };
  const warnings = [
    ...judged.warnings,
    ...(fed?.warnings.map((warning) => `Its input: ${warning}`) ?? []),
    ...(undoJudged?.warnings.map((warning) => `Its undo command: ${warning}`) ?? []),
    ...[...used].map((name) => `The command is given your secret ${name}.`),
  ];
  const guard = guardWords(judged.mayLockOut, request.guard_s);
  const card: Card = {
    title: request.undoes ? `Undo change ${request.undoes}` : 'Run a command',
    sudo: command.sudo,
    reason: request.reason ?? null,
    sections: [
      ...section('Command', 'command', request.command),
      ...section('In the folder', 'text', cwd),
      ...section('Variables', 'command', envText),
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
    run: () =>
      undo === undefined && !request.undoes
        ? execute(planning, request, command)
        : executeAsChange(planning, request, command),
  };
}
