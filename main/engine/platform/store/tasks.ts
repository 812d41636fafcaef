import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { taskStatus, type TaskNote, type TaskStatus, type TaskView } from '../../../contract/tasks.ts';
import { inTransaction, rowOf } from './database.ts';
import { defineContainsWords } from './word-search.ts';

export interface Task extends Omit<TaskView, 'serverNames' | 'lastNote' | 'rollBack'> {
  serverIds: string[];
}

export interface TaskSearch {
  /** Words that must all be in the goal or the notes. */
  query?: string | undefined;
  statuses?: readonly TaskStatus[] | undefined;
  before?: string | null;
  oldestFirst?: boolean | undefined;
}

const taskRow = z.object({
  id: z.number(),
  goal: z.string(),
  status: taskStatus,
  client: z.string(),
  startedAt: z.number(),
  updatedAt: z.number(),
  serverIds: z.string(),
});
const noteRow = z.object({ at: z.number(), by: z.string(), status: taskStatus.nullable(), text: z.string() });

const SELECT = `SELECT id, goal, status, client, started_at AS startedAt, updated_at AS updatedAt,
  (SELECT json_group_array(server_id) FROM task_servers WHERE task_id = id) AS serverIds FROM tasks`;
const WORDS = `goal || ' ' || (SELECT coalesce(group_concat(text, ' '), '') FROM task_notes WHERE task_id = id)`;

function parse(found: unknown): Task {
  const row = taskRow.parse(found);
  return { ...row, id: `k${row.id}`, serverIds: z.array(z.string()).parse(JSON.parse(row.serverIds)) };
}

/** Tasks, their notes, and which one each bridge is working on. Masking is the caller's duty. */
export class Tasks {
  readonly #database: DatabaseSync;
  readonly #changed: (task: string) => void;
  readonly #current;

  constructor(database: DatabaseSync, changed: (task: string) => void) {
    this.#database = database;
    this.#changed = changed;
    defineContainsWords(database);
    this.#current = database.prepare('SELECT task_id FROM current_tasks WHERE bridge = ?');
  }

  start(goal: string, client: string): string {
    const now = Date.now();
    const added = this.#database
      .prepare("INSERT INTO tasks VALUES (NULL, ?, 'active', ?, ?, ?)")
      .run(goal, client, now, now);
    const id = `k${added.lastInsertRowid}`;
    this.#changed(id);
    return id;
  }

  /** A task that is not active is no bridge's current task. */
  update(
    id: string,
    by: string,
    next: { goal?: string | undefined; status?: TaskStatus | undefined; note?: string | undefined },
  ): void {
    const row = rowOf('k', id);
    const status = next.status === this.find(id)?.status ? undefined : next.status;
    const run = (sql: string, ...values: (string | number | null)[]) =>
      this.#database.prepare(sql).run(...values);
    inTransaction(this.#database, () => {
      run(
        'UPDATE tasks SET goal = coalesce(?, goal), status = coalesce(?, status), updated_at = ? WHERE id = ?',
        next.goal ?? null,
        status ?? null,
        Date.now(),
        row,
      );
      if (status ?? next.note)
        run(
          'INSERT INTO task_notes VALUES (?, ?, ?, ?, ?)',
          row,
          Date.now(),
          by,
          status ?? null,
          next.note ?? '',
        );
      if (status && status !== 'active') run('DELETE FROM current_tasks WHERE task_id = ?', row);
    });
    this.#changed(id);
  }

  /** Notes that a call of the task went to this server. */
  addServer(id: string, serverId: string): void {
    const added = this.#database
      .prepare('INSERT OR IGNORE INTO task_servers VALUES (?, ?)')
      .run(rowOf('k', id), serverId);
    if (added.changes > 0) this.#changed(id);
  }

  currentOf(bridge: string): string | undefined {
    const row = this.#current.get(bridge);
    return row && `k${Number(row.task_id)}`;
  }

  /** The task that the bridge leaves is paused, unless another bridge is working on it. */
  makeCurrent(bridge: string, by: string, id: string): void {
    const left = this.currentOf(bridge);
    this.#database.prepare('INSERT OR REPLACE INTO current_tasks VALUES (?, ?)').run(bridge, rowOf('k', id));
    if (left === undefined) return;
    const worked = this.#database
      .prepare('SELECT 1 FROM current_tasks WHERE task_id = ?')
      .get(rowOf('k', left));
    if (!worked) this.update(left, by, { status: 'paused' });
  }

  find(id: string): Task | undefined {
    const row = this.#database.prepare(`${SELECT} WHERE id = ?`).get(rowOf('k', id));
    return row && parse(row);
  }

  notes(id: string): TaskNote[] {
    return this.#database
      .prepare('SELECT at, author AS by, status, text FROM task_notes WHERE task_id = ? ORDER BY rowid')
      .all(rowOf('k', id))
      .map((row) => noteRow.parse(row));
  }

  /** The text of its latest note that is not Gatehouse's own. */
  lastNote(id: string): string | undefined {
    return this.notes(id).findLast(({ text, by }) => text && by !== 'Gatehouse')?.text;
  }

  /** Whether the history has forgotten some of its calls, which is the one thing that Gatehouse itself notes. */
  hasGaps(id: string): boolean {
    const query = "SELECT 1 FROM task_notes WHERE task_id = ? AND author = 'Gatehouse' AND status IS NULL";
    return this.#database.prepare(query).get(rowOf('k', id)) !== undefined;
  }

  /** The first `limit` tasks that match and that `keep` accepts. */
  list(search: TaskSearch, limit: number, keep: (task: Task) => boolean = () => true): Task[] {
    const rows = this.#database
      .prepare(
        `${SELECT} WHERE id < :before AND status IN (SELECT value FROM json_each(:statuses))
         AND (:query = '' OR contains_words(${WORDS}, :query)) ORDER BY id ${search.oldestFirst ? 'ASC' : 'DESC'}`,
      )
      .iterate({
        before: search.before ? rowOf('k', search.before) : Number.MAX_SAFE_INTEGER,
        statuses: JSON.stringify(search.statuses ?? taskStatus.options),
        query: search.query ?? '',
      });
    const tasks: Task[] = [];
    for (const row of rows) {
      if (tasks.length >= limit) break;
      const task = parse(row);
      if (keep(task)) tasks.push(task);
    }
    return tasks;
  }

  /** A task stays while any of its calls or changes does. With `unfinishedToo` off, so does an unfinished one. */
  forgetBefore(time: number, unfinishedToo: boolean): void {
    this.#database
      .prepare(
        `DELETE FROM tasks WHERE updated_at < ? AND (? OR status NOT IN ('active', 'paused'))
         AND NOT EXISTS (SELECT 1 FROM calls WHERE task_id = tasks.id)
         AND NOT EXISTS (SELECT 1 FROM changes WHERE task_id = tasks.id)`,
      )
      .run(time, Number(unfinishedToo));
  }
}
