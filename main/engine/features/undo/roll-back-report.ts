/** What a roll-back tells of its steps, and of what it leaves. */
import { explanationOf } from '../../../contract/call-words.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { Server } from '../../../contract/settings.ts';
import type { ReceiptLine } from '../../../contract/tasks.ts';
import { counted } from '../../../contract/words.ts';
import { outcomeLine, quoted } from '../../core/jobs/fan-out-result.ts';
import { endedWell, type Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { JobContext, StepReport } from '../../core/pipeline/tool.ts';
import { mayBeInEffect, type Change } from '../../platform/store/changes.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Task, Tasks } from '../../platform/store/tasks.ts';
import type { TaskReader } from '../tasks/index.ts';
import type { UndoDeps } from './undo-change.ts';

export interface RollBackDeps extends UndoDeps {
  jobs: Jobs;
  tasks: Tasks;
  servers: Servers;
  taskReader: TaskReader;
}

const LISTED = 50;
const OUTPUT_CHARACTERS = 3000;

/** What a roll-back leaves: the work that it cannot undo, and what is still open. */
interface Left {
  lasting: ReceiptLine[];
  running: ReceiptLine[];
}

export function leftOf(task: string, { taskReader, jobs }: RollBackDeps): Left {
  const { permanent, doubtful, running } = taskReader.receipt(task);
  const tried = new Set(taskReader.changesToReverse(task).map(({ job }) => job));
  return {
    lasting: [...permanent, ...doubtful.filter(({ job }) => !tried.has(job))],
    running: running.filter(({ job }) => jobs.recordOf(job)?.undoes === undefined),
  };
}

/** Whoever reads the result later may be let into its first server alone, so of the others it gives only ids. */
export function leftWords(
  task: string,
  { lasting, running }: Left,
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
    return lines.length === 0
      ? []
      : [
          title,
          ...shown,
          ...(lines.length > LISTED ? [`  and ${lines.length - LISTED} more: see history_search`] : []),
        ];
  };
  return [...listed('Cannot be undone:', lasting), ...listed('Still open:', running)];
}

/** Work that is under way would change things behind the roll-back, and a second roll-back would undo twice. */
export function requireQuiet(task: string, job: Job, { taskReader }: RollBackDeps): void {
  const busy = taskReader
    .calls(task)
    .find(
      ({ id, record }) =>
        id !== job.id && record.endedAt === null && record.intent && record.effects && !record.detached,
    );
  if (busy)
    throw new Refusal(
      'conflict',
      `${busy.id} of this task is still running. Wait for it or stop it, then roll back. Nothing was changed.`,
    );
}

export function rollBackReport(
  deps: RollBackDeps,
  task: Task,
  changes: Change[],
  { job, server, caller }: JobContext,
): StepReport {
  requireQuiet(task.id, job, deps);
  const lines: string[] = [];
  const result = (undone: number, verdict: string) => {
    const left = leftOf(task.id, deps);
    return {
      headers: {
        succeeded: undone === changes.length ? 'yes' : 'no',
        undone,
        changes: changes.length,
        cannot_undo: left.lasting.length,
      },
      text: [
        verdict,
        ...(lines.length > LISTED ? [`(The last ${LISTED} lines.)`] : []),
        ...lines.slice(-LISTED),
        ...leftWords(task.id, left, server, deps),
      ].join('\n'),
    };
  };
  return {
    noun: 'change',
    async add(step, undone) {
      const change = changes[undone];
      if (!change) throw new Error('A step has no change');
      const here = change.serverId === server.id;
      const name = here
        ? `${change.id} (${oneLine(change.title)})`
        : `${change.id} on ${deps.taskReader.serverName(change.serverId)}`;
      if (endedWell(step) || step.record.headers.in_effect === 'no') {
        const now = deps.changes.find(change.id);
        if (now && mayBeInEffect(now)) deps.changes.mark(change.id, 'undone');
        lines.push(
          `${name}: ${endedWell(step) ? `undone${step.record.change ? ` by ${step.record.change}` : ''}` : 'was not in effect'}`,
        );
        return undefined;
      }
      const { status, refusal, exitCode, signal, headers: own } = step.record;
      const why = here ? [step.text, own.note].filter(Boolean).join(' ') : '';
      lines.push(`${name}: ${outcomeLine(step)} (${step.id}). ${oneLine(why)}`.trim());
      const printed = here ? (await step.output?.read({ mode: 'auto' }))?.body : undefined;
      if (printed) lines.push(quoted(printed, OUTPUT_CHARACTERS, step.id));
      const rest = changes.slice(undone + 1).map(({ id }) => id);
      if (rest.length > 0) lines.push(`Not tried, and still in effect: ${rest.join(', ')}.`);
      const progress = `${undone} of ${counted(changes.length, 'change')}`;
      const { headers, text } = result(
        undone,
        `The roll-back stopped at ${change.id}, with ${progress} undone.`,
      );
      if (refusal)
        return new Refusal(
          refusal,
          {
            owner: `The roll-back stopped with ${progress} undone. ${explanationOf(step.view) ?? ''}`,
            assistant: text,
          },
          headers,
        );
      return {
        status: status === 'cancelled' || status === 'done' ? status : 'outcome_unknown',
        exitCode,
        signal,
        headers,
        text,
        ...(status === 'cancelled' && {
          forOwner: `The roll-back was stopped with ${progress} undone. The rest is still in effect.`,
        }),
      };
    },
    finish() {
      const newer = deps.taskReader.changesToReverse(task.id).map(({ id }) => id);
      if (newer.length > 0) {
        const { headers, text } = result(
          changes.length,
          `The task made ${newer.join(', ')} meanwhile, which the approval did not cover. Roll back again.`,
        );
        return new Refusal(
          'conflict',
          {
            owner: 'The task made more changes meanwhile. Roll back again to undo those too.',
            assistant: text,
          },
          { ...headers, succeeded: 'no' },
        );
      }
      deps.tasks.update(task.id, caller.name, { status: 'rolled_back' });
      return {
        status: 'done',
        ...result(changes.length, 'Rolled back. A service that has read these files may need a reload.'),
      };
    },
  };
}
