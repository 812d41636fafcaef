import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { limits } from '../../../contract/limits.ts';
import type { Server } from '../../../contract/settings.ts';
import { backlogOf } from './backlog.ts';
import { isDamage } from './damage.ts';
import { accountOf } from './servers.ts';

const recordedServer = z.object({ id: z.string(), name: z.string(), lastCallAt: z.number() });

const undoableSince = () => Date.now() - limits.backupDays * 86_400_000;

/** What the history holds about whole servers, for when one is edited or removed. */
export class ServerHistory {
  readonly #database: DatabaseSync;

  constructor(database: DatabaseSync) {
    this.#database = database;
  }

  /** Every server that a call has named, under its last name. The most recently used is first. */
  servers(): z.infer<typeof recordedServer>[] {
    return this.#database
      .prepare(
        `SELECT server_id AS id, coalesce(record ->> 'serverName', '') AS name, started_at AS lastCallAt FROM calls
         WHERE calls.id IN (SELECT max(id) FROM calls WHERE server_id IS NOT NULL GROUP BY server_id)
         ORDER BY calls.id DESC`,
      )
      .all()
      .map((row) => recordedServer.parse(row));
  }

  countUndoable(server: Server): number {
    const row = this.#database
      .prepare(
        `SELECT count(*) AS count FROM changes WHERE server_id = ? AND at > ?
         AND state IN ('applied', 'unknown') AND record ->> 'account' = ? AND record ->> 'emptied' IS NULL`,
      )
      .get(server.id, undoableSince(), accountOf(server));
    return Number(row?.count);
  }

  /** Changes that were made through another port can be undone through this one, if it leads to the same machine. */
  followPort(server: Server, { hostKey, machineId }: { hostKey: string; machineId: string }): void {
    const update = this.#database.prepare(
      `UPDATE changes SET record = json_set(record, '$.account', :account)
       WHERE server_id = :id AND at > :since AND record ->> 'account' != :account
       AND rtrim(record ->> 'account', '0123456789') = rtrim(:account, '0123456789')
       AND EXISTS (SELECT 1 FROM calls WHERE calls.id = CAST(substr(changes.record ->> 'job', 2) AS INTEGER)
         AND calls.record ->> '$.intent.hostKey' = :hostKey AND calls.record ->> '$.intent.machineId' = :machineId)`,
    );
    const values = { id: server.id, account: accountOf(server), since: undoableSince(), hostKey, machineId };
    try {
      backlogOf(this.#database).nowOrLater(() => update.run(values));
    } catch (error) {
      // Damage must not fail a login. Whatever reads these changes next reports it.
      if (!isDamage(error)) throw error;
    }
  }
}
