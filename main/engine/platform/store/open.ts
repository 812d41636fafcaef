import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { checkIntegrity, sqliteCodeOf } from './damage.ts';
import { datedName } from './data-files.ts';
import { inTransaction, pragma } from './database.ts';

/** A journal awaits its roll-back, which takes a connection that may write. */
const SQLITE_READONLY_ROLLBACK = 776;
const INCREMENTAL = 2;

export function removeDatabase(file: string): void {
  for (const side of ['-wal', '-shm', '']) rmSync(file + side, { force: true });
}

/** Throws if the file is damaged or too new. It only reads: closing a writer would fold the log into the file. */
export function checkDatabase(file: string, migrations: readonly string[], readOnly = true): void {
  if (!existsSync(file)) return;
  const database = new DatabaseSync(file, { readOnly });
  try {
    if (pragma(database, 'user_version') > migrations.length)
      throw new Error('it was written by a newer Gatehouse; update Gatehouse to open it');
    checkIntegrity(database, file);
  } catch (error) {
    if (!readOnly || sqliteCodeOf(error) !== SQLITE_READONLY_ROLLBACK) throw error;
    checkDatabase(file, migrations, false);
  } finally {
    database.close();
  }
}

/** Under its name, the copy is whole. */
function takeCopy(database: DatabaseSync, file: string, version: number): string {
  const [partial, copy] = [`${file}.part`, join(dirname(file), datedName(file, `version-${version}`))];
  const descriptor = openSync(partial, 'w', 0o600);
  try {
    database.prepare('VACUUM INTO ?').run(partial);
    fsyncSync(descriptor);
  } catch (error) {
    closeSync(descriptor);
    rmSync(partial);
    throw error;
  }
  closeSync(descriptor);
  renameSync(partial, copy);
  return copy;
}

function migrate(database: DatabaseSync, file: string, migrations: readonly string[]): void {
  const version = pragma(database, 'user_version');
  if (version >= migrations.length) return;
  const copy = version > 0 ? takeCopy(database, file, version) : undefined;
  try {
    // An existing file takes this setting on only by being written anew.
    if (pragma(database, 'auto_vacuum') !== INCREMENTAL)
      database.exec('PRAGMA auto_vacuum = INCREMENTAL; VACUUM');
    inTransaction(database, () => {
      for (const step of migrations.slice(version)) database.exec(step);
      database.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  } catch (error) {
    // Nothing was upgraded, and the next try takes a copy of its own.
    if (copy) rmSync(copy);
    throw error;
  }
}

/** Opens a file that has passed `checkDatabase`, at the newest version. */
export function openDatabase(file: string, migrations: readonly string[]): DatabaseSync {
  // SQLite gives its side files the mode of the main one.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  const database = new DatabaseSync(file);
  try {
    database.exec(
      `PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
       PRAGMA journal_size_limit = ${8 * 1024 * 1024}`,
    );
    migrate(database, file, migrations);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
