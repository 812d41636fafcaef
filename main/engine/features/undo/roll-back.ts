/** Reverses a task's changes, newest first. Each is an ordinary undo with a job of its own, under one approval. */
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { ReceiptLine } from '../../../contract/tasks.ts';
import { tools } from '../../../contract/tools.ts';
import type { Card } from '../../../contract/views.ts';
import { counted } from '../../../contract/words.ts';
import { noSuchTask } from '../../core/access/task-access.ts';
import { outcomeLine, quoted } from '../../core/jobs/fan-out-result.ts';
import { endedWell, type Outcome } from '../../core/jobs/job.ts';
import {
  ANY_SERVER,
  section,
  tool,
  type Plan,
  type PlannedCall,
  type Planning,
  type Services,
} from '../../core/pipeline/tool.ts';
import type { Facts } from '../../platform/hosts/host.ts';
import { mayBeInEffect, type Change } from '../../platform/store/changes.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { describeCommand } from '../commands/prediction.ts';
import { fileCautions, pathsOf } from '../files/operation.ts';
import { commandBack, undoCall } from '../files/undo.ts';
import { callsOf, canReverse, changesOf, receiptOf, serverNameOf } from '../tasks/receipt.ts';

const LISTED = 50;
const OUTPUT_CHARACTERS = 3000;

export const changesToReverse = (task: string, services: Services) =>
  changesOf(task, services).filter((change) => canReverse(change, services));

/** Removed lines and then added ones, each perhaps with its remark about a missing line end. */
const CHANGED_LINES = /^(?=[-+])((?:-.*\n(?:\\.*\n)?)*)((?:\+.*\n(?:\\.*\n)?)*)/gm;

const mirrored = (diff: string) =>
  `${diff}\n`
    .replace(CHANGED_LINES, '$2$1')
    .replace(/^@@ -(\S+) \+(\S+) @@|^[-+]/gm, (mark, old?: string, next?: string) =>
      old === undefined ? (mark === '-' ? '+' : '-') : `@@ -${next ?? ''} +${old} @@`,
    )
    .slice(0, -1);

function describeUndo(
  change: Change,
  services: Services,
  facts: Facts | undefined,
): Pick<Plan, 'mustAsk'> & Pick<Card, 'sections' | 'effects' | 'warnings'> {
  const judging = { ...services, server: services.servers.get(change.serverId), facts };
  const back = services.changes.undoRecord(change.id);
  if (back.kind === 'command') {
    const { card, mustAsk } = describeCommand(judging, commandBack(change, back), change.sudo);
    const doubt =
      change.state === 'unknown'
        ? [
            `It is not known whether "${change.title}" is in effect. Its undo command may run for a second time, or remove what it never made.`,
          ]
        : [];
    return {
      mustAsk: mustAsk || doubt.length > 0,
      effects: card.effects,
      warnings: [...doubt, ...card.warnings],
      sections: card.sections.filter(({ label }) => label !== 'Undo command'),
    };
  }
  const { warnings, mustAsk } = fileCautions(judging, pathsOf(back.root, back.steps), {});
  const diff = change.sections.find(({ kind }) => kind === 'diff');
  const paths = back.steps.map(
    ({ path, before }) => `${before.kind === 'missing' ? 'remove' : 'put back'} ${oneLine(path)}`,
  );
  const isNew = back.steps.some(({ path, before }) => path === back.root && before.kind === 'missing');
  return {
    mustAsk,
    warnings,
    effects: [isNew ? `removes ${back.root}` : `puts ${back.root} back as it was`],
    sections:
      diff && !isNew
        ? section('Changes', 'diff', mirrored(diff.text))
        : section('Files', 'list', paths.join('\n')),
  };
}

/** What a roll-back leaves: the work that it cannot undo, and what is still open. */
interface Left {
  lasting: ReceiptLine[];
  running: ReceiptLine[];
}

