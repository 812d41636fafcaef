import { section } from '../../core/pipeline/card.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import type { RecipeStepKind } from '../../core/plans/recipe-step.ts';
import type { FileDeps } from './context.ts';
import { editAction } from './edit.ts';
import { checkSection, predictFileChange } from './operation.ts';
import { saveAction } from './save.ts';

/** An empty text needs a section too, or the card would not show that a file is emptied. */
const whole = (label: string, text: string | undefined) =>
  section(text ? label : `${label} (empty)`, 'command', text === '' ? ' ' : text);

export const fileStepKind = (deps: FileDeps): RecipeStepKind => ({
  predict(step, checkEnv, judge) {
    const { sudo, mode, check, content } = step;
    const path = judge.absolutePath(step.path ?? '');
    const saves = content !== undefined;
    refusePlaceholder('A file step', [content, step.old_text, step.new_text].join('\n'));
    const general = predictFileChange(judge, [path], { check, checkEnv, guardSeconds: step.guard_s, sudo });
    return {
      accounts: general.accounts,
      effects: [{ kind: saves ? 'write_file' : 'edit_file', path }, ...general.effects],
      hazards: [...judge.sudo({ sudo }), ...judge.attributes({ path, mode, sudo }), ...general.hazards],
      paths: [path],
      sections: [
        ...section(saves ? 'Write the file' : 'Edit the file', 'command', path),
        ...section('Mode', 'text', mode),
        ...whole('Content', content),
        ...whole(step.replace_all ? 'Replace every' : 'Replace', step.old_text),
        ...whole('With', step.new_text),
        ...checkSection(check),
      ],
      undoable: true,
    };
  },
  action(step, checkEnv) {
    const { path = '', content, old_text = '', new_text = '' } = step;
    return content === undefined
      ? { ...editAction(deps, { ...step, path, old_text, new_text, checkEnv }), tool: 'remote_edit' }
      : { ...saveAction(deps, { ...step, remote_path: path, checkEnv }), tool: 'remote_save' };
  },
});
