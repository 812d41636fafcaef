/** What a command will do, as far as its text tells. */
import { hinted } from '../../../contract/effects.ts';
import { hazard, hazardsIn, keyOfHazard, type Hazard } from '../../../contract/hazards.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Section } from '../../../contract/views.ts';
import { section } from '../../core/pipeline/card.ts';
import { predictGuard } from '../../core/plans/guard-prediction.ts';
import { accountsOf, refusePlaceholder, type Judge } from '../../core/plans/judge.ts';
import { expandSecrets } from '../../core/plans/named-secrets.ts';
import type { Prediction } from '../../core/plans/plan.ts';
import { variableLines } from '../../core/plans/recipe-step.ts';
import type { Command } from '../../core/processes/command-script.ts';
import { noPosixShell } from '../../platform/hosts/host.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import { agentHazard } from './forwarded-agent.ts';
import type { Ready } from './inspecting.ts';

/** With `cwd` made absolute. `undoes` is the change that this command reverses. */
export type CommandRequest = Omit<Arguments<'remote_exec'>, 'server'> & {
  undoes?: Pick<Change, 'id' | 'title'>;
  /** For a command that Gatehouse wrote: its card's title, and its line in the list of changes. */
  words?: { title: string; done: string };
};

/** A variable or input can make any program do anything, and the rest leave something on the server. */
export const isBare = ({ env, stdin, detach, undo, undoes, forward_agent }: CommandRequest): boolean =>
  Object.keys(env ?? {}).length === 0 && !stdin && !detach && undo === undefined && !undoes && !forward_agent;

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

const variableText = (env: CommandRequest['env']) => variableLines(Object.entries(env ?? {})).join('\n');

export const commandSections = (request: CommandRequest): Section[] => [
  ...section('Command', 'command', request.command),
  ...section('In the folder', 'text', request.cwd),
  ...section('Variables', 'command', variableText(request.env)),
  ...section('Input', 'command', request.stdin),
  ...section('How it runs', 'text', manner(request)),
  ...section(request.undoes ? 'The original command' : 'Undo command', 'command', request.undo),
];

/** What was found out on the server about a recognised inspection. */
export type Ahead = Ready | { hazards: Hazard[] };

export function predictCommand(
  judge: Judge,
  secrets: Secrets,
  request: CommandRequest,
  ahead?: Ahead,
): Prediction & { command: Command } {
  const posix = judge.facts?.posix ?? true;
  const { cwd, stdin, undo, env, sudo = false, user } = request;
  const needsShell = [cwd, env, request.retry, request.guard_s, request.detach, sudo, request.forward_agent];
  if (!posix && (judge.facts?.sftpOnly || needsShell.some(Boolean))) throw noPosixShell(judge.facts);
  const context = { cwd, env, sudo, user };
  const judged =
    ahead && 'judged' in ahead
      ? ahead.judged
      : judge.command(request.command, { ...context, stdin, lookAhead: ahead !== undefined });
  const undoJudged = undo === undefined ? undefined : judge.command(undo, context);
  // Input may reach a shell in ways that the command's text does not show, as through a file.
  const fed =
    stdin && /\b(ba|da|z|a|k)?sh\b/.test(request.command) ? judge.command(stdin, context) : undefined;
  const found = { script: undefined, hazards: [], actsAs: undefined, ...ahead };
  const inspection = ahead ? found.script : isBare(request) && posix ? judged.rebuilt : undefined;
  if (inspection === undefined) {
    for (const [what, text] of Object.entries({
      command: request.command,
      stdin,
      env: variableText(env),
      undo,
    }))
      refusePlaceholder(what, text);
  }

  const used = new Set<string>();
  const expand = (text: string) => expandSecrets(text, judge.server, secrets, used);
  const command: Command = {
    script: inspection ?? request.command,
    cwd,
    env: Object.fromEntries(Object.entries(env ?? {}).map(([name, value]) => [name, expand(value)])),
    stdin: stdin === undefined ? undefined : expand(stdin),
    sudo: sudo || found.actsAs !== undefined,
  };
  const known = new Set(judged.hazards.map(keyOfHazard));
  const guard = predictGuard(judged.mayLockOut, request.guard_s);
  return {
    command,
    accounts: [...accountsOf(context), ...[judged, undoJudged, fed].flatMap((one) => one?.accounts ?? [])],
    effects: [...(inspection === undefined ? hinted('unknown', judged.effects) : []), ...guard.effects],
    hazards: [
      ...judged.hazards,
      ...found.hazards.filter((one) => !known.has(keyOfHazard(one))),
      ...hazardsIn('Its input', fed?.hazards.filter((one) => !known.has(keyOfHazard(one))) ?? []),
      ...hazardsIn('Its undo command', undoJudged?.hazards ?? []),
      ...[...used].map((name) => hazard('named_secret', name, `The command is given your secret ${name}.`)),
      ...guard.hazards,
      ...(request.forward_agent ? [agentHazard(judge.server)] : []),
    ],
    paths: cwd ? [cwd] : [],
  };
}
