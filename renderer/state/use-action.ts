import { useState } from 'react';
import { messageOf } from '../../main/contract/refusal.ts';
import type { Report } from '../../main/contract/window.ts';

export interface Action {
  run: (work: () => Promise<unknown>) => void;
  /** Like `run`, for work that answers with words for the owner. Null means that there is nothing to say. */
  runAndReport: (work: () => Promise<Report | null>) => void;
  pending: boolean;
  /** How the last run ended, if it failed or had something to say. */
  report: Report | null;
  dismiss: () => void;
}

/** Something that the owner sets going, with its progress and its outcome. */
export function useAction(): Action {
  const [underWay, setUnderWay] = useState(0);
  const [report, setReport] = useState<Report | null>(null);

  function runAndReport(work: () => Promise<Report | null>): void {
    setUnderWay((count) => count + 1);
    setReport(null);
    void work()
      .catch((error: unknown) => ({ ok: false, message: messageOf(error) }))
      .then((outcome) => {
        if (outcome) setReport(outcome);
        setUnderWay((count) => count - 1);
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
      setReport(null);
    },
  };
}
