import type { RecipeStep } from '../../../contract/recipes.ts';
import type { Judge } from '../../core/plans/judge.ts';
import type { RecipeStepKind } from '../../core/plans/recipe-step.ts';
import type { CommandDeps } from './operation.ts';
import { commandSections, predictCommand, type CommandRequest } from './prediction.ts';
import { commandAction, runAsOf } from './tools.ts';

/** A recipe's values reach a command as variables. */
function withValues(step: RecipeStep, variables: Record<string, string>, judge: Judge): CommandRequest {
  const { command = '', env, undo } = step;
  const cwd = step.cwd && judge.absolutePath(step.cwd);
  const names = Object.keys(variables);
  // An inspection reads no variable, and would count as a change if it were given one.
  const needsNone =
    names.length === 0 ||
    (!env &&
      !undo &&
      !names.some((name) => command.includes(name)) &&
      judge.command(command, { cwd }).verdict === 'inspect');
  return { ...step, command, cwd, env: needsNone ? env : { ...variables, ...env } };
}

export const commandStepKind = (deps: CommandDeps): RecipeStepKind => ({
  predict(step, variables, judge) {
    const request = withValues(step, variables, judge);
    const { command: _, ...prediction } = predictCommand(judge, deps.secrets, {
      ...request,
      ...runAsOf(request),
    });
    // The recipe's card shows its values once, above the steps.
    const sections = commandSections({ ...request, env: step.env && request.env });
    return { ...prediction, sections, undoable: step.undo !== undefined };
  },
  action: (step, variables, judge) => ({
    ...commandAction(deps, withValues(step, variables, judge)),
    tool: 'remote_exec',
  }),
});
