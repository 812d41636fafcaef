import { writeFile } from 'node:fs/promises';
import { recipeContent, type RecipeSaved } from '../../../contract/recipes.ts';
import { ownerMessageOf } from '../../../contract/refusal.ts';
import { nameKey, OWNER } from '../../../contract/settings.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { leftOutNote, stepsOfTask, withoutPlaceholders, type FromTaskDeps } from './from-task.ts';
import { OwnerRuns, type OwnerRunDeps } from './owner-runs.ts';
import { readRecipeFile, recipeFileText } from './recipe-file.ts';
import { uniqueName, recipeView } from './recipes.ts';

export type RecipeRequestDeps = FromTaskDeps & OwnerRunDeps;

const BY_OWNER = { name: OWNER, isOwner: true };
/** The owner has not written these steps, and sees them on a card before they first change a server. */
const BY_OWNER_UNREVIEWED = { name: OWNER, isOwner: false };

function keepAsRecipe(deps: RecipeRequestDeps, source: OwnerParams<'keepAsRecipe'>): RecipeSaved {
  const { recipes, jobs } = deps;
  const taken = new Set(recipes.list().map(({ name }) => nameKey(name)));
  const add = (name: string, description: string, more: object) => {
    const content = recipeContent.parse({ description: withoutPlaceholders(description), ...more });
    return recipes.save(
      undefined,
      uniqueName(withoutPlaceholders(name), taken),
      content,
      BY_OWNER_UNREVIEWED,
    );
  };
  if ('task' in source) {
    const task = deps.taskReader.get(source.task);
    const { steps, leftOut } = stepsOfTask(task, deps, true);
    const saved = add(task.goal, task.goal, { prerequisites: leftOutNote(leftOut), steps });
    return { ...saved, notes: [...saved.notes, ...leftOut.map((words) => `Left out: ${words}`)] };
  }
  const job = jobs.find(source.job);
  if (!job?.step) throw new Error('That call cannot be kept as a recipe.');
  const { reason, summary } = job.record;
  return add(reason ?? summary, reason ?? '', { steps: [job.step] });
}

async function importFile(
  { recipes }: RecipeRequestDeps,
  file: string,
): Promise<{ names: string[]; notes: string[] }> {
  const imported = await readRecipeFile(file);
  if (imported.length === 0) throw new Error(`${file} holds no recipe.`);
  const known = new Map(recipes.list().map(({ name, content }) => [JSON.stringify(content), name]));
  const duplicateOf = ({ content }: (typeof imported)[number]) => known.get(JSON.stringify(content));
  const fresh = imported.filter((one) => duplicateOf(one) === undefined);
  const notes = imported.flatMap((one) =>
    duplicateOf(one) === undefined ? [] : `"${one.name}" is here already, as "${duplicateOf(one) ?? ''}".`,
  );
  try {
    const names = recipes.add(fresh, BY_OWNER_UNREVIEWED);
    const renamed = fresh.flatMap(({ name }, index) =>
      name === names[index] ? [] : `"${name}" was imported as "${names[index] ?? ''}".`,
    );
    return { names, notes: [...notes, ...renamed] };
  } catch (error) {
    throw new Error(`Nothing was imported. ${ownerMessageOf(error)}`, { cause: error });
  }
}

export function recipeRequests(deps: RecipeRequestDeps) {
  const { recipes } = deps;
  const runs = new OwnerRuns(deps);
  return {
    listRecipes({ query, sort, offset, limit }) {
      const found = recipes.list(query, sort);
      return { total: found.length, recipes: found.slice(offset, offset + limit).map(recipeView) };
    },
    readRecipe: ({ name, version }) => recipes.detail(name, version ?? undefined),
    saveRecipe: ({ editing, name, content }) =>
      recipes.save(editing ? recipes.asShown(editing) : undefined, name, content, BY_OWNER),
    deleteRecipe: ({ name }) => recipes.remove(recipes.get(name)),
    keepAsRecipe: (source) => keepAsRecipe(deps, source),
    previewRecipeRun: (request) => runs.preview(request),
    runRecipe: (request) => runs.run(request),
    async exportRecipes({ names, file }) {
      const chosen = names?.map((name) => recipes.get(name)) ?? recipes.own;
      if (chosen.length === 0) throw new Error('There is no recipe of your own to export.');
      await writeFile(file, recipeFileText(chosen), { mode: 0o600 });
      return { count: chosen.length };
    },
    importRecipes: ({ file }) => importFile(deps, file),
  } satisfies Partial<Handlers>;
}
