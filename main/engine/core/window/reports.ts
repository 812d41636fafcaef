import { explanationOf } from '../../../contract/call-words.ts';
import type { Report } from '../../../contract/window.ts';
import type { Job } from '../jobs/job.ts';

/** How a call that the owner made in the window has ended. */
export function reportOf({ record, view }: Job, done: string): Report {
  if (record.status !== 'done' || record.headers.succeeded === 'no')
    return { ok: false, message: explanationOf(view) ?? 'It did not succeed. Activity has the details.' };
  if (record.signal === null && !record.exitCode)
    return { ok: true, message: [done, view.forOwner].filter(Boolean).join(' ') };
  return {
    ok: false,
    message: `The command failed (${record.signal ?? `exit code ${String(record.exitCode)}`}). Its output is in Activity.`,
  };
}
