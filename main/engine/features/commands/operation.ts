import { messageOf } from '../../../contract/refusal.ts';
import { defineCommand, type Command } from '../../core/processes/command-script.ts';
import { newToken, runCommand, runWithRetry } from '../../core/processes/command.ts';
import { startDetached } from './detached.ts';
import { Guard, reversalOf } from '../../core/processes/guard.ts';
import { withHints } from './hints.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { runPlain } from './plain.ts';
import { accountOf } from '../../platform/store/servers.ts';
import { describeCommand, type CommandRequest } from './prediction.ts';
import { ChangeEntry } from '../../core/undo/change-entry.ts';
import type { Plan, Planning } from '../../core/pipeline/tool.ts';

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
  const running = { job, access: remote.access, output, timeoutSeconds: request.timeout_s };
  if (!remote.facts.posix) return runPlain(remote.host, command, running);
  const outcome = await (request.retry
    ? runWithRetry(remote.host, command, running, request.retry)
    : runCommand(remote.host, command, running));
  return withHints(outcome, remote.host, request, output);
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
  const guard = new Guard(remote.host, remote.access, request.command);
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
  if (verdict.kind === 'kept') return { ...outcome, headers: { ...outcome.headers, guard: verdict.header } };
  entry.settle(verdict.kind === 'reversed' ? 'put_back' : 'unknown');
  if (verdict.kind === 'unconfirmed')
    return {
      status: 'outcome_unknown',
      headers: { note: verdict.why.assistant },
      forOwner: verdict.why.owner,
    } as const;
  throw reversalOf(verdict, 'The guard has run the undo command.');
}

export function planCommand(planning: Planning, request: CommandRequest): Plan {
  const { command, ...described } = describeCommand(planning, request, planning.remote.access.sudo);
  return {
    ...described,
    run: () =>
      request.undo === undefined && !request.undoes
        ? execute(planning, request, command)
        : executeAsChange(planning, request, command),
  };
}
