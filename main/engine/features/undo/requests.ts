import { counted } from '../../../contract/words.ts';
import type { Pipeline } from '../../core/pipeline/pipeline.ts';
import type { Runner } from '../../core/pipeline/runner.ts';
import type { JudgeOn } from '../../core/plans/judge.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { reportOf } from '../../core/window/reports.ts';
import { lockedOut } from '../../platform/store/calls.ts';
import { statusOf } from '../../platform/store/changes.ts';
import type { RollBackDeps } from './roll-back-report.ts';
import { planRollBack } from './roll-back.ts';

export interface UndoRequestDeps extends RollBackDeps {
  pipeline: Pipeline;
  runner: Pick<Runner, 'preview'>;
  judgeOn: JudgeOn;
}

export function undoRequests(deps: UndoRequestDeps) {
  const { changes, jobs, servers, undo, pipeline, taskReader } = deps;
  return {
    listChanges: ({ serverId, before, limit }) =>
      changes.list(serverId, before, limit).map((change) => {
        const { id, client, title, reason, at, sections } = change;
        const call = change.state === 'put_back' ? jobs.recordOf(change.job) : undefined;
        const status = { ...statusOf(change), lockedOut: call ? lockedOut(call) : false };
        return { id, serverId, client, title, reason, at, sections, ...status };
      }),
    readChange({ change }) {
      const found = changes.find(change);
      if (!found) return null;
      const isListed = servers.find(found.serverId) !== undefined;
      const { state, canUndo } = statusOf(found);
      return { state, canUndo: isListed && canUndo, undoCommand: undo.commandOf(found) };
    },
    async undoChange({ change }) {
      const found = changes.find(change);
      if (!found) throw new Error('That change is no longer in the history.');
      const args = { change, task: found.task ?? undefined };
      return reportOf(await pipeline.runForOwner(found.serverId, 'remote_undo', args), 'Undone.');
    },
    previewRollBack({ task }) {
      const all = taskReader.changesToReverse(task);
      if (!all[0]) throw new Error('This task has no change in effect that can be undone.');
      const plan = planRollBack(deps, taskReader.get(task), all, 'stop', (id) =>
        deps.judgeOn(servers.get(id)),
      );
      return {
        card: deps.runner.preview(plan, servers.get(all[0].serverId)),
        changes: all.map(({ id }) => id),
      };
    },
    async rollBackTask({ task, changes: shown }) {
      const all = taskReader.changesToReverse(task);
      if (!all[0] || all.map(({ id }) => id).join() !== shown.join())
        throw new Error('The task has changed since you looked. Nothing was undone: look at it again.');
      return reportOf(
        await pipeline.runForOwner(all[0].serverId, 'remote_undo', { task }),
        `Rolled back: ${counted(all.length, 'change')} undone. A service that has read these files may need a reload.`,
      );
    },
  } satisfies Partial<Handlers>;
}
