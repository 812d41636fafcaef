/** The tools for tasks, the history and recipes. */
import { z } from 'zod';
import { callFilter } from './history.ts';
import { recipeName, recipeOrder, recipeParameters, recipeSteps, recipeWords } from './recipes.ts';
import { taskStatus } from './tasks.ts';
import { filled, output, servers, task, text, wait_s } from './tool-arguments.ts';

const query = z.string().max(1000).optional();
const page = { limit: z.int().min(1).max(100).optional(), offset: z.int().min(0).optional() };

export const taskTools = {
  task_update: {
    title: 'Start or end a task',
    description:
      'Group work under a goal, which gives the owner a receipt and a roll-back. A goal alone starts a task, and your later calls join it (or the one in their task argument). status active resumes one. Without task, it is your current one.',
    effect: 'app_state',
    arguments: z.strictObject({
      task,
      goal: z.string().trim().min(1).max(500).optional(),
      status: taskStatus.optional(),
      notes: z.string().max(4000).optional(),
    }),
  },
  history_search: {
    title: 'Search the history',
    description:
      'Find earlier calls and tasks by words in commands, reasons and output, newest first. job_read gives an entry in full.',
    effect: 'reads',
    arguments: z.strictObject({
      query,
      server: z.string().optional(),
      task,
      status: z.enum([...new Set([...callFilter.options, ...taskStatus.options])]).optional(),
      ...page,
      reverse: z.boolean().optional(),
    }),
  },
  recipe_read: {
    title: 'List or read recipes',
    description: 'List or search recipes (saved scripts and steps, health checks too), or read one by name.',
    effect: 'reads',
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
      'Make or update a recipe from script, steps or from_task (a finished task). A step is a command, a path with content, or a path with old_text and new_text. Parameters are variables in commands ("$NAME") and {{NAME}} elsewhere. delete asks the owner.',
    effect: 'app_state',
    arguments: z.strictObject({
      name: recipeName,
      description: recipeWords.optional(),
      script: filled.optional(),
      steps: recipeSteps.optional(),
      from_task: task,
      parameters: recipeParameters.optional(),
      prerequisites: recipeWords.optional(),
      success_criteria: recipeWords.optional(),
      rename: recipeName.optional(),
      delete: z.boolean().optional(),
      task,
    }),
  },
  recipe_run: {
    title: 'Run a recipe',
    description: 'Run its steps in order under one approval. It stops at the first failure: see succeeded.',
    effect: 'changes_server',
    arguments: z.strictObject({
      name: z.string().max(200),
      server: servers,
      values: z.record(z.string(), z.union([text, z.number(), z.boolean()])).optional(),
      wait_s,
      output,
      task,
    }),
  },
} as const;
