/** A step of a recipe that uploads a folder or a file of this computer. */
import type { RecipeStep } from '../../../contract/recipes.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { section } from '../../core/pipeline/card.ts';
import type { RecipeStepKind } from '../../core/plans/recipe-step.ts';
import type { FileDeps } from './context.ts';
import { checkSection, predictFileChange } from './operation.ts';
import { saveAction } from './save.ts';

const AS_READ =
  'The files are sent as they were read for this review. Later edits on this computer are not sent.';

export const uploadStepKind = (deps: FileDeps): RecipeStepKind => ({
  predict({ local_path: from = '', ...step }: RecipeStep, checkEnv, judge) {
    const { sudo, check } = step;
    const path = judge.absolutePath(step.path ?? '');
    const general = predictFileChange(judge, [path], { check, checkEnv, guardSeconds: step.guard_s, sudo });
    return {
      accounts: general.accounts,
      // Planning it ahead replaces this effect, unless the server has these files already.
      effects: [{ kind: 'write_folder', path, from, new: 0, replaced: 0, removed: 0 }, ...general.effects],
      hazards: [...judge.sudo({ sudo }), ...general.hazards],
      paths: [path],
      sections: [
        ...section('Upload from this computer', 'command', `${from} → ${path}`),
        ...section('Content', 'text', AS_READ),
        ...section('Leave out', 'command', step.exclude?.join('\n')),
        ...section('Also leave out', 'text', step.gitignore ? 'What .gitignore files name.' : undefined),
        ...checkSection(check),
      ],
      undoable: true,
      mustPlanAhead: true,
    };
  },
  action({ path = '', ...step }, checkEnv) {
    const args: Arguments<'remote_save'> = { ...step, remote_path: path };
    return { ...saveAction(deps, { ...args, checkEnv }), tool: 'remote_save', plansAhead: true };
  },
});
