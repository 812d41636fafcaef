import { explanationOf } from '../../../contract/call-words.ts';
import type { Report } from '../../../contract/window.ts';
import type { StoredCall } from '../../platform/store/calls.ts';
import { viewOf } from '../jobs/job.ts';

/** How a call that the owner made in the window has ended. */
export function reportOf(call: StoredCall, done: string): Report {
  const [{ record }, view] = [call, viewOf(call)];
  if (record.status !== 'done' || record.headers.succeeded === 'no')
    return { ok: false, message: explanationOf(view) ?? 'It did not succeed. Activity has the details.' };
  if (record.signal === null && !record.exitCode)
    return { ok: true, message: [done, view.forOwner].filter(Boolean).join(' ') };
  return {
    ok: false,
    message: `The command failed (${record.signal ?? `exit code ${String(record.exitCode)}`}). Its output is in Activity.`,
  };
}

/** How an undo or a roll-back has ended. `done` is said first if it went well. */
export function undoReport(call: StoredCall, done = ''): Report {
  const { headers, forOwner } = call.record;
  const report = reportOf(call, done);
  if (!report.ok)
    return { ...report, message: forOwner ?? report.message, ...(headers.conflicts && { conflicts: true }) };
  return headers.skipped ? { ...report, partly: true } : report;
}
