import type { DatabaseSync, SQLInputValue } from 'node:sqlite';
import { z } from 'zod';
import { limits } from '../../../contract/limits.ts';
import { backlogOf } from './backlog.ts';
import { sections } from './calls.ts';
import { rowOf } from './database.ts';

/** Its kind's own schema says what else it holds. */
type StoredUndo = { kind: string };

const state = z.enum(['applied', 'undone', 'put_back', 'unknown']);
export type ChangeState = z.infer<typeof state>;

const changeRecord = z.object({
  job: z.string(),
  client: z.string(),
  /** `user@address:port` at the time. A change is only ever undone there. */
  account: z.string(),
  sudo: z.boolean(),
  /** With `sudo`, the account that made it in place of root. Its undo runs as the same. */
  user: z.string().optional(),
  title: z.string(),
  reason: z.string().nullable(),
  sections,
  undoes: z.string().nullable(),
  task: z.string().nullable().default(null),
  /** Its command ended in failure. Kept here, because a change outlives its call in the history. */
  failed: z.boolean().optional(),
  /** Its command was seen to make no difference. It is listed only for the undo command that it was given. */
  changedNothing: z.boolean().optional(),
  /** For an undo that left files alone, because they were changed since: how many, and the first few in words. */
  skipped: z.object({ count: z.int(), names: z.string() }).optional(),
  /** The owner has deleted the files that were kept for its undo. */
  emptied: z.boolean().optional(),
});
export type ChangeRecord = z.infer<typeof changeRecord>;

export type Skipped = NonNullable<ChangeRecord['skipped']>;

export type UnderWay = 'in_progress' | 'undoing';

export interface Change extends ChangeRecord {
  id: string;
  serverId: string;
  at: number;
  state: ChangeState;
  /** Set while its state is `unknown` only because a job is still making or undoing it. */
  underWay: UnderWay | null;
}

const BACKUP_MS = limits.backupDays * 86_400_000;

export const mayBeInEffect = ({ state }: Change) => state === 'applied' || state === 'unknown';

export const canUndo = (change: Change) =>
  mayBeInEffect(change) && !change.emptied && Date.now() - change.at < BACKUP_MS;

/** What the owner and the assistant are told of a change. */
export const statusOf = (change: Change) => ({
  state: change.underWay ?? change.state,
  canUndo: change.underWay === null && canUndo(change),
});

const changeRow = z.object({
  id: z.number(),
  server_id: z.string(),
  at: z.number(),
  state,
  record: z.string(),
});
const COLUMNS = 'id, server_id, at, state, record';

/** Changes to servers, each with its undo record. */
export class Changes {
  readonly #database: DatabaseSync;
  readonly #changed: (serverId: string) => void;
  /** Undo records that hold a secret. They are stored masked, so they last only for this run. */
  readonly #unstored = new Map<string, StoredUndo>();
  readonly #underWay = new Set<{ id: string; work: UnderWay }>();

  constructor(database: DatabaseSync, changed: (serverId: string) => void) {
    this.#database = database;
    this.#changed = changed;
  }

  /** Recorded as `unknown` before it is made, so that no crash leaves a change without its undo record. */
  begin(serverId: string, record: ChangeRecord, undo: StoredUndo, storable: StoredUndo = undo): string {
    const added = this.#database
      .prepare("INSERT INTO changes VALUES (NULL, ?, ?, 'unknown', ?, ?, ?)")
      .run(
        serverId,
        Date.now(),
        JSON.stringify(record),
        JSON.stringify(storable),
        record.task && rowOf('k', record.task),
      );
    const id = `c${added.lastInsertRowid}`;
    if (storable !== undo) this.#unstored.set(id, undo);
    this.#changed(serverId);
    return id;
  }

  /** Adds what was seen after the change was made. */
  amend(id: string, seen: Partial<ChangeRecord>, undo: StoredUndo, storable: StoredUndo = undo): void {
    if (storable !== undo) this.#unstored.set(id, undo);
    const update = 'UPDATE changes SET record = json_patch(record, ?), way_back = ? WHERE id = ?';
    backlogOf(this.#database).nowOrLater(
      this.#deferredWrite(update, JSON.stringify(seen), JSON.stringify(storable), rowOf('c', id)),
    );
  }

  /** Kept in memory only: after a crash, the change is truly unknown. */
  markUnderWay(serverId: string, id: string, work: UnderWay, ended: AbortSignal): void {
    const entry = { id, work };
    this.#underWay.add(entry);
    ended.addEventListener('abort', () => {
      this.#underWay.delete(entry);
      this.#changed(serverId);
    });
    this.#changed(serverId);
  }

  readonly #parse = (found: unknown): Change => {
    const { id: number, server_id: serverId, at, state, record } = changeRow.parse(found);
    const id = `c${number}`;
    const running = state === 'unknown' ? [...this.#underWay].find((one) => one.id === id) : undefined;
    const underWay = running?.work ?? null;
    return { ...changeRecord.parse(JSON.parse(record)), id, serverId, at, state, underWay };
  };

