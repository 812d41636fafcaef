import { isChange } from '../../../contract/effects.ts';
import type { Choices } from '../../../contract/jobs.ts';
import { messageOf } from '../../../contract/refusal.ts';
import type { Job, Outcome } from '../../core/jobs/job.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type {
  ApplyContext,
  Description,
  Detached,
  OperationKind,
} from '../../core/pipeline/operation-kind.ts';
import type { JobContext } from '../../core/pipeline/tool.ts';
import type { Judge } from '../../core/plans/judge.ts';
import type { OperationOf } from '../../core/plans/plan.ts';
import { defineCommand, type Command } from '../../core/processes/command-script.ts';
import { newToken, runCommand, runWithRetry } from '../../core/processes/command.ts';
import { Guard, reversalOf } from '../../core/processes/guard.ts';
import { notInEffect } from '../../core/undo/undo-kind.ts';
import { KeyedMutex } from '../../platform/async/keyed-mutex.ts';
import type { Host } from '../../platform/hosts/host.ts';
import { secretTest } from '../../platform/policy/index.ts';
import { mayBeInEffect, type Changes } from '../../platform/store/changes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import { accountOf } from '../../platform/store/servers.ts';
import { databaseAdvice, type DatabaseAdvice } from './database-advice.ts';
import { startDetached } from './detached.ts';
import { followJob, noteFailure, type DetachedDeps } from './following.ts';
import { foresee, type Foresight } from './foresight.ts';
import { runWithAgent } from './forwarded-agent.ts';
import { withHints } from './hints.ts';
import { actingAs } from './inspecting.ts';
import { KeptRun } from './kept-run.ts';
import { NO_KEEPING } from './observation.ts';
import { runPlain } from './plain.ts';
import { commandSections, predictCommand, type Ahead, type CommandRequest } from './prediction.ts';
import type { Secrecy } from './summary.ts';
import type { GivenUndo } from './undo-record.ts';

export interface CommandDeps {
  secrets: Secrets;
  masker: Masker;
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    /** `command` is what runs, with named secrets filled in. `note` is for the result. */
    command: {
      request: CommandRequest;
      command: Command;
      note?: string | undefined;
      /** The account of a `sudo` that was written in an inspection. */
      actsAs?: string | undefined;
      database?: DatabaseAdvice | undefined;
      foresight?: Foresight;
    };
  }
}

/** Once a command has `read` a secret file, any file that it writes may hold that content. */
export function secrecyOf({ masker }: CommandDeps, judge: Judge, read: readonly string[] = []): Secrecy {
  const test = secretTest(judge.patterns.secretPaths);
  const hasReadSecret = read.some((path) => test(path, {}));
  return { mask: (text) => masker.mask(text), isSecret: (path) => hasReadSecret || test(path, {}) };
}

/** From the command's text alone. */
export function commandOperation(
  judge: Judge,
  secrets: Secrets,
  request: CommandRequest,
  ahead?: Ahead,
): OperationOf<'command'> {
  const { command, ...prediction } = predictCommand(judge, secrets, request, ahead);
  const { note, actsAs } = ahead && 'script' in ahead ? ahead : {};
  const database = request.undoes ? undefined : databaseAdvice(judge, request);
  const params = { request, command, note, actsAs, database };
  return { kind: 'command', serverId: judge.server.id, params, ...prediction };
}

/** Adds what the server can tell of a command that changes something. */
export async function withForesight(
  deps: CommandDeps,
  context: JobContext & { choices?: Choices },
  operation: OperationOf<'command'>,
): Promise<OperationOf<'command'>> {
  const { params, hazards } = operation;
  if (!context.remote.facts.posix || !operation.effects.some(isChange)) return operation;
  const secrecyAfter = (read: string[]) => secrecyOf(deps, context.judge, read);
  const mayRepeat = (params.request.retry?.attempts ?? 1) > 1;
  const foresight = await foresee(context, params.command, operation, secrecyAfter, mayRepeat);
  const { effects } = foresight;
  return {
    ...operation,
    params: { ...params, foresight },
    effects,
    hazards: [...hazards, ...foresight.hazards],
    mayDrift: true,
  };
}

export const givenUndoOf = ({ undo, command, stdin, cwd, env }: CommandRequest): GivenUndo | undefined =>
  undo === undefined
    ? undefined
    : { command: undo, redo: stdin === undefined ? command : undefined, cwd, env };

async function execute(
  context: ApplyContext,
  request: CommandRequest,
  command: Command,
  actsAs?: string,
): Promise<Outcome | 'detached'> {
  const { job, remote, server, shells } = actingAs(context, actsAs);
  // The shell that has kept the files serves the command too, unless that takes shells of its own.
  if (request.detach || request.retry || request.forward_agent) shells.own.release();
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
  if (request.forward_agent) return runWithAgent(remote.host, command, running);
  const outcome = await (request.retry
    ? runWithRetry(remote.host, command, running, request.retry)
    : runCommand(remote.host, command, actsAs ? running : { ...running, shell: await shells.own.lend() }));
  if (outcome.status !== 'done') shells.own.release();
  return withHints(outcome, remote.host, { ...request, user: remote.access.user }, output);
}

