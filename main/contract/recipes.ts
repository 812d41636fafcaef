/** Recipes: saved scripts and lists of steps. A script is a recipe of one step. */
import { z } from 'zod';
import { databaseName } from './databases.ts';
import type { ToolDeclarations } from './declarations.ts';
import { fileTools } from './files.ts';
import { limits } from './limits.ts';
import {
  filled,
  guardSeconds,
  octal,
  output,
  page,
  path,
  query,
  retrying,
  servers,
  task,
  text,
  timeoutSeconds,
  transfer,
  user,
  variables,
  wait_s,
} from './tool-arguments.ts';
import type { Card } from './views.ts';

export const recipeName = z
  .string()
  .trim()
  .min(1, 'Give the recipe a name.')
  .max(64, 'A name has at most 64 characters.')
  .refine((name) => !/[\p{Cc}\p{Cf}]/u.test(name), 'A name cannot hold invisible characters.');

/**
 * With `command`, a step is a remote_exec. With `path` and `content` it is a remote_save, and with `path`,
 * `old_text` and `new_text` a remote_edit. With `path` and `local_path` it uploads a folder or a file.
 * With `sql` it is a db_read or a db_write.
 */
export const recipeStep = z.strictObject({
  command: filled.optional(),
  cwd: path.optional(),
  env: variables.optional(),
  stdin: z.string().optional(),
  undo: filled.optional(),
  timeout_s: timeoutSeconds.optional(),
  retry: retrying.optional(),
  path: path.optional(),
  content: z.string().optional(),
  mode: octal.optional(),
  local_path: path.optional(),
  if_exists: z.enum(['merge', 'replace']).optional(),
  exclude: transfer.exclude.unwrap().optional(),
  gitignore: z.boolean().optional(),
  dir_mode: octal.optional(),
  owner: fileTools.remote_save.arguments.shape.owner.unwrap().optional(),
  old_text: z.string().min(1).optional(),
  new_text: z.string().optional(),
  replace_all: z.boolean().optional(),
  sql: filled.optional(),
  database: databaseName,
  check: filled.optional(),
  guard_s: guardSeconds.optional(),
  sudo: z.boolean().optional(),
  user,
});
export type RecipeStep = z.infer<typeof recipeStep>;

/** Commands get it as a variable. In paths, `cwd`, `env`, `stdin`, `sql` and file texts, `{{NAME}}` stands for it. */
const recipeParameter = z.strictObject({
  name: z.string().max(64),
  description: text.max(500).optional(),
  /** Without one, a value must be given. */
  default: text.max(4096).optional(),
});
export type RecipeParameter = z.infer<typeof recipeParameter>;

export const recipeWords = text.max(4000, 'A description has at most 4,000 characters.');
export const recipeSteps = z
  .array(recipeStep)
  .min(1, 'A recipe needs a step.')
  .max(limits.recipeSteps, `A recipe has at most ${limits.recipeSteps} steps.`);
export const recipeParameters = z.array(recipeParameter).max(50, 'A recipe has at most 50 parameters.');

export const recipeContent = z.object({
  description: recipeWords.default(''),
  prerequisites: recipeWords.default(''),
  success_criteria: recipeWords.default(''),
  parameters: recipeParameters.default([]),
  steps: recipeSteps,
  /** On several servers, it goes in order and stops at the first that fails. */
  one_at_a_time: z.boolean().optional(),
});
export type RecipeContent = z.infer<typeof recipeContent>;

export const recipeOrder = z.enum(['name', 'uses', 'date']);
export type RecipeOrder = z.infer<typeof recipeOrder>;

export interface RecipeView {
  name: string;
  description: string;
  stepCount: number;
  version: number;
  uses: number;
  /** Null for one that ships with Gatehouse. Those cannot be changed, only copied. */
  updatedAt: number | null;
}

export interface RecipeDetail {
  recipe: RecipeView;
  content: RecipeContent;
  /** Newest first. */
  versions: { version: number; at: number; by: string }[];
  /** What looks like a slip, such as a variable that is no parameter. */
  doubts: string[];
}

/** `notes` say what was left out, that another recipe has the same content, and what looks like a slip. */
export interface RecipeSaved {
  name: string;
  version: number;
  notes: string[];
}

