/** Undoing a change of any kind, and rolling a task back. */
import { Refusal } from '../../../contract/refusal.ts';
import type { Feature } from '../../core/feature.ts';
import { undoRequests, type UndoRequestDeps } from './requests.ts';
import { rerunStepKind, undoStepKind } from './roll-back-steps.ts';
import { rollBackAction } from './roll-back.ts';
import { undoAction } from './undo-change.ts';

export const undoFeature = (deps: UndoRequestDeps) =>
  ({
    tools: {
      remote_undo({ change, task, reason, on_conflict: onConflict = 'stop', wait_s: waitSeconds }) {
        if (change !== undefined) return { ...undoAction(deps, change, onConflict), reason, waitSeconds };
        if (task !== undefined) return { ...rollBackAction(deps, task, onConflict), reason, waitSeconds };
        throw new Refusal('invalid_arguments', 'Give change or task.');
      },
    },
    requests: undoRequests(deps),
    operations: { undo_step: undoStepKind(deps), rerun_step: rerunStepKind(deps) },
  }) satisfies Feature;