  mark(id: string, next: ChangeState): void {
    const write = this.#deferredWrite('UPDATE changes SET state = ? WHERE id = ?', next, rowOf('c', id));
    // `unknown` is written ahead of an undo, which must not start without it.
    if (next === 'unknown') backlogOf(this.#database).now(write);
    else backlogOf(this.#database).nowOrLater(write);
  }

  markFailed(id: string): void {
    const update = "UPDATE changes SET record = json_set(record, '$.failed', json('true')) WHERE id = ?";
    backlogOf(this.#database).nowOrLater(this.#deferredWrite(update, rowOf('c', id)));
  }

  markSkipped(id: string, skipped: Skipped): void {
    const update = "UPDATE changes SET record = json_set(record, '$.skipped', json(?)) WHERE id = ?";
    backlogOf(this.#database).nowOrLater(
      this.#deferredWrite(update, JSON.stringify(skipped), rowOf('c', id)),
    );
  }

  /** The latest undo of the change that is itself in effect. If the change is too, that undo has skipped files. */
  undoOf({ id, serverId }: Change): Change | undefined {
    const row = this.#database
      .prepare(
        `SELECT ${COLUMNS} FROM changes WHERE server_id = ? AND id > ? AND state = 'applied'
         AND record ->> 'undoes' = ? ORDER BY id DESC LIMIT 1`,
      )
      .get(serverId, rowOf('c', id), id);
    return row && this.#parse(row);
  }

  /** `names` are of sets of kept files, as an undo record has them in `kept`. */
  markEmptied(serverId: string, names: string[]): void {
    const update = `UPDATE changes SET record = json_set(record, '$.emptied', json('true'))
      WHERE server_id = ? AND way_back ->> 'kept' IN (SELECT value FROM json_each(?))`;
    backlogOf(this.#database).nowOrLater(this.#deferredWrite(update, serverId, JSON.stringify(names)));
  }

  /** For a change that is known not to have happened. */
  drop(id: string): void {
    backlogOf(this.#database).nowOrLater(
      this.#deferredWrite('DELETE FROM changes WHERE id = ?', rowOf('c', id)),
    );
  }

  #deferredWrite(statement: string, ...values: SQLInputValue[]): () => void {
    return () => {
      // Unlike `get`, `all` runs the statement to its end, and so reports a commit that fails.
      const rows = this.#database.prepare(`${statement} RETURNING server_id`).all(...values);
      for (const row of rows) this.#changed(String(row.server_id));
    };
  }

  find(id: string): Change | undefined {
    const row = this.#database.prepare(`SELECT ${COLUMNS} FROM changes WHERE id = ?`).get(rowOf('c', id));
    return row && this.#parse(row);
  }

  undoRecord(id: string): unknown {
    const unstored = this.#unstored.get(id);
    if (unstored) return unstored;
    const row = this.#database.prepare('SELECT way_back FROM changes WHERE id = ?').get(rowOf('c', id));
    return JSON.parse(String(row?.way_back));
  }

  undoKindOf(id: string): string {
    const query = "SELECT way_back ->> 'kind' AS kind FROM changes WHERE id = ?";
    return String(this.#database.prepare(query).get(rowOf('c', id))?.kind);
  }

  list(serverId: string, before: string | null, limit: number): Change[] {
    return this.#database
      .prepare(`SELECT ${COLUMNS} FROM changes WHERE server_id = ? AND id < ? ORDER BY id DESC LIMIT ?`)
      .all(serverId, before === null ? Number.MAX_SAFE_INTEGER : rowOf('c', before), limit)
      .map(this.#parse);
  }

  /** Newest first, whatever their state, and without their sections. `asRoot` says that root keeps another account's. */
  withKeptFiles(serverId: string): (Change & { asRoot: boolean })[] {
    return this.#database
      .prepare(
        `SELECT id, server_id, at, state, json_set(record, '$.sections', json('[]')) AS record,
         way_back ->> 'asRoot' AS as_root FROM changes
         WHERE server_id = ? AND way_back ->> 'kept' IS NOT NULL AND changes.record ->> 'emptied' IS NULL ORDER BY id DESC`,
      )
      .all(serverId)
      .map((row) => ({ ...this.#parse(row), asRoot: row.as_root === 1 }));
  }

  /** Newest first. */
  ofTask(task: string): Change[] {
    return this.#database
      .prepare(`SELECT ${COLUMNS} FROM changes WHERE task_id = ? ORDER BY id DESC`)
      .all(rowOf('k', task))
      .map(this.#parse);
  }

  /** One that can still be undone stays. */
  forgetBefore(time: number): void {
    this.#database
      .prepare(
        "DELETE FROM changes WHERE at < ? AND (at < ? OR state IN ('undone', 'put_back') AND task_id IS NULL)",
      )
      .run(time, Date.now() - BACKUP_MS);
  }
}
