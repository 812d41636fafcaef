/** One call on several servers. Each has a job and a plan of its own, and only so many run at once. */
import PQueue from 'p-queue';
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { unlessAborted, whenAborted } from '../../platform/async/signals.ts';
import { hasSucceeded, Stopped, type Job, type Outcome } from '../jobs/job.ts';
import type { CallConsent, Consent } from './consent.ts';
import type { FanOut } from './tool.ts';

/** Holds each approved plan back until its turn. A job keeps its place until it ends. */
export function inTurns(consent: CallConsent, members: Job[], { oneAtATime, skipsNone }: FanOut): Consent {
  const queue = new PQueue({ concurrency: oneAtATime ? 1 : limits.serversAtOnce });
  function requireNoFailure(job: Job): void {
    const failed = members.find(
      (other, index) =>
        other.ended.aborted &&
        (other.record.intent !== null || (skipsNone && index < members.indexOf(job))) &&
        (!hasSucceeded(other) || other.record.headers.site === 'broken'),
    );
    if (!oneAtATime || !failed) return;
    const what = hasSucceeded(failed) ? 'broke a site' : 'failed';
    throw new Stopped(`Not run, because it ${what} on ${failed.record.serverName ?? ''}.`);
  }
  return {
    askAgain: (draft) => consent.askAgain(draft),
    isStillAllowed: (draft) => consent.isStillAllowed(draft),
    async obtain(planned) {
      const { job } = planned;
      if (skipsNone) requireNoFailure(job);
      const approvedBy = await consent.obtain(planned);
      if (oneAtATime) {
        // In the order given. Unless none is skipped, one that is still connecting loses its place.
        await unlessAborted(consent.grace(), job.signal);
        const earlier = members
          .slice(0, members.indexOf(job))
          .filter((other) => skipsNone === true || consent.hasPlanned(other));
        await unlessAborted(Promise.all(earlier.map(({ ended }) => whenAborted(ended))), job.signal);
      }
      const turn = Promise.withResolvers<undefined>();
      void queue.add(() => {
        turn.resolve(undefined);
        return whenAborted(job.ended);
      });
      await unlessAborted(turn.promise, job.signal);
      requireNoFailure(job);
      return approvedBy;
    },
  };
}

/** The end of the whole call, from the ends of the jobs on the servers that admitted it. */
export function outcomeOfMembers(whole: Job, admitted: Job[]): Outcome | Refusal {
  const records = admitted.map(({ record }) => record);
  const refusal = records[0]?.refusal;
  if (refusal && records.every((record) => record.refusal === refusal)) {
    const begun = records.some(({ intent }) => intent);
    return new Refusal(refusal, `It ${begun ? 'succeeded' : 'ran'} on none of the servers.`);
  }
  const reached = (status: Outcome['status']) => records.some((record) => record.status === status);
  if (reached('outcome_unknown')) return { status: 'outcome_unknown' };
  return {
    status: whole.signal.aborted || (reached('cancelled') && !reached('done')) ? 'cancelled' : 'done',
  };
}
