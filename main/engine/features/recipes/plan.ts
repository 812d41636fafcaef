/** A recipe with its values filled in, as a plan with an operation for each step. */
import { setImmediate } from 'node:timers/promises';
import { isChange } from '../../../contract/effects.ts';
import { hazard, hazardsIn } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import { recipeStep, type RecipeStep } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Section } from '../../../contract/views.ts';
import { counted } from '../../../contract/words.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import { requireWithin } from '../../core/pipeline/tool.ts';
import { refusePlaceholder, type Judge } from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import type { Operation, Plan } from '../../core/plans/plan.ts';
import type { RecipeStepKind } from '../../core/plans/recipe-step.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import { FILE_FIELDS, fillStep, slotsIn, type Values } from './template.ts';

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    recipe_step: { step: RecipeStep; variables: Record<string, string>; sections: Section[] };
  }
}

export type StepKinds = Record<'command' | 'file' | 'upload' | 'sql', RecipeStepKind>;

function kindFor({ command, sql, local_path }: RecipeStep, kinds: StepKinds): RecipeStepKind {
  if (command !== undefined) return kinds.command;
  if (sql !== undefined) return kinds.sql;
  return local_path === undefined ? kinds.file : kinds.upload;
}

export const recipeStepKind = (kinds: StepKinds): OperationKind<'recipe_step'> => ({
  sections: ({ params }) => params.sections,
  resolve: ({ params: { step, variables } }, judge) => kindFor(step, kinds).action(step, variables, judge),
});

function filledIn(written: RecipeStep, values: Values): RecipeStep {
  const secret = FILE_FIELDS.flatMap((field) => slotsIn(written[field] ?? '')).find((name) =>
    refersToSecret(values.get(name) ?? ''),
  );
  if (secret)
    throw new Refusal(
      'invalid_arguments',
      `${secret} goes into a file step, where a named secret is not expanded.`,
    );
  const parsed = recipeStep.safeParse(fillStep(written, values));
  const [issue] = parsed.error?.issues ?? [];
  if (!parsed.data)
    throw new Refusal(
      'invalid_arguments',
      `With these values, ${issue?.path.join('.') ?? ''} is not usable: ${issue?.message ?? ''}.`,
    );
  return parsed.data;
}

function stepLabel(index: number, accounts: readonly string[], { user }: Server): string {
  const others = new Set(accounts.filter((name) => name !== 'root' && name !== user));
  const names = [...(accounts.includes('root') ? ['root'] : []), ...others].join(' and ');
  return `Step ${index + 1}${names && `, as ${names}`}`;
}

export async function planRecipe(
  { name, version, content, reviewed }: Recipe,
  values: Values,
  judge: Judge,
  kinds: StepKinds,
): Promise<Plan> {
  const valueLines = [...values].map(([key, value]) => `${key}=${value}`).join('\n');
  requireWithin('values', valueLines, limits.envBytes, 'Use shorter ones.');
  refusePlaceholder('values', valueLines);
  let size = 0;
  const variables = Object.fromEntries(values);
  const operations: Operation[] = [];
  for (const [index, written] of content.steps.entries()) {
    const slots = slotsIn(JSON.stringify(written));
    size += slots.reduce((sum, slot) => sum + (values.get(slot)?.length ?? 0), 0);
    if (size > limits.contentBytes)
      throw new Refusal(
        'limit_exceeded',
        `With these values, the recipe grows by more than ${limits.contentBytes} characters.`,
      );
    const step = filledIn(written, values);
    const { sections, undoable, hazards, ...prediction } = kindFor(step, kinds).predict(
      step,
      variables,
      judge,
    );
    // What a call would refuse is refused before the owner is asked.
    kindFor(step, kinds).action(step, variables, judge);
    const label = stepLabel(index, prediction.accounts, judge.server);
    operations.push({
      ...prediction,
      undo: prediction.effects.some(isChange) ? (undoable ? 'full' : 'none') : undefined,
      kind: 'recipe_step',
      serverId: judge.server.id,
      params: {
        step,
        variables,
        sections: sections.map((part) => ({ ...part, step: label, label: `${label}: ${part.label}` })),
      },
      hazards: content.steps.length > 1 ? hazardsIn(`Step ${index + 1}`, hazards) : hazards,
    });
    // Judging a long recipe takes seconds, in which the switch must still work.
    await setImmediate();
  }
  const changes = operations.some(({ effects }) => effects.some(isChange));
  return {
    operations,
    sequence: {
      title: `Run the recipe "${name}" (version ${version}, ${counted(operations.length, 'step')})`,
      reason: content.description || null,
      before: [
        ...section('Needs beforehand', 'text', content.prerequisites),
        ...section('Values', 'command', valueLines),
      ],
      after: [],
      effects: [],
      // The client's own prompt shows only the recipe's name.
      hazards: changes && !reviewed ? [hazard('unreviewed_recipe', name)] : [],
      stepReason: `A step of the recipe "${name}"`,
    },
  };
}
