/** The steps of a recipe or a roll-back. Each takes the whole path of a call, with the consent that the whole was given. */
import { Refusal } from '../../../contract/refusal.ts';
import { onAbort } from '../../platform/async/signals.ts';
import type { Job } from '../jobs/job.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { Plan, Step } from './tool.ts';
import type { Order } from './runner.ts';

/** A step is planned only when its turn comes, and may then turn out to be more than the owner was shown. */
function requireCovered(step: Plan, whole: Plan): void {
  const isShown = (warning: string) => whole.card.warnings.some((shown) => shown.endsWith(warning));
  const unseen = step.mustAsk ? step.card.warnings.find((warning) => !isShown(warning)) : undefined;
  if (unseen === undefined && (whole.changes || !step.changes) && (whole.mustAsk || !step.mustAsk)) return;
  throw new Refusal(
    'conflict',
    `This step did not run, because the owner has not seen all that it would do. ${unseen ?? 'It turned out to need an approval.'} Make it as a call of its own.`,
  );
}

/** The whole waits for the owner while its step does, as for a sudo password. */
export function followStep(whole: Job, step: Job): void {
  const status = step.record.status === 'awaiting_owner' ? 'awaiting_owner' : 'running';
  if (whole.record.status !== status) whole.update({ status });
}

export function orderOfStep(
  whole: Order,
  plan: Plan,
  { server, caller, tool, call }: Step,
  jobs: Jobs,
): Order {
  const { client, byOwner, task, approvedBy, tool: outer, summary } = whole.job.record;
  const job: Job = jobs.start({ client, byOwner, tool });
  job.update({
    serverId: server.id,
    serverName: server.name,
    task,
    parent: whole.job.id,
    summary: jobs.summarise(call.summary),
    reason: outer === 'recipe_run' ? `A step of the recipe "${summary}"` : `Rolling back ${task ?? ''}`,
  });
  onAbort(
    job.ended,
    onAbort(whole.job.signal, (reason) => job.stop(reason)),
  );
  return {
    job,
    caller,
    server,
    call,
    voided: whole.voided,
    consent(own) {
      if (!byOwner) requireCovered(own, plan);
      return Promise.resolve(approvedBy);
    },
  };
}
