/** `task_plan`: one card for a goal, its steps and its bounds. */
import { hazard } from '../../../contract/hazards.ts';
import { tableInWords, type Bounds, type PlanCard } from '../../../contract/plans.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import type { Allowances } from '../../core/access/allowances.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Action } from '../../core/pipeline/tool.ts';
import { planOf } from '../../core/plans/plan.ts';
import { isProtectedBound, isProtectedService, isWide } from '../../core/plans/protected.ts';
import { narrowed, resolveBounds, type ResolvePath } from './bounds.ts';

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    task_plan: Omit<PlanCard, 'stillAsks'> & { wasNarrowed: boolean };
  }
}

export interface PlanToolDeps {
  allowances: Allowances;
  masker: Masker;
  resolvePath: ResolvePath;
}

const stillAsksIn = ({ paths, services }: Bounds) => [
  ...paths.filter(isProtectedBound),
  ...services.filter(isProtectedService),
];

function boundLines(bounds: Bounds): string {
  const { paths, services, packages, tables, rows, minutes } = bounds;
  const line = (label: string, items: string[], end = '') =>
    items.length > 0 ? `${label}: ${items.join(', ')}${end}` : [];
  return [
    line('Folders and files', paths),
    line('Services', services),
    line('Each change still needs a yes in', stillAsksIn(bounds)),
    line('Packages', packages, ' (each change still needs a yes)'),
    line('Tables', tables.map(tableInWords), ` (${counted(rows, 'row')} in all)`),
    `Time: ${counted(minutes, 'minute')}`,
  ]
    .flat()
    .join('\n');
}

const tooWide = (path: string) =>
  hazard(
    'plan',
    path,
    `${path === '/' ? 'The folder / is the whole server' : `${path} holds far more than one job needs`}. You can untick it, or deny the plan and ask for a narrower one.`,
  );

export function taskPlan({ masker, resolvePath }: PlanToolDeps, args: Arguments<'task_plan'>): Action {
  // Resolved once, so that narrowing cannot bring in a folder that the owner has not seen.
  let asked: ReturnType<typeof resolveBounds> | undefined;
  return {
    kind: 'action',
    overSftp: true,
    summary: args.goal,
    target: { name: args.server },
    alwaysChanges: true,
    async plan(context) {
      const { bounds: whole, namedAs } = await (asked ??= resolveBounds(args, context, resolvePath));
      const bounds = narrowed(whole, context.choices.bounds ?? whole);
      const [goal = '', ...steps] = [args.goal, ...args.steps].map((text) => masker.maskForCard(text));
      return planOf({
        kind: 'task_plan',
        serverId: context.server.id,
        params: { goal, steps, bounds, namedAs, wasNarrowed: boundLines(bounds) !== boundLines(whole) },
        accounts: [],
        effects: [],
        hazards: [hazard('plan', ''), ...bounds.paths.filter(isWide).map(tooWide)],
      });
    },
  };
}

export const planKind = ({ allowances, masker }: PlanToolDeps): OperationKind<'task_plan'> => ({
  describe: ({ params: { goal, steps, bounds, namedAs } }) => ({
    title: `Plan: ${goal}`,
    plan: { goal, steps, bounds, namedAs, stillAsks: stillAsksIn(bounds) },
    sections: [
      ...section("The steps, in the assistant's words", 'text', steps.join('\n')),
      ...section('The bounds', 'text', boundLines(bounds)),
    ],
    change: null,
  }),
  apply({ params: { goal, bounds, wasNarrowed } }, { job, caller, server }) {
    const task = allowances.enterTask(job, caller, server, goal);
    allowances.give(task, caller, server, { kind: 'plan', goal: masker.mask(goal), bounds });
    return {
      status: 'done',
      text: [
        `The owner approved the plan${wasNarrowed ? ', with narrower bounds than you asked for' : ''}.`,
        masker.mask(boundLines(bounds)),
        'Changes inside these now run without a card, and anything else asks. Keep looks in remote_inspect, and leave out undo. When you are done, end the task with task_update.',
      ].join('\n'),
    };
  },
});
