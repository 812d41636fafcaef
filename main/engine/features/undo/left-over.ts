/** What a roll-back leaves: the work that it cannot undo, and what is still open. */
import { oneLine } from '../../../contract/result.ts';
import type { Server } from '../../../contract/settings.ts';
import type { ReceiptLine } from '../../../contract/tasks.ts';
import type { RollBackDeps } from './roll-back-steps.ts';

export const LISTED = 50;

type Left = Record<'lasting' | 'unknown' | 'running', ReceiptLine[]>;

export function leftOf(task: string, { taskReader, jobs }: RollBackDeps): Left {
  const { permanent, unknown, doubtful, running } = taskReader.receipt(task);
  const tried = new Set(taskReader.changesToReverse(task).map(({ job }) => job));
  return {
    lasting: [...permanent, ...doubtful.filter(({ job }) => !tried.has(job))],
    unknown,
    running: running.filter(({ job }) => jobs.recordOf(job)?.undoes === undefined),
  };
}

/** Whoever reads the result later may be let into its first server alone, so of the others it gives only ids. */
export function leftWords(
  task: string,
  { lasting, unknown, running }: Left,
  server: Server,
  { taskReader }: RollBackDeps,
): string[] {
  const failed = new Map(taskReader.changes(task).flatMap((one) => (one.failed ? [[one.job, one.id]] : [])));
  const advice = (job: string) => {
    const change = failed.get(job);
    return change
      ? ` (it failed, so its undo was not run: if it did part of its work, undo ${change} by itself)`
      : '';
  };
  const listed = (title: string, lines: ReceiptLine[]) => {
    const shown = lines
      .slice(0, LISTED)
      .map(
        ({ job, serverName, text }) =>
          `  ${job} on ${serverName}${serverName === server.name ? `: ${oneLine(text)}` : ''}${advice(job)}`,
      );
    const more = lines.length > LISTED ? [`  and ${lines.length - LISTED} more: see history_search`] : [];
    return lines.length === 0 ? [] : [title, ...shown, ...more];
  };
  return [
    ...listed('Cannot be undone:', lasting),
    ...listed('Whatever these changed, if anything, stays:', unknown),
    ...listed('Still open:', running),
  ];
}