function leftOf(task: string, services: Services): Left {
  const { permanent, doubtful, running } = receiptOf(task, services);
  const tried = new Set(changesToReverse(task, services).map(({ job }) => job));
  return {
    lasting: [...permanent, ...doubtful.filter(({ job }) => !tried.has(job))],
    running: running.filter(({ job }) => services.jobs.recordOf(job)?.tool !== 'remote_undo'),
  };
}

export function describeRollBack(
  task: Task,
  changes: Change[],
  services: Services,
  facts = new Map<string, Facts>(),
): Pick<Plan, 'mustAsk' | 'card'> {
  const many = new Set(changes.map(({ serverId }) => serverId)).size > 1;
  const parts = changes.map((change, index) => ({
    ...describeUndo(change, services, facts.get(change.serverId)),
    heading: `${index + 1}. Undo "${change.title}"${many ? ` on ${serverNameOf(services, change.serverId)}` : ''}${change.sudo ? `, as ${change.user ?? 'root'}` : ''}`,
  }));
  const stays = leftOf(task.id, services).lasting.map(({ serverName, text }) =>
    oneLine(`${serverName}: ${text}`),
  );
  const all = (part: 'effects' | 'warnings') => [...new Set(parts.flatMap((one) => one[part]))];
  const otherUsers = [...new Set(changes.flatMap(({ user }) => user ?? []))];
  return {
    mustAsk: parts.some((part) => part.mustAsk),
    card: {
      title: `Roll back "${task.goal}"`,
      sudo: changes.some(({ sudo, user }) => sudo && user === undefined),
      ...(otherUsers.length > 0 && { otherUsers }),
      reason: null,
      sections: [
        ...parts.flatMap(({ heading, sections }) =>
          sections.map((part, index) => (index === 0 ? { ...part, label: heading } : part)),
        ),
        ...section('Cannot be undone, and stays', 'list', stays.join('\n')),
      ],
      effects: [
        `reverses ${counted(changes.length, 'change')}, newest first, and stops if one fails`,
        ...all('effects'),
      ],
      warnings: all('warnings'),
      undo: { possible: true, text: 'Each undo is a change of its own, on the Files tab.' },
    },
  };
}

