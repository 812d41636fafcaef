/** Commands and inspections. */
import type { Feature } from '../../core/feature.ts';
import { resultOfError } from '../../core/jobs/errors.ts';
import type { Job } from '../../core/jobs/job.ts';
import { dryRunKind } from './dry-run.ts';
import { followJob, type DetachedDeps } from './following.ts';
import { commandKind, oneUndoAtATime } from './operation.ts';
import type { CommandRequest } from './prediction.ts';
import { commandStepKind } from './recipe-step.ts';
import { keptRequests, type KeptDeps } from './requests.ts';
import { restoreKind } from './restore.ts';
import { commandAction } from './tools.ts';
import { commandUndoKind, type CommandUndoDeps } from './undo.ts';

export { discard, newKeptName, readKeptStream, roomForStream, writeKeptStream } from './keeping/index.ts';
export { SERVICES } from './system/services.ts';

export function commandsFeature(deps: CommandUndoDeps & DetachedDeps & KeptDeps) {
  const oneAtATime = oneUndoAtATime(deps.changes);
  return {
    tools: {
      remote_exec: (args) => commandAction(deps, args),
      remote_inspect: (args) => commandAction(deps, args, true),
    },
    requests: keptRequests(deps),
    operations: {
      command: commandKind(deps, oneAtATime),
      restore: restoreKind(deps, oneAtATime),
      dry_run: dryRunKind,
    },
    undoKinds: { command: commandUndoKind(deps) },
    api: {
      recipeStep: commandStepKind(deps),
      action: (request: CommandRequest) => commandAction(deps, request),
      /** Follows a detached job that an earlier run of the app left on its server. */
      async resume(job: Job) {
        job.finish(await followJob(deps, job, true).catch((error: unknown) => resultOfError(error, job)));
      },
    },
  } satisfies Feature;
}
