/** A call as a step of a recipe. Recipes are stored as plain text, so a step holds no secret. */
import { limits } from '../../../contract/limits.ts';
import type { RecipeStep } from '../../../contract/recipes.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import type { StepAction } from '../pipeline/tool.ts';
import type { Judge } from './judge.ts';
import type { Operation, Preview } from './plan.ts';

export type Mask = (text: string) => string;

export const variableLines = (variables: [string, string | undefined][]) =>
  variables.map(([name, value]) => `${name}=${value ?? ''}`);

export const textsOfStep = (step: RecipeStep) => [
  ...Object.values(step)
    .flat()
    .filter((value) => typeof value === 'string'),
  ...variableLines(Object.entries(step.env ?? {})),
];

export const holdsSecret = (texts: string[], mask: Mask) =>
  texts.some((text) => holdsPlaceholder(text) || mask(text) !== text);

/** Whether a call can be stored as a step: it holds no secret, and fits. */
export function mayBeKept(step: RecipeStep, mask: Mask): boolean {
  const texts = textsOfStep(step);
  return texts.reduce((sum, text) => sum + text.length, 0) <= limits.recipeBytes && !holdsSecret(texts, mask);
}

/** How a feature does one kind of step. `variables` are the recipe's values. */
export interface RecipeStepKind {
  /** It touches no server. */
  predict(
    step: RecipeStep,
    variables: Record<string, string>,
    judge: Judge,
  ): Preview & Pick<Operation, 'mustPlanAhead'> & { undoable: boolean };
  /** Throws what the same call by itself would be refused for. */
  action(step: RecipeStep, variables: Record<string, string>, judge: Judge): StepAction;
}
