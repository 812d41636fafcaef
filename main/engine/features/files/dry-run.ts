/** Tells the assistant what a save would do, and changes nothing. */
import { warningsOf } from '../../../contract/hazards.ts';
import { oneLine } from '../../../contract/result.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { firstLines } from '../../core/pipeline/card.ts';
import { accountsOf } from '../../core/plans/judge.ts';
import type { Operation } from '../../core/plans/plan.ts';
import { describeAttributes } from './attributes.ts';
import type { FileContext } from './context.ts';
import { pathsOf, predictFileChange } from './operation.ts';
import type { PathStep } from './path-state.ts';
import { serverOnlyHazards } from './server-only.ts';
import type { ResolvedPath } from './server/locate.ts';
import { listSteps } from './step-lists.ts';

const LIST_LINES = 200;

export const isSecret = ({ judge }: FileContext, path: string) => judge.secretFiles([path]).length > 0;

interface Forecast {
  steps: PathStep[];
  /** Whether a secret is the same as a guess is not told without the owner. */
  notCompared: string[];
  leftOut?: string;
}

export async function dryRunOf(
  context: FileContext,
  args: Arguments<'remote_save'>,
  resolved: ResolvedPath,
  { steps, notCompared, leftOut = '' }: Forecast,
): Promise<Operation> {
  const { server, remote, masker, judge } = context;
  const { path } = resolved;
  const { sections, counts } = listSteps(path, steps);
  const attributes = await describeAttributes(context, args, resolved, steps);
  const general = predictFileChange(judge, pathsOf(resolved.asked, steps), {
    ...args,
    guardSeconds: args.guard_s,
  });
  const hazards = [...serverOnlyHazards(path, steps), ...attributes.hazards, ...general.hazards];
  const lists = [
    ...sections,
    { label: 'Not compared, because they hold secrets', text: notCompared.map(oneLine).join('\n') },
    { label: 'Warnings', text: warningsOf(hazards).join('\n') },
  ].flatMap(({ label, text }) => (text ? `${label}:\n${firstLines(text, LIST_LINES)}` : []));
  const isSame = steps.length === 0 && notCompared.length === 0;
  const text = [`Nothing was changed.${isSame ? ' The server has this content already.' : ''}`, ...lists];
  return {
    kind: 'compare_files',
    serverId: server.id,
    params: {
      path,
      result: {
        status: 'done',
        headers: {
          dry_run: 'yes',
          path,
          ...counts,
          not_compared: notCompared.length || undefined,
          owner: attributes.owners,
        },
        text: masker.mask(text.join('\n\n') + leftOut),
        forOwner: 'The assistant asked what this upload would do. Nothing was changed.',
      },
    },
    accounts: accountsOf(remote.access),
    effects: [],
    hazards: [],
  };
}
