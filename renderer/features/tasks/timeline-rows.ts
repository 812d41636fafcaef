/** Puts a task's calls and notes in the order in which they happened. */
import type { TaskNote, TimelineEntry } from '../../../main/contract/tasks.ts';

export type TimelineRow =
  | { key: string; at: number; note: TaskNote }
  | { key: string; at: number; entry: TimelineEntry; steps: TimelineEntry[] };

/** Unless the calls are `complete`, later notes are held back, or they would stand before calls that preceded them. */
export function rowsOf(entries: TimelineEntry[], notes: TaskNote[], complete: boolean): TimelineRow[] {
  const steps = new Map<string | null, TimelineEntry[]>();
  const rows: TimelineRow[] = [];
  for (const entry of entries) {
    const { job, parent, tool, status, startedAt } = entry.call;
    // Its note says the same in fewer words.
    if (tool === 'task_update' && status !== 'refused') continue;
    const siblings = steps.get(parent);
    const own = siblings ?? [];
    steps.set(job, own);
    if (siblings) siblings.push(entry);
    else rows.push({ key: job, at: startedAt, entry, steps: own });
  }
  const until = complete ? Infinity : (entries.at(-1)?.call.startedAt ?? 0);
  const noteRows = notes.map((note, index) => ({ key: `note ${index}`, at: note.at, note }));
  return [...noteRows.filter(({ at }) => at <= until), ...rows].sort((a, b) => a.at - b.at);
}
