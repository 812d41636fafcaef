/** The last moment of a change to a database, after which it is known to be in effect, or nothing is known. */
import type { Outcome } from '../../core/jobs/job.ts';
import type { ApplyContext } from '../../core/pipeline/operation-kind.ts';
import { unlessAborted } from '../../platform/async/signals.ts';
import { DatabaseError } from './connection/driver.ts';
import type { Session } from './connection/session.ts';
import { discardRows, type Kept } from './undo/kept-rows.ts';

export const unknownOutcome = (what: string): Outcome => ({
  status: 'outcome_unknown',
  headers: { note: `${what} Look with db_read before you try again.` },
  forOwner: `${what} Look at the database before it is tried again.`,
});

export const LOST_AT_COMMIT = unknownOutcome(
  'The connection was lost just as the database was told to commit. Either all of the change is in effect or none of it.',
);

/** False if the answer never came. A stop no longer counts here, since it could only hide the answer. */
export async function commit(session: Session): Promise<boolean> {
  try {
    await unlessAborted(
      session.driver.query('COMMIT', () => undefined),
      session.closed,
    );
    return true;
  } catch (error) {
    if (error instanceof DatabaseError && error.type === 'constraint') throw error;
    return false;
  }
}

/** Commits once `prepare` has checked the change and recorded its undo. If either fails, the kept rows go too. */
export async function commitKept(
  context: ApplyContext,
  session: Session,
  kept: Kept | undefined,
  prepare: () => void,
): Promise<boolean> {
  try {
    context.job.signal.throwIfAborted();
    prepare();
    return await commit(session);
  } catch (error) {
    session.close();
    context.change.drop();
    if (kept) await discardRows(context, kept);
    throw error;
  }
}
