/** A recipe while it is edited. A step keeps its original beside the edits, so what is not touched stays exact. */
import { z } from 'zod';
import {
  recipeRequests,
  recipeStep,
  type RecipeDetail,
  type RecipeStep,
} from '../../../main/contract/recipes.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import {
  fieldsOf,
  isRetryField,
  kindOf,
  stepKind,
  valueOf,
  type StepField,
  type StepKind,
} from './step-fields.ts';

const variableDraft = z.object({ key: z.string(), name: z.string(), value: z.string() });

const stepDraft = z.object({
  key: z.string(),
  kind: stepKind,
  original: recipeStep,
  typed: z.record(z.string(), z.string()),
  ticked: recipeStep.pick({ sudo: true, replace_all: true, if_exists: true, gitignore: true }),
  variables: z.array(variableDraft),
});
export type StepDraft = z.infer<typeof stepDraft>;

const parameterDraft = z.object({
  key: z.string(),
  name: z.string(),
  description: z.string().optional(),
  default: z.string().optional(),
});
export type ParameterDraft = z.infer<typeof parameterDraft>;

export const recipeDraft = z.object({
  editing: recipeRequests.saveRecipe.shape.editing,
  name: z.string(),
  description: z.string(),
  prerequisites: z.string(),
  success_criteria: z.string(),
  one_at_a_time: z.boolean().optional(),
  parameters: z.array(parameterDraft),
  steps: z.array(stepDraft),
});
export type Draft = z.infer<typeof recipeDraft>;

/** By the field's path, such as `steps.0.command`. */
export type Errors = Record<string, string>;

export const newKey = () => Math.random().toString(36).slice(2);

export function newStep(kind: StepKind, original: RecipeStep = {}): StepDraft {
  const variables = Object.entries(original.env ?? {}).map(([name, value]) => ({
    key: newKey(),
    name,
    value,
  }));
  return { key: newKey(), kind, original, typed: {}, ticked: {}, variables };
}

export function draftOf(detail: RecipeDetail | null, asCopy = false): Draft {
  if (!detail) {
    const words = { name: '', description: '', prerequisites: '', success_criteria: '' };
    return { ...words, editing: null, parameters: [], steps: [newStep('command')] };
  }
  const { name, version } = detail.recipe;
  const { parameters, steps, ...words } = detail.content;
  return {
    ...words,
    editing: asCopy ? null : { name, version },
    name: asCopy ? `${name} copy` : name,
    parameters: parameters.map((parameter) => ({ ...parameter, key: newKey() })),
    steps: steps.map((step) => newStep(kindOf(step), step)),
  };
}

export const textOf = ({ typed, original }: StepDraft, field: StepField) =>
  typed[field] ?? String(valueOf(original, field) ?? '');

const isNumber = (field: StepField) => ['timeout_s', 'guard_s', 'attempts', 'backoff_s'].includes(field);
const isShellText = (field: StepField) => ['command', 'undo', 'check'].includes(field);

function parsed(
  { original, kind }: StepDraft,
  field: StepField,
  text: string,
): string | string[] | number | undefined {
  if (field === 'exclude') {
    const globs = text.split('\n').flatMap((line) => line.trim() || []);
    return globs.length > 0 ? globs : undefined;
  }
  if (isNumber(field)) return text.trim() === '' ? undefined : Number(text);
  if (text === '') return fieldsOf[kind].main.includes(field) ? '' : undefined;
  // A text area hands every line end back as LF, which would change all the lines of a file from Windows.
  const before = String(valueOf(original, field) ?? '');
  const hadOnlyCrlf = before.includes('\r\n') && !/(?<!\r)\n/.test(before);
  return hadOnlyCrlf && !isShellText(field) ? text.replace(/\r?\n/g, '\r\n') : text;
}

const withoutUndefined = (fields: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

function stepOf(draft: StepDraft): Record<string, unknown> {
  const { kind, original, typed, ticked, variables } = draft;
  const { main, more } = fieldsOf[kind];
  const step: Record<string, unknown> = { ...original, ...ticked };
  const retry: Record<string, unknown> = { ...original.retry };
  for (const field of [...main, ...more]) {
    if (field in typed || (main.includes(field) && valueOf(original, field) === undefined))
      (isRetryField(field) ? retry : step)[field] = parsed(draft, field, textOf(draft, field));
  }
  step.retry = Object.keys(withoutUndefined(retry)).length > 0 ? withoutUndefined(retry) : undefined;
  if (variables.length > 0) step.env = Object.fromEntries(variables.map(({ name, value }) => [name, value]));
  else if (Object.keys(original.env ?? {}).length > 0) step.env = undefined;
  return withoutUndefined(step);
}

function issueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type')
    return issue.expected === 'int' ? 'Enter a whole number.' : 'Enter a number.';
  if (issue.code === 'too_big')
    return `At most ${issue.maximum.toLocaleString('en')}${issue.origin === 'string' ? ' characters' : ''}.`;
  if (issue.code !== 'too_small') return undefined;
  if (issue.origin === 'string') return 'This cannot be empty.';
  return `${issue.inclusive ? 'At least' : 'More than'} ${String(issue.minimum)}.`;
}

function nameErrors(path: string, named: { name: string }[]): [string, string][] {
  return named.flatMap(({ name }, index): [string, string][] => {
    const at = `${path}.${index}.name`;
    if (!/^[A-Za-z_]\w*$/.test(name)) return [[at, 'Use letters, digits and _, such as SITE_NAME.']];
    return named.findIndex((other) => other.name === name) < index
      ? [[at, 'This name is there already.']]
      : [];
  });
}

export function checkDraft(draft: Draft): { request: OwnerParams<'saveRecipe'> | null; errors: Errors } {
  const { editing, name, parameters, steps, ...words } = draft;
  const content = {
    ...words,
    parameters: parameters.map((one) => withoutUndefined({ ...one, key: undefined })),
    steps: steps.map(stepOf),
  };
  const { data, error } = recipeRequests.saveRecipe.safeParse(
    { editing, name, content },
    { error: issueMessage },
  );
  const errors = [
    ...(error?.issues ?? []).map(({ path, message }): [string, string] => [
      path.join('.').replace(/^content\.|retry\.|(?<=exclude)\.\d+/g, ''),
      message,
    ]),
    ...nameErrors('parameters', parameters),
    ...steps.flatMap(({ variables }, index) => nameErrors(`steps.${index}.variables`, variables)),
  ];
  return { request: data && errors.length === 0 ? data : null, errors: Object.fromEntries(errors) };
}
