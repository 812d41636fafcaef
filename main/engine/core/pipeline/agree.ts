/** Gets the yes for a plan, and keeps it valid until the plan runs. */
import { outgrows, uncoveredHazard } from '../plans/decide.ts';
import { scopeOf } from '../plans/plan.ts';
import type { Consent } from './consent.ts';
import type { Draft } from './draft.ts';

interface Agreeing {
  /** The owner approved an earlier attempt, which turned out to do more than its plan. */
  wasAsked: boolean;
  lookAtSites: () => Promise<void>;
  /** Waits for a turn among the changes that run without a card, and gives the function that ends it. */
  takeTurn: () => Promise<() => void>;
}

/**
 * Says who approved. After a wait it plans again, and asks again if the plan has grown. The look at the sites is such
 * a wait, so it comes before the last check.
 */
export async function agree(draft: Draft, consent: Consent, { wasAsked, lookAtSites, takeTurn }: Agreeing) {
  if (wasAsked) await consent.askAgain(draft);
  let approvedBy = wasAsked ? 'owner' : await consent.obtain(draft);
  if (approvedBy === 'allowance') {
    const endTurn = await takeTurn();
    await lookAtSites();
    if (draft.isStale) await draft.revise();
    if (consent.isStillAllowed?.(draft)) return approvedBy;
    endTurn();
    await consent.askAgain(draft);
    approvedBy = 'owner';
  }
  await lookAtSites();
  while (draft.isStale) {
    const agreed = scopeOf(draft.plan);
    await draft.revise();
    const now = scopeOf(draft.plan);
    if (!uncoveredHazard(now, agreed) && !(approvedBy === 'owner' && outgrows(now, agreed))) break;
    await consent.askAgain(draft);
    approvedBy = 'owner';
    await lookAtSites();
  }
  return approvedBy;
}
