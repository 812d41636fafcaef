import { limits } from '../../../contract/limits.ts';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import { isTag } from '../../../contract/settings.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { absolutePath } from '../../platform/hosts/host.ts';
import { checkPattern } from '../../platform/output/index.ts';
import { isBare, type CommandRequest } from './prediction.ts';
import { planCommand } from './operation.ts';
import { judge } from '../../core/plans/judge.ts';
import { lookAhead } from './look-ahead.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { requireWithin, tool, type Plan, type PlannedCall, type Planning } from '../../core/pipeline/tool.ts';

type Request = Arguments<'remote_exec'>;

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
    refersToSecret(`${args.command}\n${args.undo ?? ''}`) &&
      'A named secret is not expanded in a command. Put ${secret:NAME} in env or stdin, and use the variable.',
  ];
  const fault = faults.find((one) => typeof one === 'string');
  if (fault) throw new Refusal('invalid_arguments', fault);
}

export function whereOf(server: Request['server']): Pick<PlannedCall, 'target' | 'several'> {
  const single = typeof server === 'string' && !isTag(server) ? server : undefined;
  return { target: { name: single }, several: single === server ? undefined : [server ?? []].flat() };
}

const notInspection = (why: string) =>
  new Refusal(
    'not_inspection',
    withAdvice(`${why} Nothing ran.`, 'Simplify the command, or use remote_exec, which asks the owner.'),
  );

/** Plans a command. If it is a recognised inspection, its files are looked at first and its time is limited. */
async function plan(planning: Planning, request: CommandRequest, onlyInspects: boolean): Promise<Plan> {
  const { facts, access } = planning.remote;
  if (onlyInspects && !facts.posix) {
    throw new Refusal(
      'not_inspection',
      'This server has no POSIX shell, so every command counts as a change. Use remote_exec.',
    );
  }
  if (!facts.posix || !isBare(request)) return planCommand(planning, request);
  const { command, cwd, user } = request;
  const { inspection, why } = judge(planning, command, { cwd, user, sudo: access.sudo, lookAhead: true });
  if (!inspection) {
    if (onlyInspects) throw notInspection(why);
    return planCommand(planning, request);
  }
  const ahead = await lookAhead(planning, inspection, cwd);
  if ('warnings' in ahead) {
    if (onlyInspects) throw notInspection(ahead.warnings.join(' '));
    return planCommand(planning, { ...request, ahead });
  }
  const timeout_s = request.timeout_s ?? limits.inspectionSeconds;
  const planned = planCommand(planning, { ...request, ahead, timeout_s });
  return {
    ...planned,
    async run() {
      const outcome = await planned.run();
      if (outcome === 'detached' || ahead.note === undefined) return outcome;
      const note = [outcome.headers?.note, ahead.note].filter(Boolean).join(' ');
      return { ...outcome, headers: { ...outcome.headers, note } };
    },
  };
}

export function commandCall(args: Request, onlyInspects = false): PlannedCall {
  validate(args);
  const user = args.user === 'root' ? undefined : args.user;
  return {
    summary: args.command,
    reason: args.reason,
    ...whereOf(args.server),
    oneAtATime: args.one_at_a_time,
    plain: true,
    sudo: args.user !== undefined || args.sudo === true,
    user,
    waitSeconds: args.wait_s,
    connectSeconds: args.timeout_s,
    output: args.output,
    async prepare(planning) {
      const request = { ...args, user, cwd: args.cwd && absolutePath(args.cwd, planning.remote.facts) };
      const { command, cwd, env, stdin, undo, timeout_s, retry, guard_s } = args;
      const sudo = args.user === 'root' ? true : args.sudo;
      return {
        ...(await plan(planning, request, onlyInspects)),
        step: { command, cwd, env, stdin, undo, timeout_s, retry, guard_s, sudo, ...(user && { user }) },
      };
    },
  };
}

export const remoteExec = tool(tools.remote_exec, (args) => commandCall(args));

export const remoteInspect = tool(tools.remote_inspect, (args) => commandCall(args, true));
