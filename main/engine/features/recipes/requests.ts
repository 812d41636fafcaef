import { writeFile } from 'node:fs/promises';
import { explanationOf } from '../../../contract/call-words.ts';
import { recipeContent, type RecipeRun, type RecipeSaved } from '../../../contract/recipes.ts';
import { ownerMessageOf } from '../../../contract/refusal.ts';
import { nameKey } from '../../../contract/settings.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import type { Job } from '../../core/jobs/job.ts';
import { leftOutWords, stepsOfTask, withoutPlaceholders } from './from-task.ts';
import { readRecipeFile, recipeFileText } from './recipe-file.ts';
import { freeName, recipeView } from './recipes.ts';
import { valuesFor } from './template.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { describeRecipe } from './plan.ts';
import { OWNER, runAsOwner } from '../../core/window/reports.ts';
import type { Handlers, Parts } from '../../core/window/handlers.ts';
import { requireTask } from '../tasks/requests.ts';

const BY_OWNER = { name: OWNER, isOwner: true };
/** The owner has not written these steps, and sees them on a card before they first change a server. */
const BY_OWNER_UNREAD = { name: OWNER, isOwner: false };

function asShown({ recipes }: Parts, shown: { name: string; version: number }): Recipe {
  const recipe = recipes.get(shown.name);
  if (recipe.version === shown.version) return recipe;
  throw new Error(
    `"${recipe.name}" has been changed since you opened it, and is at version ${recipe.version} now.`,
  );
}

function keep(parts: Parts, source: OwnerParams<'keepAsRecipe'>): RecipeSaved {
  const { recipes, jobs } = parts;
  const taken = new Set(recipes.list().map(({ name }) => nameKey(name)));
  const add = (name: string, description: string, more: object) => {
    const content = recipeContent.parse({ description: withoutPlaceholders(description), ...more });
    return recipes.save(undefined, freeName(withoutPlaceholders(name), taken), content, BY_OWNER_UNREAD);
  };
  if ('task' in source) {
    const task = requireTask(parts, source.task);
    const { steps, leftOut } = stepsOfTask(task, parts, true);
    const saved = add(task.goal, task.goal, { prerequisites: leftOutWords(leftOut), steps });
    return { ...saved, notes: [...saved.notes, ...leftOut.map((words) => `Left out: ${words}`)] };
  }
  const job = jobs.find(source.job);
  if (!job?.step) throw new Error('That call cannot be kept as a recipe.');
  const { reason, summary } = job.record;
  return add(reason ?? summary, reason ?? '', { steps: [job.step] });
}

async function preview(parts: Parts, request: OwnerParams<'previewRecipeRun'>) {
  const recipe = asShown(parts, request);
  const values = valuesFor(recipe.content, request.values);
  const [first, ...rest] = await Promise.all(
    request.serverIds.map((id) =>
      describeRecipe(recipe, values, { ...parts, server: parts.servers.get(id) }),
    ),
  );
  if (!first) throw new Error('Choose a server.');
  const warnings = [...new Set([first, ...rest].flatMap(({ card }) => card.warnings))];
  return { ...first, card: { ...first.card, warnings } };
}

const runOf = ({ id, record, view }: Job): RecipeRun => ({
  serverName: record.serverName ?? '',
  job: id,
  ok: record.headers.succeeded === 'yes',
  message: explanationOf(view) ?? '',
});

/** A run that changes something is a task, so that it has a receipt and can be rolled back. */
async function run(parts: Parts, request: OwnerParams<'runRecipe'>): Promise<RecipeRun[]> {
  const { name, values } = request;
  const { changes } = await preview(parts, request);
  // It may have been edited meanwhile. From here to the start of the runs, nothing is awaited.
  asShown(parts, request);
  const task = changes ? parts.tasks.start(`Run the recipe "${name}"`, OWNER) : undefined;
  // In a file or in output, a value has lost the name that marks it as a secret.
  for (const [parameter, value] of Object.entries(values)) {
    const line = `${parameter}=${value}`;
    if (!refersToSecret(value) && parts.jobs.mask(line) !== line) parts.secrets.conceal(value, parameter);
  }
  const serverIds = [...new Set(request.serverIds)];
  const runs = (
    await Promise.all(serverIds.map((id) => runAsOwner(parts, id, 'recipe_run', { name, values, task })))
  ).map(runOf);
  if (task) parts.tasks.update(task, OWNER, { status: runs.every(({ ok }) => ok) ? 'success' : 'failed' });
  return runs;
}

async function bringIn({ recipes }: Parts, file: string): Promise<{ names: string[]; notes: string[] }> {
  const brought = await readRecipeFile(file);
  if (brought.length === 0) throw new Error(`${file} holds no recipe.`);
  const known = new Map(recipes.list().map(({ name, content }) => [JSON.stringify(content), name]));
  const twinOf = ({ content }: (typeof brought)[number]) => known.get(JSON.stringify(content));
  const fresh = brought.filter((one) => twinOf(one) === undefined);
  const notes = brought.flatMap((one) =>
    twinOf(one) === undefined ? [] : `"${one.name}" is here already, as "${twinOf(one) ?? ''}".`,
  );
  try {
    const names = recipes.add(fresh, BY_OWNER_UNREAD);
    const renamed = fresh.flatMap(({ name }, index) =>
      name === names[index] ? [] : `"${name}" was imported as "${names[index] ?? ''}".`,
    );
    return { names, notes: [...notes, ...renamed] };
  } catch (error) {
    throw new Error(`Nothing was imported. ${ownerMessageOf(error)}`, { cause: error });
  }
}

export function recipeRequests(parts: Parts) {
  const { recipes } = parts;
  return {
    listRecipes({ query, sort, offset, limit }) {
      const found = recipes.list(query, sort);
      return { total: found.length, recipes: found.slice(offset, offset + limit).map(recipeView) };
    },
    readRecipe: ({ name, version }) => recipes.detail(name, version ?? undefined),
    saveRecipe: ({ editing, name, content }) =>
      recipes.save(editing ? asShown(parts, editing) : undefined, name, content, BY_OWNER),
    deleteRecipe: ({ name }) => recipes.remove(recipes.get(name)),
    keepAsRecipe: (source) => keep(parts, source),
    previewRecipeRun: async (request) => (await preview(parts, request)).card,
    runRecipe: (request) => run(parts, request),
    async exportRecipes({ names, file }) {
      const chosen = names?.map((name) => recipes.get(name)) ?? recipes.own;
      if (chosen.length === 0) throw new Error('There is no recipe of your own to export.');
      await writeFile(file, recipeFileText(chosen), { mode: 0o600 });
      return { count: chosen.length };
    },
    importRecipes: ({ file }) => bringIn(parts, file),
  } satisfies Partial<Handlers>;
}
