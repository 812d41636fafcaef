/** Reading and saving recipes. */
import { recipeContent, type RecipeContent } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { formatResult, oneLine, type ToolResult } from '../../../contract/result.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import { ANY_SERVER } from '../../core/access/caller.ts';
import { seesWhole, taskFor } from '../../core/access/task-access.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type { Proposals } from '../../core/pipeline/proposals.ts';
import type { Query, QueryContext } from '../../core/pipeline/tool.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import {
  leftOutNote,
  stepsOfTask,
  withoutLeftOutNote,
  withoutPlaceholders,
  type FromTaskDeps,
} from './from-task.ts';
import type { Recipes } from './recipes.ts';

export interface RecipeToolDeps extends FromTaskDeps {
  recipes: Recipes;
  masker: Masker;
  proposals: Proposals;
}

type Context = QueryContext & RecipeToolDeps;

const PAGE = 30;
const BODY_CHARACTERS = 36_000;

function summaryLine({ name, content, uses, at }: Recipe): string {
  const parameters = content.parameters.map((parameter) => parameter.name).join(', ');
  const facts = [
    counted(content.steps.length, 'step'),
    parameters && `takes ${parameters.slice(0, 100)}`,
    counted(uses, 'run'),
    at === null ? 'built in, read-only' : new Date(at).toISOString().slice(0, 10),
  ];
  return oneLine(`${name} (${facts.filter(Boolean).join('; ')}) ${content.description.slice(0, 160)}`.trim());
}

/** As JSON in the shape that recipe_save takes. A long one comes in pieces, by `offset`. */
function readOne(
  name: string,
  args: Arguments<'recipe_read'>,
  { recipes, masker }: RecipeToolDeps,
): ToolResult {
  const { recipe, content, versions } = recipes.detail(name, args.version);
  const json = JSON.stringify(
    content,
    (_, value: unknown) => (typeof value === 'string' ? masker.mask(value) : value),
    1,
  );
  const [start, end] = [args.offset ?? 0, (args.offset ?? 0) + BODY_CHARACTERS];
  const headers = {
    status: 'done',
    recipe: recipe.name,
    version: recipe.version,
    versions: versions.length || undefined,
    uses: recipe.uses,
    next: json.length > end ? `It goes on: repeat the call with offset ${end}.` : undefined,
  };
  return formatResult(headers, json.slice(start, end));
}

export const recipeRead = (deps: RecipeToolDeps, args: Arguments<'recipe_read'>): Query => ({
  kind: 'query',
  summary: args.name ?? args.query ?? '',
  target: ANY_SERVER,
  answer() {
    if (args.name !== undefined) return readOne(args.name, args, deps);
    const found = deps.recipes.list(args.query, args.sort);
    const end = (args.offset ?? 0) + (args.limit ?? PAGE);
    const page = found.slice(args.offset, end);
    const next = found.length > end ? `More follow: repeat the call with offset ${end}.` : undefined;
    const body = deps.masker.mask(page.map(summaryLine).join('\n')) || 'No recipe matches.';
    return formatResult({ status: 'done', total: found.length, next }, body);
  },
});

type SaveArguments = Arguments<'recipe_save'>;

function stepsFrom(args: SaveArguments, context: Context): Partial<RecipeContent> & { leftOut?: string[] } {
  if (args.script !== undefined) return { steps: [{ command: args.script }] };
  if (args.from_task === undefined) return args.steps ? { steps: args.steps } : {};
  const task = taskFor(args.from_task, context.tasks, context);
  if (!seesWhole(task, context.access))
    throw new Refusal(
      'not_let_in',
      `${task.id} has worked on a server that you are not let into, or whose rules you have not accepted.`,
    );
  return { description: withoutPlaceholders(task.goal), ...stepsOfTask(task, context, false) };
}

function save(args: SaveArguments, context: Context): ToolResult {
  const { recipes, caller } = context;
  const old = recipes.find(args.name);
  const { steps = old?.content.steps, description, leftOut = [] } = stepsFrom(args, context);
  if (!steps) {
    if (args.rename !== undefined) recipes.get(args.name);
    throw new Refusal('invalid_arguments', 'A new recipe needs one of script, steps and from_task.');
  }
  const needs = args.prerequisites ?? old?.content.prerequisites ?? '';
  const content = recipeContent.parse({
    description: args.description ?? old?.content.description ?? description,
    prerequisites: [leftOutNote(leftOut), args.from_task === undefined ? needs : withoutLeftOutNote(needs)]
      .filter(Boolean)
      .join('\n\n')
      .slice(0, 4000),
    success_criteria: args.success_criteria ?? old?.content.success_criteria,
    parameters: args.parameters ?? old?.content.parameters,
    steps,
    one_at_a_time: (args.one_at_a_time ?? old?.content.one_at_a_time) || undefined,
  });
  const saved = recipes.save(old, args.rename ?? old?.name ?? args.name, content, {
    name: caller.name,
    isOwner: false,
  });
  const headers = {
    status: 'done',
    recipe: saved.name,
    version: saved.version,
    steps: steps.length,
    left_out: leftOut.length || undefined,
  };
  const advice =
    args.from_task === undefined
      ? ''
      : 'Check its steps with recipe_read: they still name the paths of that server.';
  return formatResult(
    headers,
    ['Saved.', ...saved.notes, leftOutNote(leftOut), advice].filter(Boolean).join('\n'),
  );
}

function proposeDeletion({ recipes, proposals }: RecipeToolDeps, name: string, context: QueryContext) {
  const proposed = recipes.get(name);
  recipes.requireOwn(proposed);
  return proposals.propose(
    context,
    { action: 'delete_recipe', name: proposed.name, serverId: null, fields: {} },
    () => {
      const recipe = recipes.get(name);
      if (recipe.at !== proposed.at)
        throw new Refusal('conflict', 'The recipe was changed while the owner was asked, so it stays.');
      recipes.remove(recipe);
      return 'The owner has agreed, and the recipe is deleted.';
    },
  );
}

export function recipeSave(deps: RecipeToolDeps, args: SaveArguments): Query {
  const given = (...names: (keyof SaveArguments)[]) =>
    names.filter((name) => args[name] !== undefined).length;
  const sources = given('script', 'steps', 'from_task');
  if (sources > 1) throw new Refusal('invalid_arguments', 'Give only one of script, steps and from_task.');
  const query = { kind: 'query', target: ANY_SERVER } as const;
  if (!args.delete)
    return { ...query, summary: args.name, answer: (context) => save(args, { ...deps, ...context }) };
  if (
    sources +
      given('description', 'parameters', 'prerequisites', 'success_criteria', 'one_at_a_time', 'rename') >
    0
  )
    throw new Refusal('invalid_arguments', 'delete takes only a name.');
  return {
    ...query,
    summary: `delete ${args.name}`,
    answer: (context) => proposeDeletion(deps, args.name, context),
  };
}
