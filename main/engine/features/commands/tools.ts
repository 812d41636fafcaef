import { isChange } from '../../../contract/effects.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { requireWithin, whereOf, type Action, type JobContext } from '../../core/pipeline/tool.ts';
import { refusesChanges } from '../../core/plans/decide.ts';
import type { RunAs } from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { planOf, type OperationOf } from '../../core/plans/plan.ts';
import { checkPattern } from '../../platform/output/index.ts';
import { databaseAdvice } from './database-advice.ts';
import { dryRunOf } from './dry-run.ts';
import { commandFootprint } from './footprint.ts';
import { maySwitchTo, prepareInspection } from './inspecting.ts';
import { commandOperation, withForesight, type CommandDeps } from './operation.ts';
import { isBare, type CommandRequest } from './prediction.ts';
import { onlySftp } from '../../platform/hosts/host.ts';

type Request = Arguments<'remote_exec'> & Pick<CommandRequest, 'words'>;

function validate(args: Request): void {
  const save = 'Put it in a file with remote_save.';
  requireWithin('command', args.command, limits.scriptBytes, save);
  requireWithin('undo', args.undo, limits.scriptBytes, save);
  requireWithin('stdin', args.stdin, limits.stdinBytes, save);
  requireWithin('env', JSON.stringify(args.env), limits.envBytes, 'Use stdin.');
  if (args.retry?.success_pattern !== undefined) checkPattern(args.retry.success_pattern);
  const faults = [
    args.guard_s !== undefined &&
      args.undo === undefined &&
      'guard_s needs undo, the command that the guard would run.',
    args.guard_s !== undefined && (args.detach ?? args.retry) && 'guard_s does not go with detach or retry.',
    args.detach && args.retry && 'retry does not go with detach. Write the loop in the script.',
    args.forward_agent &&
      [args.detach, args.retry, args.sudo, args.user].some(Boolean) &&
      'forward_agent does not go with sudo, user, detach or retry.',
    refersToSecret(`${args.command}\n${args.undo ?? ''}`) &&
      'A named secret is not expanded in a command. Put ${secret:NAME} in env or stdin, and use the variable.',
  ];
  const fault = faults.find((one) => typeof one === 'string');
  if (fault) throw new Refusal('invalid_arguments', fault);
}

const notInspection = (why: string, advice: string) =>
  new Refusal('not_inspection', withAdvice(`${why} Nothing ran.`, advice));

/** If the command is a recognised inspection, its files are looked at first and its time is limited. */
async function operationFor(
  { secrets, masker }: CommandDeps,
  context: JobContext,
  request: CommandRequest,
  onlyInspects: boolean,
) {
  const {
    judge,
    remote: { facts },
  } = context;
  if (facts.sftpOnly) throw onlySftp();
  if (onlyInspects && !facts.posix) {
    throw new Refusal(
      'not_inspection',
      'This server has no POSIX shell, so every command counts as a change. Use remote_exec.',
    );
  }
  if (!facts.posix || !isBare(request)) return commandOperation(judge, secrets, request);
  const { command, timeout_s = limits.inspectionSeconds } = request;
  // Where sudo gives no shell, the command may still work as it is written.
  const actsAs =
    onlyInspects || !/\b(sudo|doas|su)\b/.test(command)
      ? undefined
      : judge.inspection(command, request).actsAs;
  if (actsAs !== undefined && !(await maySwitchTo(context, actsAs)))
    return commandOperation(judge, secrets, request);
  const found = await prepareInspection({ ...context, masker }, request);
  if ('script' in found) return commandOperation(judge, secrets, { ...request, timeout_s }, found);
  const { why, advice, hazards } = found;
  if (!onlyInspects) return commandOperation(judge, secrets, request, hazards && { hazards });
  const instead = masker.mask(databaseAdvice(judge, request)?.note ?? advice);
  throw notInspection(why, `${instead} Otherwise use remote_exec, which asks the owner.`);
}

/** Spares the owner a card for what db_read can answer. A recipe's step still runs. */
function leadToDbRead(
  { masker }: CommandDeps,
  { job }: JobContext,
  { params, effects }: OperationOf<'command'>,
) {
  const { database, request } = params;
  const { byOwner, parent } = job.record;
  if (!database?.isOnlyRead || !effects.some(isChange) || byOwner || parent || request.retry) return;
  throw notInspection(
    'This read needs no approval through the database tool.',
    `${masker.mask(database.note)} If that account lacks the right, a command that names no added database goes to the owner.`,
  );
}

/** `user` implies sudo, and root is sudo's own default. */
export const runAsOf = ({ sudo, user }: RunAs) => ({
  sudo: user !== undefined || sudo === true,
  user: user === 'root' ? undefined : user,
});

export function commandAction(deps: CommandDeps, args: Request, onlyInspects = false): Action {
  validate(args);
  const runAs = runAsOf(args);
  return {
    kind: 'action',
    summary: args.command,
    reason: args.reason,
    ...whereOf(args.server, args.one_at_a_time),
    ...runAs,
    plain: true,
    plansAhead: true,
    waitSeconds: args.wait_s,
    connectSeconds: args.timeout_s,
    output: args.output,
    async plan(context) {
      const { command, cwd, env, stdin, undo, timeout_s, retry, guard_s } = args;
      const request = { ...args, ...runAs, cwd: cwd && context.judge.absolutePath(cwd) };
      const account = {
        sudo: args.user === 'root' ? true : args.sudo,
        ...(runAs.user && { user: runAs.user }),
      };
      const { judge, server, job } = context;
      const judged = await operationFor(deps, context, request, onlyInspects);
      if (args.dry_run) return planOf(await dryRunOf(deps, context, judged));
      leadToDbRead(deps, context, judged);
      const mayRun = job.record.byOwner || !refusesChanges(server.level);
      const operation = mayRun ? await withForesight(deps, context, judged) : judged;
      return planOf({
        ...operation,
        footprint: await commandFootprint(deps, context, operation),
        serviceSteps: judge.serviceSteps(command, request),
        recipeStep: {
          command,
          cwd,
          env,
          stdin,
          undo,
          timeout_s,
          retry,
          guard_s,
          ...account,
          ...(args.forward_agent && { forward_agent: true }),
        },
      });
    },
  };
}
