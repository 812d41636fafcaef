import { statfsSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { sqliteCodeOf } from './damage.ts';
import { pragma } from './database.ts';
import { isDiskFull } from './disk-full.ts';

export const RETRY_MS = 1000;
/** With less than this free, a small write may succeed and the next call still fail. */
const MIN_FREE_BYTES = 512 * 1024;
/** SQLite's codes for busy, locked, read-only, an I/O error, full and cannot open. */
const TRANSIENT_CODES = [5, 6, 8, 10, 13, 14];

const isTransient = (error: unknown) => TRANSIENT_CODES.includes(sqliteCodeOf(error) & 0xff);

/** Writes that record what has already happened, kept in order until the database takes them. */
export class Backlog {
  /** Why the database cannot be written, until it can again. */
  failure: unknown;
  onChange: (() => void) | undefined;
  readonly #database: DatabaseSync;
  readonly #waiting: (() => unknown)[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(database: DatabaseSync) {
    this.#database = database;
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  /** For a record of something that is about to happen. Throws unless it, and all before it, is written. */
  now<Result>(write: () => Result): Result {
    try {
      this.#flush();
      const result = write();
      this.#setFailure(undefined);
      return result;
    } catch (error) {
      if (isTransient(error)) this.#setFailure(error);
      throw error;
    }
  }

  /** For a record of something that has happened. On a full disk it is written once there is space. */
  nowOrLater(write: () => unknown): void {
    try {
      this.now(write);
    } catch (error) {
      if (!isTransient(error)) throw error;
      this.#waiting.push(write);
    }
  }

  /** Makes a last attempt. */
  close(): void {
    if (this.failure) this.#retry();
    clearInterval(this.#timer);
  }

  #flush(): void {
    for (let write; (write = this.#waiting[0]); this.#waiting.shift()) {
      try {
        write();
      } catch (error) {
        // One that can never succeed must not hold up the rest.
        if (isTransient(error)) throw error;
      }
    }
  }

  #retry(): void {
    try {
      this.#flush();
      const { bavail, bsize } = statfsSync(this.#database.location() ?? '');
      if (isDiskFull(this.failure) && bavail * bsize < MIN_FREE_BYTES) return;
      // A write that changes nothing shows whether the next one will be taken.
      const version = pragma(this.#database, 'user_version');
      this.now(() => this.#database.exec(`PRAGMA user_version = ${version}`));
    } catch {
      // The timer tries again.
    }
  }

  #setFailure(failure: unknown): void {
    if (failure === this.failure) return;
    this.failure = failure;
    clearInterval(this.#timer);
    if (failure) this.#timer = setInterval(() => this.#retry(), RETRY_MS).unref();
    this.onChange?.();
  }
}

const backlogs = new WeakMap<DatabaseSync, Backlog>();

/** All the tables of a database share one, so that their writes keep their order. */
export function backlogOf(database: DatabaseSync): Backlog {
  const backlog = backlogs.get(database) ?? new Backlog(database);
  backlogs.set(database, backlog);
  return backlog;
}
