import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { inTransaction, statementsOf } from './database.ts';

const BATCH = 50;
/** Far more calls than can be made between two savings of the last id. */
const ID_GAP = 100_000;
const PAGES_AT_ONCE = 500;
const GAP_NOTE =
  'Earlier calls of this task were removed from the history, so its receipt may be incomplete.';

/** The calls that run, with their members and their steps. */
const IN_USE = `SELECT id FROM calls WHERE open
  UNION SELECT CAST(substr(value, 2) AS INTEGER) FROM calls AS whole, json_each(whole.record, '$.members') WHERE whole.open
  UNION SELECT id FROM calls WHERE id > (SELECT min(id) FROM calls WHERE open AND record ->> 'hasSteps')
    AND record ->> 'parent' IN (SELECT 'j' || id FROM calls WHERE open)`;
const AUTOMERGE = "INSERT INTO call_words (call_words, rank) VALUES ('automerge', ?)";
const CALL_TABLES = ['calls', 'call_texts', 'long_outputs', 'unindexed'];

const oldRow = z.object({ id: z.number(), startedAt: z.number(), task: z.number().nullable() });

/** The space that the history's database takes, and the ways to get it back. */
export class HistoryPruner {
  readonly #database: DatabaseSync;
  readonly #sql;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#sql = statementsOf(database);
  }

  #number(sql: string): number {
    return Number(Object.values(this.#sql(sql).get() ?? {})[0] ?? 0);
  }

  get calls(): number {
    return this.#number('SELECT count(*) FROM calls');
  }

  /** The highest id ever given, also if its call is gone. */
  get lastId(): number {
    return this.#number("SELECT seq FROM sqlite_sequence WHERE name = 'calls'");
  }

  /**
   * An assistant may hold an id that this file has not seen, if the history was set aside, deleted or put back
   * from a backup, and "undo c3" must not reach another change. Calls have the highest ids of all.
   */
  skipIdsTo(known: number): void {
    if (known <= this.lastId) return;
    const next = (Math.ceil(known / ID_GAP) + 1) * ID_GAP;
    inTransaction(this.#database, () =>
      this.#database.exec(
        `DELETE FROM sqlite_sequence;
         INSERT INTO sqlite_sequence VALUES ('calls', ${next}), ('changes', ${next}), ('tasks', ${next})`,
      ),
    );
  }

  get oldestStart(): number {
    return this.#number('SELECT min(started_at) FROM calls');
  }

  get usedBytes(): number {
    const pages = this.#number('PRAGMA page_count') - this.#number('PRAGMA freelist_count');
    return pages * this.#number('PRAGMA page_size');
  }

  /**
   * Removes a batch of the oldest calls that began before a time, until `isEnough`, and gives their ids.
   * A call that runs stays, and so do its steps and its members. `removed` is called in the same transaction.
   */
  forgetOldest(before: number, isEnough: () => boolean, removed: (newestStart: number) => void): string[] {
    const oldest = this.#sql(
      `SELECT id, started_at AS startedAt, task_id AS task FROM calls WHERE started_at < ? AND id NOT IN (${IN_USE})
       ORDER BY started_at LIMIT ${BATCH}`,
    ).all(before);
    const forgotten: string[] = [];
    if (oldest.length === 0) return forgotten;
    inTransaction(this.#database, () => {
      // The index would otherwise compact itself here, in one long step.
      this.#sql(AUTOMERGE).run(0n);
      let newest = 0;
      for (const { id, startedAt, task } of oldest.map((row) => oldRow.parse(row))) {
        this.#sql('DELETE FROM calls WHERE id = ?').run(id);
        this.#sql('DELETE FROM call_words WHERE rowid = ?').run(BigInt(id));
        if (task !== null) this.#noteGap(task);
        forgotten.push(`j${id}`);
        newest = startedAt;
        if (isEnough()) break;
      }
      removed(newest);
      this.#sql(AUTOMERGE).run(4n);
    });
    return forgotten;
  }

  /** Removes every call that is not in use. The search index is the caller's to reset. */
  forgetAll(removed: () => void): void {
    // SQLite empties a table without visiting its rows only while it need not follow foreign keys.
    this.#database.exec('PRAGMA foreign_keys = OFF');
    try {
      inTransaction(this.#database, () => {
        this.#database.exec(`CREATE TEMP TABLE in_use AS ${IN_USE}`);
        const affectedTasks =
          'SELECT DISTINCT task_id FROM calls WHERE task_id IS NOT NULL AND id NOT IN in_use';
        for (const row of this.#database.prepare(affectedTasks).all()) this.#noteGap(Number(row.task_id));
        for (const table of CALL_TABLES) {
          this.#database.exec(
            `CREATE TEMP TABLE kept AS SELECT * FROM ${table} WHERE id IN in_use;
             DELETE FROM ${table}; INSERT INTO ${table} SELECT * FROM kept; DROP TABLE kept`,
          );
        }
        this.#database.exec('DROP TABLE in_use');
        removed();
      });
    } finally {
      this.#database.exec('PRAGMA foreign_keys = ON');
    }
  }

  /** For a history that has lost records, of which tasks nobody knows. */
  noteGapInEveryTask(): void {
    inTransaction(this.#database, () => {
      for (const { id } of this.#sql('SELECT id FROM tasks').all()) this.#noteGap(Number(id));
    });
  }

  /** The receipt is made from the calls, and must not pass for the whole story once some are gone. */
  #noteGap(task: number): void {
    this.#sql(
      `INSERT INTO task_notes SELECT id, :now, 'Gatehouse', NULL, :text FROM tasks WHERE id = :task
       AND NOT EXISTS (SELECT 1 FROM task_notes WHERE task_id = :task AND text = :text)`,
    ).run({ task, now: Date.now(), text: GAP_NOTE });
  }

  /** Those of finished tasks in which no change is in effect. */
  forgetSpentChanges(): void {
    this.#sql(
      `DELETE FROM changes WHERE task_id IN (
         SELECT id FROM tasks WHERE status NOT IN ('active', 'paused') AND NOT EXISTS
           (SELECT 1 FROM changes WHERE task_id = tasks.id AND state IN ('applied', 'unknown')))`,
    ).run();
  }

  /** Hands some free pages back to the disk, and says whether there were any. */
  shrink(): boolean {
    const free = this.#number('PRAGMA freelist_count');
    if (free > 0) this.#database.exec(`PRAGMA incremental_vacuum(${PAGES_AT_ONCE})`);
    return this.#number('PRAGMA freelist_count') < free;
  }

  /** Says whether the log is empty now: another program that reads the database can prevent it. */
  emptyLog(): boolean {
    return this.#number('PRAGMA wal_checkpoint(TRUNCATE)') === 0;
  }

  /** Writes the file anew, so that nothing deleted stays in the unused part of a page. */
  rewrite(): void {
    this.#database.exec('VACUUM');
  }
}
