import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { OnConflict } from '../../../contract/undo.ts';
import type { StepAction } from '../../core/pipeline/tool.ts';
import { planOf } from '../../core/plans/plan.ts';
import type { UndoRegistry } from '../../core/undo/undo-registry.ts';
import type { Changes } from '../../platform/store/changes.ts';
import { accountOf } from '../../platform/store/servers.ts';

export interface UndoDeps {
  changes: Changes;
  undo: UndoRegistry;
}

export function undoAction(
  { changes, undo }: UndoDeps,
  id: string,
  onConflict: OnConflict,
  inRollBack = false,
): StepAction {
  const named = changes.find(id);
  const missing = new Refusal(
    'not_found',
    withAdvice(`There is no change "${id}".`, 'remote_status lists the recent ones.'),
  );
  return {
    kind: 'action',
    overSftp: true,
    tool: 'remote_undo',
    summary: named ? `${named.id}: ${named.title}` : id,
    target: named ? { id: named.serverId } : { missing },
    undoes: named?.id,
    sudo: named?.sudo,
    user: named?.user,
    alwaysChanges: true,
    plain: named !== undefined && !undo.needsPosixShell(named),
    plansAhead: named !== undefined && (onConflict !== 'stop' || !undo.isObvious(named)),
    async plan(context) {
      // Its state may have changed while the server was reached.
      const change = changes.find(id);
      if (!change) throw missing;
      if (change.account !== accountOf(context.server))
        throw new Refusal(
          'conflict',
          `${change.id} was made as ${change.account}, which this server no longer names.`,
        );
      if (change.underWay === 'in_progress') {
        throw new Refusal(
          'conflict',
          `${change.id} is still in progress. Wait for ${change.job} to end, or stop it. Nothing was changed.`,
        );
      }
      return planOf(await undo.invert(change, { ...context, onConflict }, inRollBack));
    },
  };
}
