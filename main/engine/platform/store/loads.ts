import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { backlogOf } from './backlog.ts';
import { inTransaction } from './database.ts';

export interface Copy {
  remotePath: string;
  localPath: string;
}

/** Which version of a server's file each local copy was made from, so that saving it back loses no update. */
export class Loads {
  readonly #database: DatabaseSync;
  readonly #find: StatementSync;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#find = database.prepare(
      'SELECT sha256 FROM loads WHERE server_id = ? AND remote_path = ? AND local_path = ?',
    );
  }

  hashOf(serverId: string, copy: Copy): string | undefined {
    const row = this.#find.get(serverId, copy.remotePath, copy.localPath);
    return row && String(row.sha256);
  }

  remember(serverId: string, copies: (Copy & { sha256: string })[]): void {
    const put = this.#database.prepare('INSERT OR REPLACE INTO loads VALUES (?, ?, ?, ?, ?)');
    backlogOf(this.#database).nowOrLater(() =>
      inTransaction(this.#database, () => {
        for (const copy of copies)
          put.run(serverId, copy.remotePath, copy.localPath, copy.sha256, Date.now());
      }),
    );
  }

  forget(serverId: string, remotePath: string): void {
    const remove = this.#database.prepare('DELETE FROM loads WHERE server_id = ? AND remote_path = ?');
    backlogOf(this.#database).nowOrLater(() => remove.run(serverId, remotePath));
  }

  forgetBefore(time: number): void {
    this.#database.prepare('DELETE FROM loads WHERE at < ?').run(time);
  }
}
