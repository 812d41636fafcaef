/** Following, approving and stopping calls. */
import type { Feature } from '../../core/feature.ts';
import { jobRequests, withoutLongLists, workUnderWay, type JobRequestDeps } from './requests.ts';
import { jobCancel, jobRead, type JobToolDeps } from './tools.ts';

export const jobsFeature = (deps: JobRequestDeps & JobToolDeps) =>
  ({
    tools: { job_read: (args) => jobRead(deps, args), job_cancel: (args) => jobCancel(deps, args) },
    requests: jobRequests(deps),
    state: () => ({
      approvals: deps.approvals.views.map(withoutLongLists),
      prompts: deps.prompts.views,
      running: workUnderWay(deps).map((job) => job.view),
      leftovers: deps.leftovers.views,
    }),
  }) satisfies Feature;