/** Whoever reads the result later may be let into its first server alone, so of the others it gives only ids. */
function leftWords(task: string, { lasting, running }: Left, planning: Planning): string[] {
  const { server } = planning;
  const failed = new Map(changesOf(task, planning).flatMap((one) => (one.failed ? [[one.job, one.id]] : [])));
  const cure = (job: string) => {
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
          `  ${job} on ${serverName}${serverName === server.name ? `: ${oneLine(text)}` : ''}${cure(job)}`,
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
function requireQuiet(task: string, { job, ...services }: Planning): void {
  const busy = callsOf(task, services).find(
    ({ id, record }) =>
      id !== job.id && record.endedAt === null && record.intent && record.effects && !record.detached,
  );
  if (busy)
    throw new Refusal(
      'conflict',
      `${busy.id} of this task is still running. Wait for it or stop it, then roll back. Nothing was changed.`,
    );
}

async function reverseAll(task: Task, changes: Change[], planning: Planning): Promise<Outcome> {
  const { job, server, caller, servers, tasks } = planning;
  requireQuiet(task.id, planning);
  const lines: string[] = [];
  const result = (undone: number, verdict: string) => {
    const left = leftOf(task.id, planning);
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
        ...leftWords(task.id, left, planning),
      ].join('\n'),
    };
  };
  for (const [undone, change] of changes.entries()) {
    job.note(`At change ${undone + 1} of ${changes.length}.`);
    const here = change.serverId === server.id;
    const name = here
      ? `${change.id} (${oneLine(change.title)})`
      : `${change.id} on ${serverNameOf(planning, change.serverId)}`;
    const step = await planning.runStep({
      server: servers.get(change.serverId),
      caller,
      tool: 'remote_undo',
      call: undoCall(change.id, planning),
    });
    if (endedWell(step) || step.record.headers.in_effect === 'no') {
      const now = planning.changes.find(change.id);
      if (now && mayBeInEffect(now)) planning.changes.mark(change.id, 'undone');
      lines.push(
        `${name}: ${endedWell(step) ? `undone${step.record.change ? ` by ${step.record.change}` : ''}` : 'was not in effect'}`,
      );
      continue;
    }
    const { status, refusal, exitCode, signal, headers: own } = step.record;
    const why = here ? [step.text, own.note].filter(Boolean).join(' ') : '';
    lines.push(`${name}: ${outcomeLine(step)} (${step.id}). ${oneLine(why)}`.trim());
    const printed = here ? (await step.output?.read({ mode: 'auto' }))?.body : undefined;
    if (printed) lines.push(quoted(printed, OUTPUT_CHARACTERS, step.id));
    const rest = changes.slice(undone + 1).map(({ id }) => id);
    if (rest.length > 0) lines.push(`Not tried, and still in effect: ${rest.join(', ')}.`);
    const { headers, text } = result(
      undone,
      `The roll-back stopped at ${change.id}, with ${undone} of ${counted(changes.length, 'change')} undone.`,
    );
    if (refusal) throw new Refusal(refusal, text, headers);
    return {
      status: status === 'cancelled' || status === 'done' ? status : 'outcome_unknown',
      exitCode,
      signal,
      headers,
      text,
      ...(status === 'cancelled' && {
        forOwner: `The roll-back was stopped with ${undone} of ${counted(changes.length, 'change')} undone. The rest is still in effect.`,
      }),
    };
  }
  const newer = changesToReverse(task.id, planning).map(({ id }) => id);
  if (newer.length > 0) {
    const { headers, text } = result(
      changes.length,
      `The task made ${newer.join(', ')} meanwhile, which the approval did not cover. Roll back again.`,
    );
    throw new Refusal('conflict', text, { ...headers, succeeded: 'no' });
  }
  tasks.update(task.id, caller.name, { status: 'rolled_back' });
  return {
    status: 'done',
    ...result(changes.length, 'Rolled back. A service that has read these files may need a reload.'),
  };
}

function rollBackCall(id: string, services: Services): PlannedCall {
  const task = services.tasks.find(id);
  const changes = task ? changesToReverse(task.id, services) : [];
  const [first, ...others] = new Set(changes.map(({ serverId }) => serverId));
  const touched = task?.serverIds.length ? { anyOf: task.serverIds } : ANY_SERVER;
  return {
    summary: task ? `${task.id}: ${task.goal}` : id,
    target: task ? (first === undefined ? touched : { id: first }) : { missing: noSuchTask(id) },
    alsoOn: others,
    // Each step asks for a POSIX shell if it needs one.
    plain: true,
    sudo: false,
    alwaysChanges: true,
    async prepare(planning) {
      if (!task) throw noSuchTask(id);
      if (first === undefined) {
        const words = [`${task.id} has no change in effect that can be undone. Nothing was changed.`];
        throw new Refusal(
          'conflict',
          [...words, ...leftWords(task.id, leftOf(task.id, planning), planning)].join('\n'),
        );
      }
      requireQuiet(task.id, planning);
      const facts = new Map([[first, planning.remote.facts]]);
      for (const other of others) facts.set(other, await planning.factsOf(planning.servers.get(other)));
      const { card, mustAsk } = describeRollBack(task, changes, planning, facts);
      const order = changes.map((change) => `${change.id} on ${serverNameOf(planning, change.serverId)}`);
      return {
        changes: true,
        mustAsk,
        card,
        // The steps keep the details, each under its own server.
        recorded: section('Changes to reverse', 'list', order.join('\n')),
        run: () => reverseAll(task, changes, planning),
      };
    },
  };
}

export const remoteUndo = tool(tools.remote_undo, ({ change, task, wait_s }, services) => {
  if (change !== undefined) return { ...undoCall(change, services), waitSeconds: wait_s };
  if (task !== undefined) return { ...rollBackCall(task, services), waitSeconds: wait_s };
  throw new Refusal('invalid_arguments', 'Give change or task.');
});
