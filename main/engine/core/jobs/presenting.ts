import type { Headers } from '../../../contract/refusal.ts';
import type { ToolResult } from '../../../contract/result.ts';
import type { ReadRequest } from '../../platform/output/index.ts';
import type { CallerAccess } from '../access/caller.ts';
import { fanOutResultOf } from './fan-out-result.ts';
import type { Job } from './job.ts';
import type { Jobs } from './jobs.ts';
import { resultOf } from './result.ts';

export const membersOf = (job: Job, jobs: Jobs) => job.record.members.flatMap((id) => jobs.find(id) ?? []);

/** A job as this caller may read it. */
export function present(
  job: Job,
  request: ReadRequest,
  extra: Headers,
  jobs: Jobs,
  access: CallerAccess,
): Promise<ToolResult> {
  if (job.record.members.length === 0) return resultOf(job, request, extra);
  const mayRead = ({ record }: Job) => access.to(record.serverId)?.rulesAccepted === true;
  return fanOutResultOf(job, { members: membersOf(job, jobs), mayRead }, request, extra);
}
