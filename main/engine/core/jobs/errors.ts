import { messageOf, Refusal, withAdvice } from '../../../contract/refusal.ts';
import { ConnectionLost } from '../../platform/hosts/host.ts';
import { Stopped, type Job, type Outcome } from './job.ts';

/** What an error that ended a job means for the server. */
export function resultOfError(error: unknown, job: Job): Outcome | Refusal {
  const cause: unknown = job.signal.aborted && !(error instanceof Refusal) ? job.signal.reason : error;
  if (cause instanceof Refusal) return cause;
  if (cause instanceof Stopped)
    return { status: 'cancelled', headers: { note: `${cause.message} Nothing was changed.` } };
  if (cause instanceof ConnectionLost)
    return new Refusal(
      'ssh_failed',
      'The connection to the server was lost. Nothing was changed; try again.',
    );
  const message = `Gatehouse failed: ${messageOf(cause)}.`;
  const { intent, effects, detached } = job.record;
  return ((intent && effects) ?? detached)
    ? { status: 'outcome_unknown', headers: { note: `${message} Look at the server before you try again.` } }
    : new Refusal(
        'app_failed',
        withAdvice(`${message} Nothing was changed on the server.`, 'Tell the owner.'),
      );
}
