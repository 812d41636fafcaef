/** What kind of call it is, and its status. */
import type { CallView } from '../../../main/contract/views.ts';

export const isOwnerCall = (call: CallView) => call.client === 'You';

export const isLive = ({ status }: CallView) => status === 'running' || status === 'awaiting_owner';

/** Durations leave out the wait for the owner. */
export const runningSince = (call: CallView) => call.ranAt ?? call.startedAt;

/** Tells an event about a call's status from the far more frequent events about its output. */
export function statusChangeDetector(): (call: CallView) => boolean {
  const live = new Map<string, CallView['status']>();
  return (call) => {
    const isNew = live.get(call.job) !== call.status;
    if (isLive(call)) live.set(call.job, call.status);
    else live.delete(call.job);
    return isNew;
  };
}
