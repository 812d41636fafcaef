/** Commands and inspections. */
import type { Feature } from '../../core/feature.ts';
import { resultOfError } from '../../core/jobs/errors.ts';
import type { Job } from '../../core/jobs/job.ts';
import { followJob, type DetachedDeps } from './following.ts';
import { commandKind } from './operation.ts';
import { commandStepKind } from './recipe-step.ts';
import { keptRequests, type KeptDeps } from './requests.ts';
import { commandAction, type CommandDeps } from './tools.ts';
import { commandUndoKind } from './undo.ts';

export function commandsFeature(deps: CommandDeps & DetachedDeps & KeptDeps) {
  return {
    tools: {
      remote_exec: (args) => commandAction(deps, args),
      remote_inspect: (args) => commandAction(deps, args, true),
    },
    requests: keptRequests(deps),
    operations: { command: commandKind(deps) },
    undoKinds: { command: commandUndoKind(deps.secrets) },
    api: {
      recipeStep: commandStepKind(deps),
      /** Follows a detached job that an earlier run of the app left on its server. */
      async resume(job: Job) {
        job.finish(await followJob(deps, job, true).catch((error: unknown) => resultOfError(error, job)));
      },
    },
  } satisfies Feature;
}
