import { useState } from 'react';
import { messageOf } from '../../main/contract/refusal.ts';
import type { Report } from '../../main/contract/window.ts';
import { cell, cells, useCell, type Cell } from './cell.ts';

export interface Action {
  run: (work: () => Promise<unknown>) => void;
  /** Like `run`, for work that answers with words for the owner. Null means that there is nothing to say. */
  runAndReport: (work: () => Promise<Report | null>) => void;
  pending: boolean;
  /** How the last run ended, if it failed or had something to say. */
  report: Report | null;
  dismiss: () => void;
}

const IDLE: { underWay: number; report: Report | null } = { underWay: 0, report: null };
const lasting = cells(IDLE);

/** Something that the owner sets going, with its progress and its outcome. */
export function useAction(): Action {
  const [standing] = useState(() => cell(IDLE));
  return useActionIn(standing);
}

/** An action whose progress and outcome are still there when the owner comes back from another page. */
export const useLastingAction = (key: string) => useActionIn(lasting(key));

function useActionIn(standing: Cell<typeof IDLE>): Action {
  const { underWay, report } = useCell(standing);

  function runAndReport(work: () => Promise<Report | null>): void {
    standing.set({ underWay: standing.get().underWay + 1, report: null });
    void work()
      .catch((error: unknown) => ({ ok: false, message: messageOf(error) }))
      .then((outcome) => {
        const before = standing.get();
        standing.set({ underWay: before.underWay - 1, report: outcome ?? before.report });
      });
  }

  return {
    run: (work) => {
      runAndReport(() => work().then(() => null));
    },
    runAndReport,
    pending: underWay > 0,
    report,
    dismiss: () => {
      standing.set({ ...standing.get(), report: null });
    },
  };
}
