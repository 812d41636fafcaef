import { createHash } from 'node:crypto';
import { limits } from '../../../contract/limits.ts';
import type { Job } from '../jobs/job.ts';
import type { Caller } from './tool.ts';

/** How the answer is awaited and shown makes no other call of it. */
const IGNORED = new Set(['wait_s', 'output', 'server']);

export function identityOf(parts: unknown[], args: unknown): string {
  const given = Object.entries(args ?? {}).filter(([name]) => !IGNORED.has(name));
  given.sort(([one], [other]) => (one < other ? -1 : 1));
  return createHash('sha256')
    .update(JSON.stringify([parts, given]))
    .digest('hex');
}

/**
 * Jobs that went to the owner, or whose client gave up, by what they ask. An identical retry joins one that is
 * still open, and also a change that ended before its caller heard of it: otherwise that would run twice.
 */
export class Retries {
  readonly #asked = new WeakMap<Caller, Map<string, Job>>();

  remember(caller: Caller, identity: string, job: Job): void {
    const asked = this.#asked.get(caller) ?? new Map<string, Job>();
    for (const [key, earlier] of asked) if (!isJoinable(earlier)) asked.delete(key);
    this.#asked.set(caller, asked.set(identity, job));
  }

  find(caller: Caller, identity: string): Job | undefined {
    const job = this.#asked.get(caller)?.get(identity);
    return job && isJoinable(job) ? job : undefined;
  }
}

function isJoinable({ record, collected }: Job): boolean {
  if (record.endedAt === null) return true;
  const answered = record.approvedBy !== null || record.refusal === 'denied';
  return answered && !collected && Date.now() - record.endedAt < limits.approvalSeconds * 1000;
}
