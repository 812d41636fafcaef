/** Searching, exporting and pruning the record of calls. */
import type { Feature } from '../../core/feature.ts';
import type { TaskReader } from '../tasks/index.ts';
import { History, type HistoryDeps } from './history.ts';
import { historyRequests } from './requests.ts';
import { historySearch } from './search-tool.ts';

export function historyFeature(given: HistoryDeps & { taskReader: TaskReader }) {
  const history = new History(given);
  const deps = { ...given, history };
  return {
    tools: { history_search: (args) => historySearch(deps, args) },
    requests: historyRequests(deps),
    api: { prune: () => history.prune(), seal: () => history.seal(), close: () => history.close() },
  } satisfies Feature;
}
