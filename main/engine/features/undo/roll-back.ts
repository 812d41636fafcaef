/** Reverses a task's changes and repeats its checks and reloads. Each step has a job of its own, under one approval. */
import { remark } from '../../../contract/effects.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { ReceiptLine } from '../../../contract/tasks.ts';
import type { OnConflict } from '../../../contract/undo.ts';
import { counted } from '../../../contract/words.ts';
import { ANY_SERVER } from '../../core/access/caller.ts';
import { noSuchTask } from '../../core/access/task-access.ts';
import type { Job } from '../../core/jobs/job.ts';
import { section } from '../../core/pipeline/card.ts';
import type { Action } from '../../core/pipeline/tool.ts';
import type { Judge } from '../../core/plans/judge.ts';
import { withHazards, type Plan } from '../../core/plans/plan.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { leftOf, leftWords } from './left-over.ts';
import { RollBackReport } from './roll-back-report.ts';
import {
  rerunStep,
  runAsOf,
  serverIdOf,
  stepsOf,
  undoStep,
  type RollBackDeps,
  type Step,
} from './roll-back-steps.ts';

const ON_CONFLICT: Record<OnConflict, string> = {
  stop: '',
  skip: ', and skips files that were changed again later',
  replace: ', and replaces files that were changed again later, keeping a copy',
};

/** Work that is under way would change things behind the roll-back, and a second roll-back would undo twice. */
function requireQuiet(task: string, job: Job, { taskReader }: RollBackDeps): void {
  const busy = taskReader
    .calls(task)
    .find(
      ({ id, record }) =>
        id !== job.id && record.endedAt === null && record.intent && record.effects && !record.detached,
    );
  const words = 'of this task is still running. Wait for it or stop it, then roll back. Nothing was changed.';
  if (busy) throw new Refusal('conflict', { owner: `A step ${words}`, assistant: `${busy.id} ${words}` });
}

function planRollBack(
  deps: RollBackDeps,
  task: Task,
  steps: Step[],
  onConflict: OnConflict,
  judgeOf: (serverId: string) => Judge,
): Plan {
  const nameOf = (step: Step) => deps.taskReader.serverName(serverIdOf(step));
  const many = new Set(steps.map(serverIdOf)).size > 1;
  const operations = steps.map((step, index) => {
    const { sudo, user = 'root' } = runAsOf(step);
    const label = `Step ${index + 1}${many ? `, on ${nameOf(step)}` : ''}${sudo ? `, as ${user}` : ''}`;
    const judge = judgeOf(serverIdOf(step));
    return 'change' in step
      ? undoStep(deps, step.change, onConflict, label, judge)
      : rerunStep(deps, task.id, step.rerun, label, judge);
  });
  const { lasting, unknown } = leftOf(task.id, deps);
  const listed = (title: string, lines: ReceiptLine[]) =>
    section(title, 'list', lines.map((line) => oneLine(`${line.serverName}: ${line.text}`)).join('\n'));
  const order = steps.flatMap((step) => ('change' in step ? `${step.change.id} on ${nameOf(step)}` : []));
  const reversal = `reverses ${counted(order.length, 'change')}, newest first${ON_CONFLICT[onConflict]}`;
  return {
    operations,
    sequence: {
      title: `Roll back "${task.goal}"`,
      reason: null,
      before: [],
      after: [
        ...listed('Cannot be undone, and stays', lasting),
        ...listed('Whatever these changed, if anything, stays', unknown),
      ],
      effects: order.length > 0 ? [remark(reversal)] : [],
      hazards: [],
      // The steps keep the details, each under its own server.
      recorded: section('Changes to reverse', 'list', order.join('\n')),
      stepReason: `Rolling back ${task.id}`,
    },
  };
}

export function rollBackAction(deps: RollBackDeps, id: string, onConflict: OnConflict): Action {
  const task = deps.tasks.find(id);
  if (!task) {
    const missing = noSuchTask(id);
    return { kind: 'action', summary: id, target: { missing }, plan: () => Promise.reject(missing) };
  }
  const steps = stepsOf(task.id, deps);
  const [first, ...others] = new Set(steps.map(serverIdOf));
  const touched = task.serverIds.length > 0 ? { anyOf: task.serverIds } : ANY_SERVER;
  return {
    kind: 'action',
    summary: `${task.id}: ${task.goal}`,
    target: first === undefined ? touched : { id: first },
    alsoOn: others,
    undoes: task.id,
    // Each step asks for a POSIX shell if it needs one.
    plain: true,
    alwaysChanges: true,
    async plan({ job, server, judge, judgeOf }) {
      if (first === undefined) {
        const words = 'has no change in effect that can be undone. Nothing was changed.';
        throw new Refusal('conflict', {
          owner: `The task ${words}`,
          assistant: [`${task.id} ${words}`, ...leftWords(task.id, leftOf(task.id, deps), server, deps)].join(
            '\n',
          ),
        });
      }
      requireQuiet(task.id, job, deps);
      const judges = new Map<string, Judge>();
      for (const other of others) judges.set(other, await judgeOf(deps.servers.get(other)));
      const judgeFor = (serverId: string) => judges.get(serverId) ?? judge;
      const ofSudo = job.record.byOwner
        ? []
        : steps.flatMap((step) => judgeFor(serverIdOf(step)).sudo(runAsOf(step)));
      return withHazards(planRollBack(deps, task, steps, onConflict, judgeFor), ofSudo);
    },
    startReport(context) {
      requireQuiet(task.id, context.job, deps);
      return new RollBackReport(deps, task.id, steps, context);
    },
  };
}
