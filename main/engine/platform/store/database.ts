import type { DatabaseSync, StatementSync } from 'node:sqlite';

/** Step N takes the database from version N to N + 1. A released step is never edited. */
export const historyMigrations = [
  `CREATE TABLE calls (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     server_id TEXT,
     started_at INTEGER NOT NULL,
     open INTEGER NOT NULL,
     record TEXT NOT NULL
   );
   CREATE INDEX calls_by_server ON calls (server_id, id);
   CREATE INDEX calls_by_time ON calls (started_at);
   CREATE INDEX calls_open ON calls (id) WHERE open;
   CREATE TABLE call_texts (
     id INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
     sections TEXT NOT NULL,
     text TEXT NOT NULL,
     output TEXT NOT NULL
   );
   CREATE TABLE changes (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     server_id TEXT NOT NULL,
     at INTEGER NOT NULL,
     state TEXT NOT NULL,
     record TEXT NOT NULL,
     way_back TEXT NOT NULL
   );
   CREATE INDEX changes_by_server ON changes (server_id, id);
   CREATE TABLE loads (
     server_id TEXT NOT NULL,
     remote_path TEXT NOT NULL,
     local_path TEXT NOT NULL,
     sha256 TEXT NOT NULL,
     at INTEGER NOT NULL,
     PRIMARY KEY (server_id, remote_path, local_path)
   ) WITHOUT ROWID;`,
  `ALTER TABLE calls ADD COLUMN task_id INTEGER;
   CREATE INDEX calls_by_task ON calls (task_id, id) WHERE task_id IS NOT NULL;
   ALTER TABLE call_texts ADD COLUMN step TEXT;
   ALTER TABLE changes ADD COLUMN task_id INTEGER;
   CREATE INDEX changes_by_task ON changes (task_id, id) WHERE task_id IS NOT NULL;
   CREATE TABLE tasks (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     goal TEXT NOT NULL,
     status TEXT NOT NULL,
     client TEXT NOT NULL,
     started_at INTEGER NOT NULL,
     updated_at INTEGER NOT NULL
   );
   CREATE INDEX tasks_by_status ON tasks (status, id);
   CREATE TABLE task_notes (
     task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
     at INTEGER NOT NULL,
     author TEXT NOT NULL,
     status TEXT,
     text TEXT NOT NULL
   );
   CREATE INDEX notes_by_task ON task_notes (task_id);
   CREATE TABLE task_servers (
     task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
     server_id TEXT NOT NULL,
     PRIMARY KEY (task_id, server_id)
   ) WITHOUT ROWID;
   CREATE TABLE current_tasks (
     bridge TEXT PRIMARY KEY,
     task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE
   ) WITHOUT ROWID;
   CREATE INDEX changes_by_time ON changes (at);
   CREATE TABLE long_outputs (id INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE, text TEXT NOT NULL);
   CREATE TABLE unindexed (id INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE);
   INSERT INTO unindexed SELECT id FROM calls WHERE NOT open;
   CREATE VIRTUAL TABLE call_words USING fts5 (
     words, content = '', contentless_delete = 1,
     tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '§'"
   );`,
  `CREATE TABLE seals (
     id INTEGER PRIMARY KEY,
     call INTEGER NOT NULL,
     started_at INTEGER NOT NULL,
     late INTEGER NOT NULL,
     digest TEXT NOT NULL,
     link TEXT NOT NULL
   );
   CREATE INDEX seals_by_call ON seals (call);
   CREATE TABLE seal_state (name TEXT PRIMARY KEY, value NOT NULL);`,
];

/** Prepares each statement once. Not for `iterate`, whose statement is busy until its loop ends. */
export function statementsOf(database: DatabaseSync): (sql: string) => StatementSync {
  const prepared = new Map<string, StatementSync>();
  return (sql) => {
    const statement = prepared.get(sql) ?? database.prepare(sql);
    prepared.set(sql, statement);
    return statement;
  };
}

export const pragma = (database: DatabaseSync, name: string) =>
  Number(database.prepare(`PRAGMA ${name}`).get()?.[name]);

export function inTransaction<Result>(database: DatabaseSync, work: () => Result): Result {
  database.exec('BEGIN');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    if (database.isTransaction) database.exec('ROLLBACK');
    throw error;
  }
}

/** The number in an id such as j12, or -1, which no row has. */
export function rowOf(prefix: string, id: string): number {
  const match = /^([a-z])(\d{1,15})$/.exec(id.trim().toLowerCase());
  return match?.[1] === prefix ? Number(match[2]) : -1;
}