const ofRecipe = z.object({ name: z.string() });
const run = ofRecipe.extend({
  version: z.int(),
  serverIds: z.array(z.string()).min(1),
  values: z.record(z.string(), text),
  /** Left out, the recipe decides. */
  oneAtATime: z.boolean().optional(),
});

export const recipeRequests = {
  listRecipes: z.object({
    query: z.string().max(1000),
    sort: recipeOrder,
    offset: z.int().min(0),
    limit: z.int().min(1).max(200),
  }),
  /** A null version is the latest. */
  readRecipe: ofRecipe.extend({ version: z.int().nullable() }),
  /** `editing` is null for a new recipe. It is refused if the recipe has another version by now. */
  saveRecipe: z.object({
    editing: ofRecipe.extend({ version: z.int() }).nullable(),
    name: recipeName,
    content: recipeContent,
  }),
  deleteRecipe: ofRecipe,
  /** Keeps a command, or the work of a finished task, under a name made from its reason or goal. */
  keepAsRecipe: z.union([z.object({ job: z.string() }), z.object({ task: z.string() })]),
  /** Every step with these values, and its warnings. It changes no server. */
  previewRecipeRun: run,
  /**
   * Runs that version, with no switch and no further approval. Answers when it has ended on every server. One that
   * uploads needs the preview of the same request first.
   */
  runRecipe: run,
  /** Null names are all of the owner's own. */
  exportRecipes: z.object({ names: z.array(z.string()).nullable(), file: z.string().min(1) }),
  /** An exported file, or a shell script. Nothing is replaced: a name that is taken gets a number. */
  importRecipes: z.object({ file: z.string().min(1) }),
};

export interface RecipeRun {
  serverName: string;
  /** Its note has the report: steps done, their times and their output. Null where its turn never came. */
  job: string | null;
  ok: boolean;
  message: string;
}

export interface RecipeAnswers {
  previewRecipeRun: Card;
  listRecipes: { total: number; recipes: RecipeView[] };
  readRecipe: RecipeDetail;
  saveRecipe: RecipeSaved;
  keepAsRecipe: RecipeSaved;
  runRecipe: RecipeRun[];
  exportRecipes: { count: number };
  importRecipes: { names: string[]; notes: string[] };
}

export const recipeTools = {
  recipe_read: {
    title: 'List or read recipes',
    description: 'List or search recipes (saved scripts and steps, health checks too), or read one by name.',
    effect: 'reads',
    role: 'report',
    verb: 'Read recipes',
    arguments: z.strictObject({
      name: z.string().max(200).optional(),
      version: z.int().min(1).optional(),
      query,
      sort: recipeOrder.optional(),
      ...page,
    }),
  },
  recipe_save: {
    title: 'Save a recipe',
    description:
      'Make or update a recipe from script, steps or from_task (a finished task). A step is a command, sql, or a path with content, local_path (an upload) or old_text and new_text. Parameters are variables in commands ("$NAME") and {{NAME}} elsewhere. delete asks the owner.',
    effect: 'app_state',
    role: 'proposal',
    verb: 'Store recipe',
    arguments: z.strictObject({
      name: recipeName,
      description: recipeWords.optional(),
      script: filled.optional(),
      steps: recipeSteps.optional(),
      from_task: task,
      parameters: recipeParameters.optional(),
      prerequisites: recipeWords.optional(),
      success_criteria: recipeWords.optional(),
      one_at_a_time: z.boolean().optional(),
      rename: recipeName.optional(),
      delete: z.boolean().optional(),
      task,
    }),
  },
  recipe_run: {
    title: 'Run a recipe',
    description: 'Run its steps in order under one approval. It stops at the first failure: see succeeded.',
    effect: 'changes_server',
    role: 'job',
    verb: 'Run recipe',
    arguments: z.strictObject({
      name: z.string().max(200),
      server: servers,
      one_at_a_time: z.boolean().optional(),
      values: z.record(z.string(), z.union([text, z.number(), z.boolean()])).optional(),
      wait_s,
      output,
      task,
    }),
  },
} as const satisfies ToolDeclarations;
