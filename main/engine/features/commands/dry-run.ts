/** Tells the assistant what a command would do, and runs nothing. */
import { effectLines } from '../../../contract/effects.ts';
import { alwaysAsks, warningsOf, type Hazard } from '../../../contract/hazards.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { firstLines } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { OperationOf } from '../../core/plans/plan.ts';
import { describeCommand, type CommandDeps } from './operation.ts';
import { commandSections, type CommandRequest } from './prediction.ts';

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    dry_run: { request: CommandRequest; answer: Outcome };
  }
}

const SECTION_LINES = 100;
const ANSWER_CHARACTERS = 20_000;

/** With any other warning, the prediction could tell what the owner wants to be asked about, such as a secret. */
export const mayBeToldUnasked = (hazards: readonly Hazard[]) =>
  hazards.every(
    (one) => !alwaysAsks(one) || ['dangerous_command', 'critical_path', 'vital_folder'].includes(one.code),
  );

export function dryRunOf(deps: CommandDeps, operation: OperationOf<'command'>): OperationOf<'dry_run'> {
  const { request, foresight } = operation.params;
  const { change, findings } = describeCommand(deps, operation);
  const listed = (heading: string, lines: readonly string[]) =>
    lines.length > 0 ? [`${heading}:\n${lines.map((line) => `- ${line}`).join('\n')}`] : [];
  const unread = change && !foresight ? ['Gatehouse has not looked at the server for this command.'] : [];
  // What a trial on a copy has written is the command's output, which may hold anything that root can read.
  const isTrial = findings?.sources?.includes('rehearsal');
  const sections = findings?.recorded.filter(({ kind }) => !isTrial || kind !== 'diff') ?? [];
  const text = [
    change ? 'Nothing ran.' : 'Nothing ran. This command only looks.',
    ...listed(isTrial ? 'On a copy, it' : 'It', effectLines(operation.effects)),
    ...listed('Not known', [...unread, ...(findings?.unknown ?? [])]),
    ...listed('Warnings', warningsOf(operation.hazards)),
    ...sections.map(({ label, text }) => `${label}\n${firstLines(text, SECTION_LINES)}`),
  ].join('\n\n');
  const answer: Outcome = {
    status: 'done',
    headers: { dry_run: 'yes', undo: change?.undo },
    text: deps.masker.mask(text).slice(0, ANSWER_CHARACTERS).toWellFormed(),
    forOwner: 'The assistant asked what this would do. It did not run.',
  };
  const { serverId, accounts } = operation;
  return { kind: 'dry_run', serverId, params: { request, answer }, accounts, effects: [], hazards: [] };
}

export const dryRunKind: OperationKind<'dry_run'> = {
  describe: ({ params }) => ({
    title: 'Find out what a command would do',
    sections: commandSections(params.request),
    change: null,
  }),
  apply: ({ params }) => params.answer,
};
