import { createHash } from 'node:crypto';
import { limits } from '../../../contract/limits.ts';
import type { Caller } from '../access/caller.ts';
import type { Job } from '../jobs/job.ts';

/** How the answer is awaited and shown makes no other call of it. */
const IGNORED = new Set(['wait_s', 'output', 'server']);

/** A call that may be one of several identical ones. */
export interface Request {
  job: Job;
  caller: Caller;
  /** Equal for calls that ask the same. */
  identity: string;
}

export function identityOf(parts: unknown[], args: unknown): string {
  const given = Object.entries(args ?? {}).filter(([name]) => !IGNORED.has(name));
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

  remember({ job, caller, identity }: Request): void {
    const asked = this.#asked.get(caller) ?? new Map<string, Job>();
    for (const [key, earlier] of asked) if (!isJoinable(earlier)) asked.delete(key);
    this.#asked.set(caller, asked.set(identity, job));
  }

  /** Makes the job join an identical earlier call, if there is one. */
  join({ job, caller, identity }: Request): Job | undefined {
    const earlier = this.#asked.get(caller)?.get(identity);
    return (job.duplicateOf = earlier !== job && earlier && isJoinable(earlier) ? earlier : undefined);
  }
}

function isJoinable({ record, collected }: Job): boolean {
  if (record.endedAt === null) return true;
  const answered = record.approvedBy !== null || record.refusal === 'denied';
  return answered && !collected && Date.now() - record.endedAt < limits.approvalSeconds * 1000;
}
