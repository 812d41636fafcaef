import { isChange } from '../../../contract/effects.ts';
import { messageOf } from '../../../contract/refusal.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type { ApplyContext, Description, OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Judge } from '../../core/plans/judge.ts';
import type { OperationOf } from '../../core/plans/plan.ts';
import { defineCommand, type Command } from '../../core/processes/command-script.ts';
import { newToken, runCommand, runWithRetry } from '../../core/processes/command.ts';
import { Guard, reversalOf } from '../../core/processes/guard.ts';
import { notInEffect } from '../../core/undo/undo-kind.ts';
import { KeyedMutex } from '../../platform/async/keyed-mutex.ts';
import { mayBeInEffect } from '../../platform/store/changes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import { accountOf } from '../../platform/store/servers.ts';
import { startDetached } from './detached.ts';
import { followJob, noteFailure, type DetachedDeps } from './following.ts';
import { withHints } from './hints.ts';
import type { LookAhead } from './look-ahead.ts';
import { runPlain } from './plain.ts';
import { commandSections, predictCommand, type CommandRequest } from './prediction.ts';

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    /** `command` is what runs, with named secrets filled in. `note` is for the result. */
    command: { request: CommandRequest; command: Command; note?: string | undefined };
  }
}

export function commandOperation(
  judge: Judge,
  secrets: Secrets,
  request: CommandRequest,
  ahead?: LookAhead,
): OperationOf<'command'> {
  const { command, ...prediction } = predictCommand(judge, secrets, request, ahead);
  const note = ahead && 'note' in ahead ? ahead.note : undefined;
  return { kind: 'command', serverId: judge.server.id, params: { request, command, note }, ...prediction };
}

async function execute(
  context: ApplyContext,
  request: CommandRequest,
  command: Command,
): Promise<Outcome | 'detached'> {
  const { job, remote, server } = context;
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

/** For a command that has an undo, or is one. */
async function executeAsChange(context: ApplyContext, request: CommandRequest, command: Command) {
  const { job, remote, change: entry } = context;
  const { undo, guard_s, cwd, env } = request;
  const guard = new Guard(remote.host, remote.access, request.command);
  if (undo !== undefined) {
    const redo = request.stdin === undefined ? request.command : undefined;
    entry.begin('command', { command: undo, redo, cwd, env });
  }
  let outcome: Outcome | 'detached';
  try {
    if (guard_s !== undefined && undo !== undefined) {
      const reverse = defineCommand({ ...command, script: undo, stdin: undefined }, remote.facts, newToken());
      await guard.arm(guard_s, `${reverse}gh_command`);
    }
    outcome = await execute(context, request, command);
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

export function commandKind(
  deps: DetachedDeps & { masker: Pick<Masker, 'summarise'> },
): OperationKind<'command'> {
  const undoing = new KeyedMutex();
  function run(context: ApplyContext, request: CommandRequest, command: Command) {
    const { undo, undoes } = request;
    if (undoes === undefined)
      return (undo === undefined ? execute : executeAsChange)(context, request, command);
    // Unlike a file, a command cannot see that another undo has come first.
    return undoing.run(undoes.id, context.job.signal, () => {
      const change = deps.changes.find(undoes.id);
      if (change && !mayBeInEffect(change)) throw notInEffect(change);
      return executeAsChange(context, request, command);
    });
  }
  return {
    describe({ params: { request }, effects }) {
      const { undo, undoes } = request;
      // Masked by itself, since some secrets are recognised only at the start of a line.
      const command = deps.masker.summarise(request.command);
      const undid =
        undoes && `Undid ${undoes.id}${undo === undefined ? `: ${undoes.title}` : ` with ${command}`}`;
      const done = undid ?? `Ran ${command}`;
      const change: Description['change'] =
        undo === undefined
          ? { done, undo: 'none', undoText: 'A command cannot be undone.' }
          : {
              done,
              undo: 'partial',
              undoText:
                'Undo runs the command shown. Gatehouse cannot tell whether that reverses everything.',
            };
      return {
        title: undoes ? `Undo change ${undoes.id}` : 'Run a command',
        sections: commandSections(request),
        change: effects.some(isChange) ? change : null,
      };
    },
    async apply({ params: { request, command, note } }, context) {
      const outcome = await run(context, request, command);
      if (outcome === 'detached') return { follow: () => followJob(deps, context.job) };
      noteFailure(deps.changes, context.job, outcome);
      if (note === undefined) return outcome;
      return {
        ...outcome,
        headers: { ...outcome.headers, note: [outcome.headers?.note, note].filter(Boolean).join(' ') },
      };
    },
  };
}
