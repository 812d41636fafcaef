import type { CallSelection } from '../../../contract/history.ts';
import { viewOf } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import type { Filter } from '../../platform/store/call-index.ts';
import type { Calls } from '../../platform/store/calls.ts';
import { termsOf } from '../../platform/store/search-query.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { TaskReader } from '../tasks/index.ts';
import { exportCalls } from './export.ts';
import type { History } from './history.ts';

/** Calls that named no server show under every server. */
const filterOf = ({ query, serverId, task, status, changesOnly }: CallSelection): Filter => ({
  terms: termsOf(query),
  serverIds: serverId === null ? null : [serverId, null],
  workOnly: false,
  task,
  status,
  changesOnly,
});

interface HistoryRequestDeps {
  history: History;
  servers: Servers;
  jobs: Jobs;
  calls: Calls;
  taskReader: TaskReader;
}

export function historyRequests({ history, servers, jobs, calls, taskReader }: HistoryRequestDeps) {
  return {
    async savePreferences(preferences) {
      await servers.edit(() => ({ preferences }));
      await history.prune();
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
      const task = selection.task === null ? undefined : taskReader.detail(selection.task);
      return { count: await exportCalls(history, { filter: filterOf(selection), format, file, task }) };
    },
    listLockOuts: () => calls.withLockOutNotices().map((call) => viewOf(call)),
    dismissLockOut({ job }) {
      calls.dismissLockOut(job);
      // A job that is still in memory may be saved again.
      delete jobs.recordOf(job)?.lockOutNotice;
    },
    historySize: () => history.size(),
    verifyHistory: () => history.verify(),
    clearHistory: () => history.clear(),
  } satisfies Partial<Handlers>;
}
