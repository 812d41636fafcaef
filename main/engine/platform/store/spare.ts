/** A second copy of the changes with their undo records, so that damage to the history ends no undo. */
import { closeSync, openSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { clearCheckMarker, isDamage } from './damage.ts';
import { checkDatabase, removeDatabase } from './open.ts';

export const SPARE_TABLE = 'spare_changes';
const COLUMNS = 'id, server_id, at, state, record, way_back, task_id';
const COPY = `INSERT OR REPLACE INTO ${SPARE_TABLE} SELECT ${COLUMNS} FROM changes`;

/** A damaged spare holds nothing that the history lacks, so it is simply made anew. */
function removeIfDamaged(file: string): void {
  try {
    checkDatabase(file, []);
  } catch (error) {
    if (!isDamage(error)) throw error;
    removeDatabase(file);
  }
  clearCheckMarker(file);
}

/** Brings the spare up to date, and has every later write of this connection reach it too. */
export function attachSpare(history: DatabaseSync, file: string): void {
  removeIfDamaged(file);
  closeSync(openSync(file, 'a', 0o600));
  history.prepare('ATTACH ? AS spare').run(file);
  history.exec(
    `PRAGMA spare.auto_vacuum = FULL; PRAGMA spare.journal_mode = WAL; PRAGMA spare.synchronous = NORMAL;
     PRAGMA spare.secure_delete = ON; PRAGMA spare.journal_size_limit = ${1024 * 1024};
     CREATE TABLE IF NOT EXISTS spare.${SPARE_TABLE} (${COLUMNS.replace('id', 'id INTEGER PRIMARY KEY')});
     DELETE FROM ${SPARE_TABLE} WHERE id NOT IN (SELECT id FROM changes);
     ${COPY} WHERE NOT EXISTS (SELECT 1 FROM ${SPARE_TABLE} AS kept
       WHERE (kept.id, kept.at, kept.state) = (changes.id, changes.at, changes.state));
     CREATE TEMP TRIGGER spare_insert AFTER INSERT ON main.changes BEGIN ${COPY} WHERE id = new.id; END;
     CREATE TEMP TRIGGER spare_update AFTER UPDATE ON main.changes BEGIN ${COPY} WHERE id = new.id; END;
     CREATE TEMP TRIGGER spare_delete AFTER DELETE ON main.changes
       BEGIN DELETE FROM ${SPARE_TABLE} WHERE id = old.id; END`,
  );
}
