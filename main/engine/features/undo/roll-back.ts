/** Reverses a task's changes, newest first. Each is an ordinary undo with a job of its own, under one approval. */
import { remark } from '../../../contract/effects.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { OnConflict } from '../../../contract/undo.ts';
import type { Section } from '../../../contract/views.ts';
import { counted } from '../../../contract/words.ts';
import { ANY_SERVER } from '../../core/access/caller.ts';
import { noSuchTask } from '../../core/access/task-access.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Action } from '../../core/pipeline/tool.ts';
import type { Judge } from '../../core/plans/judge.ts';
import { withHazards, type Operation, type Plan } from '../../core/plans/plan.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { leftOf, leftWords, requireQuiet, rollBackReport, type RollBackDeps } from './roll-back-report.ts';
import { undoAction, type UndoDeps } from './undo-change.ts';

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    undo_step: { change: string; onConflict: OnConflict; sections: Section[] };
  }
}

export const undoStepKind = (deps: UndoDeps): OperationKind<'undo_step'> => ({
  sections: ({ params }) => params.sections,
  resolve: ({ params }) => undoAction(deps, params.change, params.onConflict),
});

export function planRollBack(
  deps: RollBackDeps,
  task: Task,
  changes: Change[],
  onConflict: OnConflict,
  judgeOf: (serverId: string) => Judge,
): Plan {
  const { serverName } = deps.taskReader;
  const many = new Set(changes.map(({ serverId }) => serverId)).size > 1;
  const operations = changes.map((change, index): Operation => {
    const { id, serverId, title, sudo, user = 'root' } = change;
    const { sections, ...prediction } = deps.undo.preview(change, judgeOf(serverId));
    const label = `${index + 1}. Undo "${title}"${many ? ` on ${serverName(serverId)}` : ''}${sudo ? `, as ${user}` : ''}`;
    const labelled = sections.map((part, place) => (place === 0 ? { ...part, label } : part));
    return {
      kind: 'undo_step',
      serverId,
      params: { change: id, onConflict, sections: labelled },
      ...prediction,
    };
  });
  const stays = leftOf(task.id, deps).lasting.map((line) => oneLine(`${line.serverName}: ${line.text}`));
  const order = changes.map(({ id, serverId }) => `${id} on ${serverName(serverId)}`);
  return {
    operations,
    sequence: {
      title: `Roll back "${task.goal}"`,
      reason: null,
      before: [],
      after: section('Cannot be undone, and stays', 'list', stays.join('\n')),
      effects: [
        remark(`reverses ${counted(changes.length, 'change')}, newest first, and stops if one fails`),
      ],
      hazards: [],
      undo: { possible: true, text: 'Each undo is a change of its own, on the Files tab.' },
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
  const changes = deps.taskReader.changesToReverse(task.id);
  const [first, ...others] = new Set(changes.map(({ serverId }) => serverId));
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
        const words = `${task.id} has no change in effect that can be undone. Nothing was changed.`;
        throw new Refusal('conflict', {
          owner: words,
          assistant: [words, ...leftWords(task.id, leftOf(task.id, deps), server, deps)].join('\n'),
        });
      }
      requireQuiet(task.id, job, deps);
      const judges = new Map<string, Judge>();
      for (const other of others) judges.set(other, await judgeOf(deps.servers.get(other)));
      const judgeFor = (serverId: string) => judges.get(serverId) ?? judge;
      const ofSudo = job.record.byOwner
        ? []
        : changes.flatMap((change) => judgeFor(change.serverId).sudo(change));
      return withHazards(planRollBack(deps, task, changes, onConflict, judgeFor), ofSudo);
    },
    startReport: (context) => rollBackReport(deps, task, changes, context),
  };
}
