/** A recipe with its values filled in, as the owner is shown it and as it then runs. */
import { setImmediate } from 'node:timers/promises';
import { limits } from '../../../contract/limits.ts';
import { recipeStep, type RecipeStep } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Card } from '../../../contract/views.ts';
import { counted } from '../../../contract/words.ts';
import { requireWithin, section, type Plan } from '../../core/pipeline/tool.ts';
import {
  attributeWarnings,
  judge,
  refusePlaceholder,
  runsAs,
  sudoWarnings,
  type Judging,
} from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { absolutePath } from '../../platform/hosts/host.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import { describeCommand, VARIABLES } from '../commands/prediction.ts';
import { fileCautions } from '../files/operation.ts';
import { kindOf } from './faults.ts';
import { FILE_FIELDS, fillStep, slotsIn, type Values } from './template.ts';

export interface ReadyStep {
  step: RecipeStep;
  /** For the check of a file step. */
  variables: Record<string, string>;
}

type Described = Pick<Plan, 'changes' | 'mustAsk' | 'card'>;

const onServer = (path: string, { facts }: Judging) => (facts ? absolutePath(path, facts) : path);

function ready(written: RecipeStep, values: Values, judging: Judging): ReadyStep {
  const secret = FILE_FIELDS.flatMap((field) => slotsIn(written[field] ?? '')).find((name) =>
    refersToSecret(values.get(name) ?? ''),
  );
  if (secret)
    throw new Refusal(
      'invalid_arguments',
      `${secret} goes into a file step, where a named secret is not expanded.`,
    );
  const parsed = recipeStep.safeParse(fillStep(written, values));
  const [issue] = parsed.error?.issues ?? [];
  if (!parsed.data)
    throw new Refusal(
      'invalid_arguments',
      `With these values, ${issue?.path.join('.') ?? ''} is not usable: ${issue?.message ?? ''}.`,
    );
  const step = parsed.data;
  const variables = Object.fromEntries(values);
  if (step.command === undefined) return { step, variables };
  const cwd = step.cwd && onServer(step.cwd, judging);
  // An inspection reads no variable, and would count as a change if it were given one.
  const needsNone =
    values.size === 0 ||
    (!step.env &&
      !step.undo &&
      ![...values.keys()].some((name) => step.command?.includes(name)) &&
      judge(judging, step.command, cwd).verdict === 'inspect');
  return { step: { ...step, cwd, env: needsNone ? step.env : { ...variables, ...step.env } }, variables };
}

function describeFileStep({ step, variables }: ReadyStep, judging: Judging): Described {
  const path = onServer(step.path ?? '', judging);
  const saves = kindOf(step) === 'save';
  refusePlaceholder('A file step', [step.content, step.old_text, step.new_text].join('\n'));
  const cautions = fileCautions(judging, [path], {
    check: step.check,
    checkEnv: variables,
    guardSeconds: step.guard_s,
    sudo: step.sudo,
  });
  const { sudo, mode, check } = step;
  const checked = check === undefined ? undefined : judge(judging, check, { sudo, env: variables });
  const asked = [...sudoWarnings(judging, { sudo }), ...attributeWarnings(judging, { path, mode, sudo })];
  const whole = (label: string, text: string | undefined) =>
    section(text ? label : `${label} (empty)`, 'command', text === '' ? ' ' : text);
  const card: Card = {
    title: saves ? 'Write a file' : 'Edit a file',
    ...runsAs(judging, { sudo }, checked?.accounts),
    reason: null,
    sections: [
      ...section(saves ? 'Write the file' : 'Edit the file', 'command', path),
      ...section('Mode', 'text', step.mode),
      ...whole('Content', step.content),
      ...whole(step.replace_all ? 'Replace every' : 'Replace', step.old_text),
      ...whole('With', step.new_text),
      ...cautions.sections,
    ],
    effects: [`${saves ? 'creates or replaces' : 'changes'} ${path}`, ...cautions.effects],
    warnings: [...new Set([...asked, ...cautions.warnings])],
    undo: { possible: true, text: '' },
  };
  return { changes: true, mustAsk: cautions.mustAsk || asked.length > 0, card };
}

const accountsOf = ({ sudo, otherUsers = [] }: Card) => [...(sudo ? ['root'] : []), ...otherUsers];

function stepLabel(card: Card, index: number): string {
  const accounts = accountsOf(card).join(' and ');
  return `Step ${index + 1}${accounts && `, as ${accounts}`}`;
}

function undoWords(parts: Described[]): Card['undo'] {
  const changing = parts.flatMap(({ changes, card }, index) => (changes ? { number: index + 1, card } : []));
  if (changing.length === 0) return null;
  const lasting = changing.filter(({ card }) => !card.undo?.possible).map(({ number }) => number);
  return lasting.length === 0
    ? { possible: true, text: `Each step can be undone for ${limits.backupDays} days.` }
    : {
        possible: false,
        text: `Step${lasting.length > 1 ? 's' : ''} ${lasting.join(', ')} cannot be undone.`,
      };
}

export async function describeRecipe(
  { name, version, content }: Recipe,
  values: Values,
  judging: Judging,
): Promise<Described & { steps: ReadyStep[] }> {
  const valueLines = [...values].map(([key, value]) => `${key}=${value}`).join('\n');
  requireWithin('values', valueLines, limits.envBytes, 'Use shorter ones.');
  refusePlaceholder('values', valueLines);
  let size = 0;
  const steps: ReadyStep[] = [];
  const parts: Described[] = [];
  for (const written of content.steps) {
    const slots = slotsIn(JSON.stringify(written));
    size += slots.reduce((sum, slot) => sum + (values.get(slot)?.length ?? 0), 0);
    if (size > limits.contentBytes)
      throw new Refusal(
        'limit_exceeded',
        `With these values, the recipe grows by more than ${limits.contentBytes} characters.`,
      );
    const one = ready(written, values, judging);
    const { command, sudo = false } = one.step;
    steps.push(one);
    parts.push(
      command === undefined
        ? describeFileStep(one, judging)
        : describeCommand(judging, { ...one.step, command }, sudo),
    );
    // Judging a long recipe takes seconds, in which the switch must still work.
    await setImmediate();
  }
  const numbered = (pick: (card: Card) => string[]) =>
    parts.flatMap(({ card }, index) =>
      pick(card).map((words) => (parts.length > 1 ? `Step ${index + 1}: ${words}` : words)),
    );
  const card: Card = {
    title: `Run the recipe "${name}" (version ${version}, ${counted(steps.length, 'step')})`,
    ...runsAs(
      judging,
      {},
      parts.flatMap((part) => accountsOf(part.card)),
    ),
    reason: content.description || null,
    sections: [
      ...section('Needs beforehand', 'text', content.prerequisites),
      ...section('Values', 'command', valueLines),
      ...parts.flatMap(({ card }, index) =>
        card.sections
          .filter(({ label, text }) => label !== VARIABLES || text !== valueLines)
          .map((part) => ({
            ...part,
            label: `${stepLabel(card, index)}: ${part.label}`,
          })),
      ),
    ],
    effects: [...new Set(parts.flatMap((part) => part.card.effects))],
    warnings: numbered(({ warnings }) => warnings),
    undo: undoWords(parts),
  };
  return {
    steps,
    card,
    changes: parts.some((part) => part.changes),
    mustAsk: parts.some((part) => part.mustAsk),
  };
}
