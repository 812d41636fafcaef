import { Refusal, ownerMessageOf } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Pipeline } from '../../core/pipeline/pipeline.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { undoReport } from '../../core/window/reports.ts';
import { lockedOut } from '../../platform/store/calls.ts';
import { serverIdOf, stepsOf, type RollBackDeps } from './roll-back-steps.ts';

export interface UndoRequestDeps extends RollBackDeps {
  pipeline: Pipeline;
}

export function undoRequests(deps: UndoRequestDeps) {
  const { changes, jobs, servers, undo, pipeline, taskReader } = deps;

  function requireChange(id: string) {
    const found = changes.find(id);
    if (!found) throw new Error('That change is no longer in the history.');
    return found;
  }

  /** In the order in which the roll-back reaches them. */
  function serversOf(task: string): [string, ...string[]] {
    const [first, ...others] = new Set(stepsOf(task, deps).map(serverIdOf));
    if (first === undefined) throw new Error('This task has no change in effect that can be undone.');
    return [first, ...others];
  }

  const changesOf = (task: string) => taskReader.changesToReverse(task).map(({ id }) => id);

  /** A preview may stay open for long, and by then there may be no room to keep what the undo deletes. */
  async function requireSeen(serverId: string, args: Arguments<'remote_undo'>, seen: string[] | undefined) {
    if (!seen) return;
    // The run meets the same conflict, and reports it with the choices.
    const card = await pipeline.previewForOwner(serverId, 'remote_undo', args).catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'conflict') return undefined;
      throw error;
    });
    const unseen = card?.warnings.find((warning) => !seen.includes(warning));
    if (unseen)
      throw new Error(`Nothing was undone, because there is a new warning since you looked. ${unseen}`);
  }

  return {
    listChanges: ({ serverId, before, limit }) =>
      changes.list(serverId, before, limit).map((change) => {
        const { id, client, title, reason, at, sections } = change;
        const call = change.state === 'put_back' ? jobs.recordOf(change.job) : undefined;
        const status = { ...undo.statusOf(change), lockedOut: call ? lockedOut(call) : false };
        return { id, serverId, client, title, reason, at, sections, ...status };
      }),
    readChange({ change }) {
      const found = changes.find(change);
      if (!found) return null;
      const isListed = servers.find(found.serverId) !== undefined;
      const { state, canUndo } = undo.statusOf(found);
      return {
        state,
        canUndo: isListed && canUndo,
        needsPreview: !undo.isObvious(found),
        emptied: Boolean(found.emptied),
      };
    },
    async previewUndo({ change, onConflict }) {
      const { serverId, title } = requireChange(change);
      try {
        const card = await pipeline.previewForOwner(serverId, 'remote_undo', {
          change,
          on_conflict: onConflict,
        });
        return {
          card: { ...card, title: `Undo "${title}"` },
          serverNames: [taskReader.serverName(serverId)],
        };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return {
          ok: false,
          message: ownerMessageOf(error),
          conflicts: error.headers.conflicts !== undefined,
        };
      }
    },
    async undoChange({ change, onConflict, warnings }) {
      const { serverId, task } = requireChange(change);
      const args = { change, task: task ?? undefined, on_conflict: onConflict };
      await requireSeen(serverId, args, warnings);
      const job = await pipeline.runForOwner(serverId, 'remote_undo', args);
      return undoReport(job, job.record.headers.skipped ? 'Undone in part.' : 'Undone.');
    },
    async previewRollBack({ task, onConflict }) {
      const serverIds = serversOf(task);
      return {
        changes: changesOf(task),
        serverNames: serverIds.map(taskReader.serverName),
        card: await pipeline.previewForOwner(serverIds[0], 'remote_undo', { task, on_conflict: onConflict }),
      };
    },
    async rollBackTask({ task, onConflict, changes: shown, warnings }) {
      const args = { task, on_conflict: onConflict };
      await requireSeen(serversOf(task)[0], args, warnings);
      if (changesOf(task).join() !== shown.join())
        throw new Error('The task has changed since you looked. Nothing was undone: look at it again.');
      return undoReport(await pipeline.runForOwner(serversOf(task)[0], 'remote_undo', args));
    },
  } satisfies Partial<Handlers>;
}
