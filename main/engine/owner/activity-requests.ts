import type { Report } from '../../contract/window.ts';
import { SEVERAL, Stopped, type Job } from '../jobs/job.ts';
import { waitForEnd } from '../jobs/result.ts';
import type { Handlers, Parts } from './parts.ts';

const STOP_SECONDS = 50;

/** Reports success only for jobs whose end is confirmed. */
async function stop(jobs: Job[]): Promise<Report> {
  for (const job of jobs) job.stop(new Stopped('The owner stopped it.'));
  await Promise.all(jobs.map((job) => waitForEnd(job, STOP_SECONDS, new AbortController().signal)));
  const doubtful = jobs.filter((job) => !job.ended.aborted || job.record.status === 'outcome_unknown');
  if (doubtful.length > 0) {
    const which = doubtful
      .map(({ record }) => `"${record.summary}" on ${record.serverName ?? ''}`)
      .join('; ');
    return { ok: false, message: `The end of this could not be confirmed, and it may still run: ${which}.` };
  }
  const ended = jobs.length === 1 ? 'The job has ended.' : `All ${jobs.length} jobs have ended.`;
  return { ok: true, message: jobs.length === 0 ? 'Nothing was running.' : ended };
}

export const workUnderWay = ({ jobs }: Parts) =>
  jobs.open.filter(
    (job) =>
      !job.passive &&
      job.record.parent === null &&
      job.record.serverId !== null &&
      job.record.serverId !== SEVERAL,
  );

export const activityRequests = (parts: Parts) =>
  ({
    approve: ({ job }) => parts.approvals.approve(job),
    deny: ({ job, note }) => parts.approvals.deny(job, note),
    answerPrompt({ id, value, remember }) {
      if (value?.includes('\n')) throw new Error('A password has one line.');
      parts.prompts.answer(id, value === null ? null : { value, remember });
    },
    stopJob: ({ job }) => stop(parts.jobs.open.filter(({ id }) => id === job)),
    stopEverything() {
      const stopping = stop(workUnderWay(parts));
      for (const server of parts.servers.all) parts.grants.close(server);
      return stopping;
    },
    listCalls: ({ serverId, before, limit }) => parts.jobs.list(serverId, before, limit),
    readCall: ({ job }) => parts.jobs.detail(job),
  }) satisfies Partial<Handlers>;
