import { truncate } from '../../../contract/result.ts';
import type { TaskDetail, TaskView } from '../../../contract/tasks.ts';
import type { Report } from '../../../contract/window.ts';
import { undoReport } from '../../core/window/reports.ts';
import type { Task } from '../../platform/store/tasks.ts';
import { receiptOf } from './receipt.ts';
import { canRollBack, serverNameOf, type ReceiptDeps } from './task-history.ts';

const NOTE_CHARACTERS = 200;

function unfinishedRollBack(task: string, deps: ReceiptDeps): Report | null {
  const last = deps.calls.lastRollBack(task);
  if (!last || last.record.endedAt === null) return null;
  const report = undoReport(last);
  return (!report.ok || last.record.headers.skipped) && canRollBack(task, deps) ? report : null;
}

export function taskView({ serverIds, ...task }: Task, deps: ReceiptDeps): TaskView {
  const note = deps.tasks.lastNote(task.id);
  return {
    ...task,
    serverNames: serverIds.map((id) => serverNameOf(deps, id)).sort(),
    lastNote: note ? truncate(note.replace(/\s+/g, ' '), NOTE_CHARACTERS) : null,
    rollBack: unfinishedRollBack(task.id, deps),
  };
}

export function taskDetail(task: Task, deps: ReceiptDeps): TaskDetail {
  return {
    task: taskView(task, deps),
    notes: deps.tasks.notes(task.id),
    receipt: receiptOf(task.id, deps),
  };
}
