/** What looks like a mistake in a recipe. It may be meant, so the recipe is stored all the same. */
import type { RecipeContent, RecipeStep } from '../../../contract/recipes.ts';
import { variablesNeededBy } from '../../platform/shell/script-variables.ts';
import { FILE_FIELDS, SHELL_FIELDS, slotsIn } from './template.ts';

const MAX_WARNINGS = 10;
/** Every login or shell sets these. */
const ALWAYS_SET =
  /^(HOME|PATH|USER|LOGNAME|SHELL|PWD|OLDPWD|LANG|TERM|TMPDIR|HOSTNAME|IFS|E?UID|PPID|RANDOM|SECONDS|LINENO|REPLY|OPT(ARG|IND)|PIPESTATUS|OSTYPE|(BASH|SSH|SUDO|XDG|LC).*|_)$/;
/** A script that reads another file may get any variable from it. */
const READS_A_FILE = /(?:^|[\s;&|({])(?:\.|source) +[^\s;&|)-]/;

const shellTextsOf = (step: RecipeStep) => SHELL_FIELDS.flatMap((field) => step[field] ?? []);
const templatesOf = (step: RecipeStep) => [
  ...[...FILE_FIELDS, 'cwd' as const, 'stdin' as const, 'sql' as const].flatMap((field) => step[field] ?? []),
  ...(step.exclude ?? []),
  ...Object.values(step.env ?? {}),
];

/** Equal but for letter case, and one letter that is added, lost or wrong, or two that changed places. */
function isTypoOf(typed: string, name: string): boolean {
  let [one, other] = [typed.toLowerCase(), name.toLowerCase()];
  while (one && one[0] === other[0]) [one, other] = [one.slice(1), other.slice(1)];
  while (one && one.at(-1) === other.at(-1)) [one, other] = [one.slice(0, -1), other.slice(0, -1)];
  if (!one && !other) return true;
  const swapped = one.length === 2 && other === one.slice(1) + one.slice(0, 1);
  return name.length > 2 && (swapped || Math.max(one.length, other.length) === 1);
}

function nameWarnings(step: RecipeStep, parameters: string[]): string[] {
  const guess = (typed: string, write: (name: string) => string) => {
    const meant = parameters.find((name) => isTypoOf(typed, name));
    return meant === undefined ? '' : ` Did you mean ${write(meant)}?`;
  };
  const asSlot = (name: string) => `{{${name}}}`;
  const asVariable = (name: string) => `"$${name}"`;
  const unknownSlots = (texts: string[], write: typeof asSlot) =>
    texts
      .flatMap(slotsIn)
      .filter((name) => !parameters.includes(name))
      .map((name) => `has {{${name}}}, which is no parameter and stays as it is.${guess(name, write)}`);
  const unset = shellTextsOf(step).flatMap((script) =>
    variablesNeededBy(script)
      .filter((name) => !parameters.includes(name) && !Object.hasOwn(step.env ?? {}, name))
      .filter((name) => guess(name, asVariable) || !(ALWAYS_SET.test(name) || READS_A_FILE.test(script)))
      .map((name) => `uses $${name}, which is no parameter and may be empty.${guess(name, asVariable)}`),
  );
  // Input may be a script, which does get the variables.
  const unfilled = templatesOf({ ...step, stdin: undefined })
    .flatMap((text) => [...text.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name))
    .filter((name) => parameters.includes(name))
    .map((name) => `has $${name} outside a command, where it stays as it is. Did you mean ${asSlot(name)}?`);
  return [
    ...unknownSlots(templatesOf(step), asSlot),
    ...unknownSlots(shellTextsOf(step), asVariable),
    ...unset,
    ...unfilled,
  ];
}

const argumentsOf = (script = '') =>
  script
    .replace(/["'{}]/g, '')
    .split(/[\s;&|<>()=]+/)
    .map((word) => word.replace(/(?<=.)\/$/, ''))
    .filter((word) => word !== '' && !word.startsWith('-') && word !== '/dev/null');

/** An undo command that was left behind when its command changed would reverse something else. */
function undoWarnings(step: RecipeStep, parameters: string[], before: RecipeStep[]): string[] {
  if (step.undo === undefined) return [];
  const named = [step.command, step.stdin, step.cwd].flatMap(argumentsOf);
  const dropped = before
    .filter(({ undo }) => undo === step.undo)
    .flatMap(({ command }) => argumentsOf(command));
  const takesParameter = (script = '') => variablesNeededBy(script).some((name) => parameters.includes(name));
  const undone = argumentsOf(step.undo).slice(1);
  // The last word of a command is usually what it works on.
  const fixed = takesParameter(step.command) && !takesParameter(step.undo) ? undone.at(-1) : undefined;
  const isNamed = (word: string) =>
    named.some((other) => other === word || word.startsWith(`${other}/`) || word.startsWith(`${other}.`));
  return undone
    .filter((word) => !isNamed(word) && (word.includes('/') || dropped.includes(word) || word === fixed))
    .map((word) => `has an undo command that names ${word.slice(0, 200)}, and its command does not.`);
}

/** `before` is the version that this one replaces. */
export function lintRecipe({ parameters, steps }: RecipeContent, before?: RecipeContent): string[] {
  const names = parameters.map(({ name }) => name);
  const texts = steps.flatMap((step) => [...shellTextsOf(step), ...templatesOf(step)]);
  const words = new Set(texts.flatMap((text) => text.match(/\w+/g) ?? []));
  const warnings = [
    ...steps.flatMap((step, index) =>
      [...new Set([...nameWarnings(step, names), ...undoWarnings(step, names, before?.steps ?? [])])].map(
        (warning) => `Step ${index + 1} ${warning}`,
      ),
    ),
    ...names.filter((name) => !words.has(name)).map((name) => `No step names the parameter ${name}.`),
  ];
  const more = warnings.length - MAX_WARNINGS;
  return more > 0 ? [...warnings.slice(0, MAX_WARNINGS), `There are ${more} more like these.`] : warnings;
}
