/** Reading and saving recipes. */
import { recipeContent, type RecipeContent } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { formatResult, oneLine, type ToolResult } from '../../../contract/result.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import { seesWhole, taskFor } from '../../core/access/task-access.ts';
import {
  ANY_SERVER,
  tool,
  type Answering,
  type ProposingCall,
  type Services,
} from '../../core/pipeline/tool.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import { leftOutWords, stepsOfTask, withoutLeftOut, withoutPlaceholders } from './from-task.ts';

const PAGE = 30;
const BODY_CHARACTERS = 36_000;

function listed({ name, content, uses, at }: Recipe): string {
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
function shown(name: string, args: Arguments<'recipe_read'>, { recipes, jobs }: Answering): ToolResult {
  const { recipe, content, versions } = recipes.detail(name, args.version);
  const json = JSON.stringify(
    content,
    (_, value: unknown) => (typeof value === 'string' ? jobs.mask(value) : value),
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

export const recipeRead = tool(tools.recipe_read, (args) => ({
  summary: args.name ?? args.query ?? '',
  target: ANY_SERVER,
  answer(answering) {
    if (args.name !== undefined) return shown(args.name, args, answering);
    const found = answering.recipes.list(args.query, args.sort);
    const end = (args.offset ?? 0) + (args.limit ?? PAGE);
    const page = found.slice(args.offset, end);
    const next = found.length > end ? `More follow: repeat the call with offset ${end}.` : undefined;
    const body = answering.jobs.mask(page.map(listed).join('\n')) || 'No recipe matches.';
    return formatResult({ status: 'done', total: found.length, next }, body);
  },
}));

type Saving = Arguments<'recipe_save'>;

function stepsFrom(args: Saving, answering: Answering): Partial<RecipeContent> & { leftOut?: string[] } {
  if (args.script !== undefined) return { steps: [{ command: args.script }] };
  if (args.from_task === undefined) return args.steps ? { steps: args.steps } : {};
  const task = taskFor(args.from_task, answering);
  if (!seesWhole(task, answering))
    throw new Refusal(
      'not_let_in',
      `${task.id} has worked on a server that you are not let into, or whose rules you have not accepted.`,
    );
  return { description: withoutPlaceholders(task.goal), ...stepsOfTask(task, answering, false) };
}

function save(args: Saving, answering: Answering): ToolResult {
  const { recipes, caller } = answering;
  const old = recipes.find(args.name);
  const { steps = old?.content.steps, description, leftOut = [] } = stepsFrom(args, answering);
  if (!steps) {
    if (args.rename !== undefined) recipes.get(args.name);
    throw new Refusal('invalid_arguments', 'A new recipe needs one of script, steps and from_task.');
  }
  const needs = args.prerequisites ?? old?.content.prerequisites ?? '';
  const content = recipeContent.parse({
    description: args.description ?? old?.content.description ?? description,
    prerequisites: [leftOutWords(leftOut), args.from_task === undefined ? needs : withoutLeftOut(needs)]
      .filter(Boolean)
      .join('\n\n')
      .slice(0, 4000),
    success_criteria: args.success_criteria ?? old?.content.success_criteria,
    parameters: args.parameters ?? old?.content.parameters,
    steps,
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
    ['Saved.', ...saved.notes, leftOutWords(leftOut), advice].filter(Boolean).join('\n'),
  );
}

function deletion(name: string, { recipes }: Services): Pick<ProposingCall, 'propose' | 'carryOut'> {
  let shown: Recipe | undefined;
  return {
    propose() {
      shown = recipes.get(name);
      recipes.requireOwn(shown);
      return { action: 'delete_recipe', name: shown.name, serverId: null, fields: {} };
    },
    carryOut() {
      const recipe = recipes.get(name);
      if (recipe.at !== shown?.at)
        throw new Refusal('conflict', 'The recipe was changed while the owner was asked, so it stays.');
      recipes.remove(recipe);
      return 'The owner has agreed, and the recipe is deleted.';
    },
  };
}

export const recipeSave = tool(tools.recipe_save, (args, services) => {
  const given = (...names: (keyof Saving)[]) => names.filter((name) => args[name] !== undefined).length;
  const sources = given('script', 'steps', 'from_task');
  if (sources > 1) throw new Refusal('invalid_arguments', 'Give only one of script, steps and from_task.');
  if (!args.delete)
    return { summary: args.name, target: ANY_SERVER, answer: (answering) => save(args, answering) };
  if (sources + given('description', 'parameters', 'prerequisites', 'success_criteria', 'rename') > 0)
    throw new Refusal('invalid_arguments', 'delete takes only a name.');
  return { summary: `delete ${args.name}`, target: ANY_SERVER, ...deletion(args.name, services) };
});
