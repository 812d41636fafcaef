/** How a parameter's value reaches a step. It never becomes part of shell text. */
import type { RecipeContent, RecipeStep } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';

const SLOT = /\{\{ ?([A-Za-z_][A-Za-z0-9_]*) ?\}\}/g;

export const SHELL_FIELDS = ['command', 'undo', 'check'] as const;
export const FILE_FIELDS = ['path', 'local_path', 'content', 'old_text', 'new_text'] as const;

export type Values = ReadonlyMap<string, string>;

export const slotsIn = (text: string) => [...text.matchAll(SLOT)].map(([, name = '']) => name);

/** One pass, so that a value is never read as a template. Braces around any other word stay, as other tools use them. */
export const fill = (text: string, values: Values) =>
  text.replace(SLOT, (slot, name: string) => values.get(name) ?? slot);

export function fillStep(step: RecipeStep, values: Values): RecipeStep {
  const filled = { ...step };
  for (const field of [...FILE_FIELDS, 'cwd', 'stdin', 'database'] as const) {
    const text = step[field];
    if (text !== undefined) filled[field] = fill(text, values);
  }
  if (step.exclude) filled.exclude = step.exclude.map((glob) => fill(glob, values));
  if (step.env)
    filled.env = Object.fromEntries(
      Object.entries(step.env).map(([name, text]) => [name, fill(text, values)]),
    );
  return filled;
}

export function valuesFor(
  { parameters }: RecipeContent,
  given: Record<string, string | number | boolean> = {},
): Values {
  const names = parameters.map(({ name }) => name);
  const unknownName = Object.keys(given).find((name) => !names.includes(name));
  if (unknownName !== undefined) {
    throw new Refusal(
      'invalid_arguments',
      `The recipe has no parameter "${unknownName.slice(0, 64)}". It has: ${names.join(', ') || 'none'}.`,
    );
  }
  const values = new Map<string, string>();
  for (const parameter of parameters) {
    const value = Object.hasOwn(given, parameter.name) ? given[parameter.name] : parameter.default;
    if (value !== undefined) values.set(parameter.name, String(value));
  }
  const missing = names.filter((name) => !values.has(name));
  if (missing.length > 0)
    throw new Refusal('invalid_arguments', `The recipe needs a value for ${missing.join(', ')}.`);
  return values;
}
