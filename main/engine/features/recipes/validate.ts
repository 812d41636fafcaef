/** What keeps a recipe from being stored. */
import { limits } from '../../../contract/limits.ts';
import type { RecipeContent, RecipeStep } from '../../../contract/recipes.ts';
import { Refusal, type Wording } from '../../../contract/refusal.ts';
import { holdsSecret, textsOfStep, variableLines, type Mask } from '../../core/plans/recipe-step.ts';
import { checkPattern } from '../../platform/output/index.ts';
import { SHELL_FIELDS, slotsIn } from './template.ts';

/** As variables, these would change what a command means rather than what it works on. */
const RESERVED_VARIABLES =
  /^(PATH|IFS|ENV|HOME|SHELL|SHELLOPTS|CDPATH|GLOBIGNORE|PS4|PWD|UID|EUID|PPID|RANDOM|SECONDS|LINENO|BASH.*|LD_.*|GH_\d+|GATEHOUSE_.*|gh_.*|_.*)$/;

const FIELDS = {
  command: ['command', 'cwd', 'env', 'stdin', 'undo', 'timeout_s', 'retry', 'guard_s', 'sudo', 'user'],
  query: ['sql', 'database'],
  save: ['path', 'content', 'mode', 'check', 'guard_s', 'sudo'],
  upload: [
    'path',
    'local_path',
    'if_exists',
    'exclude',
    'gitignore',
    'mode',
    'dir_mode',
    'owner',
    'check',
    'guard_s',
    'sudo',
  ],
  edit: ['path', 'old_text', 'new_text', 'replace_all', 'check', 'guard_s', 'sudo'],
};

export function kindOf(step: RecipeStep): keyof typeof FIELDS {
  if (step.command !== undefined) return 'command';
  if (step.sql !== undefined) return 'query';
  if (step.local_path !== undefined) return 'upload';
  return step.content === undefined ? 'edit' : 'save';
}

type Problem = string | Wording | undefined;

const HOLDS_SECRET: Wording = {
  owner:
    'holds a secret, and recipes are stored as plain text. Make it a parameter, or put ${secret:NAME} under Variables or Input.',
  assistant:
    'holds a secret, or a [masked:…] placeholder for one, and recipes are stored as plain text. Make it a parameter, or put ${secret:NAME} in env or stdin.',
};

const SHEBANG = /^#! *(?:\S*\/env +(?:-S +)?)?(\S+)(.*)/;

/** What a script's `#!` line asks for. A step is not started as a file, so nothing else reads that line. */
export function parseShebang(script: string) {
  const [line, program, options = ''] = SHEBANG.exec(script) ?? [];
  if (line === undefined || program === undefined) return undefined;
  return {
    line,
    program,
    isShell: /(^|\/)(ba|da|a)?sh$/.test(program),
    options: options.trim().replace(/^--?$/, ''),
  };
}

function shebangProblem(script: string): Problem {
  const shebang = parseShebang(script);
  const problem = (input: string) =>
    `is not a shell script, and a step runs in bash or sh. Name its program as the command, and give the script as ${input}.`;
  if (shebang && !shebang.isShell) return { owner: problem('its input'), assistant: problem('stdin') };
  return shebang?.options
    ? 'has options in its #! line, which is not read. Give them a line of their own, such as set -e.'
    : undefined;
}

/** A shell with neither -c nor a file, so that its input is its script. */
const READS_A_SCRIPT = /(?:^|[\s;&|(/])(?:ba|da|z|a|k)?sh(?: +-[abd-z]{1,9}){0,5} *(?:$|[;&|)]|--? )/m;

function stepProblem(step: RecipeStep, parameters: string[], mask: Mask): Problem {
  const kind = kindOf(step);
  if (
    kind !== 'command' &&
    kind !== 'query' &&
    (step.path === undefined ||
      (kind === 'edit' && (step.old_text === undefined || step.new_text === undefined)))
  )
    return 'needs a command, sql, a path with content or local_path, or a path with old_text and new_text.';
  const unexpected = Object.entries<unknown>(step).find(
    ([field, value]) => value !== undefined && !FIELDS[kind].includes(field),
  );
  if (unexpected)
    return `is ${kind === 'edit' || kind === 'upload' ? 'an' : 'a'} ${kind}, which takes no ${unexpected[0]}.`;
  if (kind === 'edit' && step.old_text === step.new_text)
    return { owner: 'replaces a text with the same text.', assistant: 'has the same old_text and new_text.' };
  if (kind === 'command' && step.guard_s !== undefined && (step.undo === undefined || step.retry))
    return {
      owner: 'has a guard, which needs an undo command and does not go with several attempts.',
      assistant: 'has guard_s, which needs undo and does not go with retry.',
    };
  const { command = '', stdin } = step;
  const shellTexts = [
    ...SHELL_FIELDS.map((field) => step[field]),
    stdin && READS_A_SCRIPT.test(command) ? stdin : '',
  ];
  const pasted = shellTexts.flatMap((text = '') => slotsIn(text)).find((name) => parameters.includes(name));
  if (pasted)
    return `has {{${pasted}}} in a command. A value is never pasted into shell text: write "$${pasted}".`;
  if (step.retry?.success_pattern !== undefined) checkPattern(step.retry.success_pattern);
  return holdsSecret(textsOfStep(step), mask) ? HOLDS_SECRET : shebangProblem(command);
}

function parameterProblem(name: string, index: number, names: string[]): string | undefined {
  if (!/^[A-Za-z_][A-Za-z0-9_]*$/.test(name))
    return 'must be named with letters, digits and _, such as SITE_NAME.';
  if (RESERVED_VARIABLES.test(name))
    return 'has the name of a variable that steers the shell. Choose another.';
  return names.indexOf(name) === index ? undefined : 'is there twice.';
}

export function validateRecipe(name: string, content: RecipeContent, mask: Mask): void {
  if (Buffer.byteLength(JSON.stringify(content)) > limits.recipeBytes)
    throw new Refusal('limit_exceeded', `The recipe is over the limit of ${limits.recipeBytes} bytes.`);
  const refuse = (what: string, problem: Problem) => {
    if (!problem) return;
    const { owner, assistant } =
      typeof problem === 'string' ? { owner: problem, assistant: problem } : problem;
    throw new Refusal('invalid_arguments', { owner: `${what} ${owner}`, assistant: `${what} ${assistant}` });
  };
  refuse('The name', holdsSecret([name], mask) ? HOLDS_SECRET : undefined);
  const { description, prerequisites, success_criteria, parameters, steps } = content;
  const names = parameters.map((parameter) => parameter.name);
  names.forEach((one, index) => refuse(`The parameter "${one}"`, parameterProblem(one, index, names)));
  steps.forEach((step, index) => refuse(`Step ${index + 1}`, stepProblem(step, names, mask)));
  const defaults = variableLines(parameters.map((parameter) => [parameter.name, parameter.default]));
  refuse("A parameter's default", holdsSecret(defaults, mask) ? HOLDS_SECRET : undefined);
  const words = [
    description,
    prerequisites,
    success_criteria,
    ...parameters.map((one) => one.description ?? ''),
  ];
  refuse('A description', holdsSecret(words, mask) ? HOLDS_SECRET : undefined);
}
