import type { CallSelection } from '../../../contract/history.ts';
import { exportCalls } from './export.ts';
import { taskDetail } from '../tasks/receipt.ts';
import { viewOf } from '../../core/jobs/job.ts';
import type { Filter } from '../../platform/store/call-index.ts';
import { statusOf } from '../../platform/store/changes.ts';
import { termsOf } from '../../platform/store/query.ts';
import type { Handlers, Parts } from '../../core/window/handlers.ts';
import { requireTask } from '../tasks/requests.ts';

/** Calls that named no server show under every server. */
const filterOf = ({ query, serverId, task, status, changesOnly }: CallSelection): Filter => ({
  terms: termsOf(query),
  serverIds: serverId === null ? null : [serverId, null],
  workOnly: false,
  task,
  status,
  changesOnly,
});

export function historyRequests(parts: Parts) {
  const { servers, history, jobs, calls, changes } = parts;
  return {
    async savePreferences(preferences) {
      await servers.edit(() => ({ preferences }));
      await history.tidy();
    },
    async searchCalls({ before, limit, ...selection }) {
      const { serverId, query, task, status, changesOnly } = selection;
      // Plain scrolling needs no index, so it works while that is being built, and on a full disk.
      if (serverId !== null && query.trim() === '' && task === null && status === null && !changesOnly)
        return jobs.list(serverId, before, limit);
      const read = await history.search(filterOf(selection));
      const page = await read({ oldestFirst: false, past: before, offset: 0, limit });
      return page.map((call) => jobs.running(call.id)?.view ?? viewOf(call));
    },
    async exportHistory({ format, file, ...selection }) {
      const task =
        selection.task === null ? undefined : taskDetail(requireTask(parts, selection.task), parts);
      return { count: await exportCalls(history, { filter: filterOf(selection), format, file, task }) };
    },
    readChange({ change }) {
      const found = changes.find(change);
      if (!found) return null;
      const back = changes.isCommand(change) ? changes.undoRecord(change) : undefined;
      const undoCommand = back?.kind === 'command' ? jobs.mask(back.command) : null;
      const isListed = servers.find(found.serverId) !== undefined;
      const { state, canUndo } = statusOf(found);
      return { state, canUndo: isListed && canUndo, undoCommand };
    },
    listLockOuts: () => calls.withLockOutNotices().map((call) => viewOf(call)),
    dismissLockOut({ job }) {
      calls.dismissLockOut(job);
      // A job that is still in memory may be saved again.
      delete jobs.recordOf(job)?.lockOutNotice;
    },
    historySize: () => history.size(),
    clearHistory: () => history.clear(),
  } satisfies Partial<Handlers>;
}
