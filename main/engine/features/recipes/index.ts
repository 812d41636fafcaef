/** Saved steps that run under one approval. */
import type { Feature } from '../../core/feature.ts';
import type { RecipeStore } from '../../platform/store/recipes.ts';
import { recipeStepKind } from './plan.ts';
import { Recipes } from './recipes.ts';
import { recipeRequests, type RecipeRequestDeps } from './requests.ts';
import { recipeRun } from './run-tool.ts';
import { recipeRead, recipeSave, type RecipeToolDeps } from './tools.ts';

type RecipeDeps = Omit<RecipeToolDeps & RecipeRequestDeps, 'recipes'> & {
  store: RecipeStore;
  changed: () => void;
};

export function recipesFeature({ store, changed, ...given }: RecipeDeps) {
  const recipes = new Recipes(store, (text) => given.masker.mask(text), changed);
  const deps = { ...given, recipes };
  return {
    tools: {
      recipe_read: (args) => recipeRead(deps, args),
      recipe_save: (args) => recipeSave(deps, args),
      recipe_run: (args) => recipeRun(deps, args),
    },
    requests: recipeRequests(deps),
    operations: { recipe_step: recipeStepKind(deps.stepKinds) },
    api: { prompts: (isAnyLetIn: boolean) => recipes.prompts(isAnyLetIn) },
  } satisfies Feature;
}