/** For any command but an inspection. */
async function executeAsChange(
  deps: CommandDeps & DetachedDeps,
  context: ApplyContext,
  { request, command, foresight }: OperationOf<'command'>['params'],
): Promise<Outcome | Detached> {
  const { job, remote, server, judge, shells, change: entry } = context;
  const { undo, guard_s } = request;
  const given = givenUndoOf(request);
  const keeping = foresight?.keeping ?? NO_KEEPING;
  const run = new KeptRun(context, {
    keeping,
    given,
    secrecy: secrecyOf(deps, judge, foresight?.read),
    sections: commandSections(request),
  });
  const end = (outcome: Outcome, host?: Host) => {
    const succeeded = outcome.exitCode === 0;
    if (given) noteFailure(deps.changes, job, outcome);
    return run.end(outcome, { succeeded, reversed: succeeded && request.undoes !== undefined }, host);
  };
  const guard = new Guard(remote.host, remote.access, request.command);
  await run.begin();
  let outcome: Outcome | 'detached';
  try {
    if (guard_s !== undefined && undo !== undefined) {
      shells.own.release();
      const reverse = defineCommand({ ...command, script: undo, stdin: undefined }, remote.facts, newToken());
      await guard.arm(guard_s, `${reverse}gh_command`);
    }
    outcome = await execute(context, request, command);
  } catch (error) {
    await run.abandon();
    if (guard_s !== undefined && !(await guard.disarm())) {
      const note = `The command did not run, but the guard could not be called off and may run the undo command. ${messageOf(error)}`;
      return { status: 'outcome_unknown', headers: { note } };
    }
    throw error;
  }
  if (outcome === 'detached') {
    entry.settle('applied');
    return {
      async follow() {
        const ended = await followJob(deps, job);
        const borrowed = deps.hosts.borrow(server);
        return end(ended, borrowed.host).finally(() => borrowed.release());
      },
    };
  }
  if (guard_s === undefined) return end(outcome);

  const verdict = await guard.settle(job);
  if (verdict.kind === 'kept')
    return end({ ...outcome, headers: { ...outcome.headers, guard: verdict.header } });
  entry.settle(verdict.kind === 'reversed' ? 'put_back' : 'unknown');
  if (verdict.kind === 'unconfirmed')
    return {
      status: 'outcome_unknown',
      headers: { note: verdict.why.assistant },
      forOwner: verdict.why.owner,
    };
  throw reversalOf(verdict, 'The guard has run the undo command.');
}

export type OneUndoAtATime = <Result>(
  change: string,
  job: Job,
  work: () => Promise<Result>,
) => Promise<Result>;

/** Unlike a file, a command cannot see that another undo has come first. */
export function oneUndoAtATime(changes: Changes): OneUndoAtATime {
  const undoing = new KeyedMutex();
  return (id, job, work) =>
    undoing.run(id, job.signal, () => {
      const change = changes.find(id);
      if (change && !mayBeInEffect(change)) throw notInEffect(change);
      return work();
    });
}

function wayBackOf({ request, foresight }: OperationOf<'command'>['params']) {
  if (request.undo === undefined)
    return foresight ?? ({ undo: 'none', undoText: 'This command cannot be undone.' } as const);
  const rest = foresight?.keeping.copies ? ', and then puts back the listed files that it has left' : '';
  const undoText = `${request.undoes ? 'That runs the original command again' : 'Undo runs the command shown'}${rest}. Gatehouse cannot tell whether that reverses everything.`;
  return { undo: 'partial', undoText } as const;
}

export function describeCommand(
  { masker }: CommandDeps,
  { params, effects }: OperationOf<'command'>,
): Description {
  const { request, foresight } = params;
  const { undoes, words } = request;
  // Masked by itself, since some secrets are recognised only at the start of a line.
  const command = masker.summarise(request.command);
  const undid =
    undoes && `Undid ${undoes.id}${request.undo === undefined ? `: ${undoes.title}` : ` with ${command}`}`;
  const { undo, undoText } = wayBackOf(params);
  return {
    title: undoes ? `Undo change ${undoes.id}` : (words?.title ?? 'Run a command'),
    sections: [...commandSections(request), ...(params.database?.sections ?? [])],
    findings: foresight?.findings,
    change: effects.some(isChange)
      ? { done: undid ?? words?.done ?? `Ran ${command}`, undo, undoText }
      : null,
  };
}

export const commandKind = (
  deps: CommandDeps & DetachedDeps,
  oneAtATime: OneUndoAtATime,
): OperationKind<'command'> => ({
  describe: (operation) => describeCommand(deps, operation),
  async apply({ params, effects }, context) {
    const { request, command, actsAs } = params;
    const change = () => executeAsChange(deps, context, params);
    if (request.undoes) return oneAtATime(request.undoes.id, context.job, change);
    const outcome = await (effects.some(isChange) ? change() : execute(context, request, command, actsAs));
    if (outcome === 'detached') throw new Error('An inspection is never detached');
    const note = [params.note, params.database?.note].filter(Boolean).join(' ');
    if (note === '' || 'follow' in outcome) return outcome;
    const notes = [outcome.headers?.note, deps.masker.mask(note)];
    return { ...outcome, headers: { ...outcome.headers, note: notes.filter(Boolean).join(' ') } };
  },
});
