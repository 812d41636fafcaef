import { codeOf, messageOf } from '../../../contract/refusal.ts';
import { sqliteCodeOf } from './damage.ts';

const SQLITE_FULL = 13;
/** The index of SQLite's log could not grow. */
const SQLITE_IOERR_SHMSIZE = 4874;

export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    codeOf(error) === 'ENOSPC' ||
    codeOf(error) === 'EDQUOT' ||
    [SQLITE_FULL, SQLITE_IOERR_SHMSIZE].includes(sqliteCodeOf(error)) ||
    // An error from Electron's main process arrives without its code.
    /\b(ENOSPC|EDQUOT): /.test(error.message) ||
    isDiskFull(error.cause)
  );
}

/** Why something could not be written on this computer, as part of a sentence. */
export const writeFailureReason = (error: unknown) =>
  isDiskFull(error) ? "this computer's disk is full" : messageOf(error);
