import type { Headers } from '../../../contract/refusal.ts';
import type { ToolResult } from '../../../contract/result.ts';
import type { Job } from './job.ts';
import { resultOf } from './result.ts';
import { fanOutResultOf } from './fan-out-result.ts';
import type { ReadRequest } from '../../platform/output/index.ts';
import type { Answering } from '../pipeline/tool.ts';

type Reader = Pick<Answering, 'jobs' | 'servers' | 'standing'>;

export const membersOf = (job: Job, { jobs }: Pick<Reader, 'jobs'>) =>
  job.record.members.flatMap((id) => jobs.find(id) ?? []);

/** A job as this caller may read it. */
export function present(job: Job, request: ReadRequest, extra: Headers, reader: Reader): Promise<ToolResult> {
  if (job.record.members.length === 0) return resultOf(job, request, extra);
  const mayRead = ({ record }: Job) => {
    const server = reader.servers.find(record.serverId);
    return server !== undefined && reader.standing.accessTo(server)?.rulesAccepted === true;
  };
  return fanOutResultOf(job, { members: membersOf(job, reader), mayRead }, request, extra);
}
