import { writeFile } from 'node:fs/promises';
import { explanationOf } from '../../../contract/call-words.ts';
import { recipeContent, type RecipeRun, type RecipeSaved } from '../../../contract/recipes.ts';
import { ownerMessageOf } from '../../../contract/refusal.ts';
import { nameKey, OWNER } from '../../../contract/settings.ts';
import type { Card } from '../../../contract/views.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import type { Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { cardForSeveral } from '../../core/pipeline/card.ts';
import type { Pipeline } from '../../core/pipeline/pipeline.ts';
import { needsConsent } from '../../core/plans/decide.ts';
import type { JudgeOn } from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { scopeOf } from '../../core/plans/plan.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import type { Servers } from '../../platform/store/servers.ts';
import { leftOutNote, stepsOfTask, withoutPlaceholders, type FromTaskDeps } from './from-task.ts';
import { planRecipe, type StepKinds } from './plan.ts';
import { readRecipeFile, recipeFileText } from './recipe-file.ts';
import { uniqueName, recipeView, type Recipes } from './recipes.ts';
import { valuesFor } from './template.ts';

export interface RecipeRequestDeps extends FromTaskDeps {
  recipes: Recipes;
  stepKinds: StepKinds;
  servers: Servers;
  secrets: Secrets;
  jobs: Jobs;
  judgeOn: JudgeOn;
  pipeline: Pipeline;
}

const NO_SERVER = 'Choose a server.';
const BY_OWNER = { name: OWNER, isOwner: true };
/** The owner has not written these steps, and sees them on a card before they first change a server. */
const BY_OWNER_UNREVIEWED = { name: OWNER, isOwner: false };

function requireShownVersion(
  { recipes }: RecipeRequestDeps,
  shown: { name: string; version: number },
): Recipe {
  const recipe = recipes.get(shown.name);
  if (recipe.version === shown.version) return recipe;
  throw new Error(
    `"${recipe.name}" has been changed since you opened it, and is at version ${recipe.version} now.`,
  );
}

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

/** A server that cannot be reached does not hold back the others, and the card says that it was not looked at. */
async function preview(deps: RecipeRequestDeps, request: OwnerParams<'previewRecipeRun'>): Promise<Card> {
  const { name, values, serverIds } = request;
  valuesFor(requireShownVersion(deps, request).content, values);
  const answers = await Promise.allSettled(
    serverIds.map(async (id) => ({
      server: deps.servers.get(id),
      card: await deps.pipeline.previewForOwner(id, 'recipe_run', { name, values }),
    })),
  );
  const planned = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
  const [first] = planned;
  if (!first) throw answers.find((answer) => answer.status === 'rejected')?.reason ?? new Error(NO_SERVER);
  return serverIds.length > 1 ? cardForSeveral(first.card, planned, serverIds.length, false) : first.card;
}

async function changesServer(deps: RecipeRequestDeps, request: OwnerParams<'runRecipe'>): Promise<boolean> {
  const recipe = requireShownVersion(deps, request);
  const [id] = request.serverIds;
  if (id === undefined) throw new Error(NO_SERVER);
  const judge = deps.judgeOn(deps.servers.get(id));
  const values = valuesFor(recipe.content, request.values);
  return needsConsent(scopeOf(await planRecipe(recipe, values, judge, deps.stepKinds)));
}

const runOf = ({ id, record, view }: Job): RecipeRun => ({
  serverName: record.serverName ?? '',
  job: id,
  ok: record.headers.succeeded === 'yes',
  message: explanationOf(view) ?? '',
});

/** A run that changes something is a task, so that it has a receipt and can be rolled back. */
async function run(deps: RecipeRequestDeps, request: OwnerParams<'runRecipe'>): Promise<RecipeRun[]> {
  const { name, values } = request;
  const changes = await changesServer(deps, request);
  // It may have been edited meanwhile. From here to the start of the runs, nothing is awaited.
  requireShownVersion(deps, request);
  const task = changes ? deps.tasks.start(`Run the recipe "${name}"`, OWNER) : undefined;
  // In a file or in output, a value has lost the name that marks it as a secret.
  for (const [parameter, value] of Object.entries(values)) {
    const line = `${parameter}=${value}`;
    if (!refersToSecret(value) && deps.jobs.mask(line) !== line) deps.secrets.addMasked(value, parameter);
  }
  const serverIds = [...new Set(request.serverIds)];
  const runs = (
    await Promise.all(
      serverIds.map((id) => deps.pipeline.runForOwner(id, 'recipe_run', { name, values, task })),
    )
  ).map(runOf);
  if (task) deps.tasks.update(task, OWNER, { status: runs.every(({ ok }) => ok) ? 'success' : 'failed' });
  return runs;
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
  return {
    listRecipes({ query, sort, offset, limit }) {
      const found = recipes.list(query, sort);
      return { total: found.length, recipes: found.slice(offset, offset + limit).map(recipeView) };
    },
    readRecipe: ({ name, version }) => recipes.detail(name, version ?? undefined),
    saveRecipe: ({ editing, name, content }) =>
      recipes.save(editing ? requireShownVersion(deps, editing) : undefined, name, content, BY_OWNER),
    deleteRecipe: ({ name }) => recipes.remove(recipes.get(name)),
    keepAsRecipe: (source) => keepAsRecipe(deps, source),
    previewRecipeRun: (request) => preview(deps, request),
    runRecipe: (request) => run(deps, request),
    async exportRecipes({ names, file }) {
      const chosen = names?.map((name) => recipes.get(name)) ?? recipes.own;
      if (chosen.length === 0) throw new Error('There is no recipe of your own to export.');
      await writeFile(file, recipeFileText(chosen), { mode: 0o600 });
      return { count: chosen.length };
    },
    importRecipes: ({ file }) => importFile(deps, file),
  } satisfies Partial<Handlers>;
}
