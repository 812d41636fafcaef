/** Tasks, and the receipt of what each did. */
import type { Feature } from '../../core/feature.ts';
import { receiptOf } from './receipt.ts';
import { requireTask, taskRequests } from './requests.ts';
import { callsOf, changesOf, changesToReverse, rerunsOfTask, serverNameOf } from './task-history.ts';
import { taskDetail } from './task-view.ts';
import { taskQuery, taskUpdate, type TaskDeps } from './update-tool.ts';

/** What other features may learn of a task. */
function readerOf(deps: TaskDeps) {
  return {
    get: (id: string) => requireTask(deps.tasks, id),
    detail: (id: string) => taskDetail(requireTask(deps.tasks, id), deps),
    receipt: (id: string) => receiptOf(id, deps),
    calls: (id: string) => callsOf(id, deps),
    changes: (id: string) => changesOf(id, deps),
    changesToReverse: (id: string) => changesToReverse(id, deps),
    reruns: (id: string) => rerunsOfTask(id, deps).filter(({ planned }) => planned),
    query: (id: string) => taskQuery(deps, id),
    serverName: (serverId: string | null) => serverNameOf(deps, serverId),
  };
}
export type TaskReader = ReturnType<typeof readerOf>;

export { leavesTrace } from './call-outcome.ts';
export { guards, mayStillRun, type Rerun } from './reloads.ts';

export const tasksFeature = (deps: TaskDeps) =>
  ({
    tools: { task_update: (args) => taskUpdate(deps, args) },
    requests: taskRequests(deps),
    api: readerOf(deps),
  }) satisfies Feature;
