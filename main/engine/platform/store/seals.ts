/** The history's hash chain. Each ended call gets a seal, which covers its content and the seal before it. */
import { createHmac } from 'node:crypto';
import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { inTransaction, statementsOf } from './database.ts';

const HASH_CHARACTERS = 22;
const BATCH = 200;
/** A call that waited longer for its seal had time to be changed unnoticed. */
const LATE_MS = 300_000;

export const chainPoint = z.object({ position: z.int(), link: z.string() });
export type ChainPoint = z.infer<typeof chainPoint>;
export const ORIGIN: ChainPoint = { position: 0, link: '' };

/** It is stored with a hash under the key, in the same transaction as the seals or removals that it describes. */
const chainState = z.object({
  /** The last seal that was removed with its call. */
  start: chainPoint,
  head: chainPoint,
  /** Every call up to this id has a seal, except those `waiting`, which had not ended. */
  sealedTo: z.int(),
  waiting: z.array(z.int()),
  /** Gatehouse itself has removed calls that began up to this time. */
  prunedTo: z.number(),
  clearedAt: z.number(),
});
export type ChainState = z.infer<typeof chainState>;

const seal = z.object({
  id: z.number(),
  call: z.unknown().transform(Number),
  started_at: z.unknown().transform(Number),
  late: z.unknown().transform(Number),
  digest: z.unknown().transform(String),
  link: z.unknown().transform(String),
});
export type Seal = z.infer<typeof seal>;

/** What Gatehouse notes while it has no key. Anybody could write these, so they explain and never prove. */
type Claim = 'removedTo' | 'rescuedAt';

export const claim = (database: DatabaseSync, name: Claim, time: number) =>
  database
    .prepare(
      'INSERT INTO seal_state VALUES (?, ?) ON CONFLICT DO UPDATE SET value = max(value, excluded.value)',
    )
    .run(name, time);

/** Without the two fields that still change after a call's end. */
function lasting(record: unknown): unknown {
  try {
    return { ...(JSON.parse(String(record)) as object), leftover: undefined, lockOutNotice: undefined };
  } catch {
    return record;
  }
}

export class Seals {
  readonly #database: DatabaseSync;
  readonly #key: string;
  readonly #sql;

  constructor(database: DatabaseSync, key: string) {
    this.#database = database;
    this.#key = key;
    this.#sql = statementsOf(database);
  }

  #hash(...parts: unknown[]): string {
    const hash = createHmac('sha256', this.#key).update(JSON.stringify(parts));
    return hash.digest('base64').slice(0, HASH_CHARACTERS);
  }

  #value(name: string): unknown {
    return this.#sql('SELECT value FROM seal_state WHERE name = ?').get(name)?.value;
  }

  claimed(name: Claim): number {
    return Number(this.#value(name)) || 0;
  }

  /** Undefined unless it was written with this key. */
  get state(): ChainState | undefined {
    const stored = String(this.#value('chain'));
    const text = stored.slice(HASH_CHARACTERS);
    return stored.startsWith(this.#hash('state', text)) ? chainState.parse(JSON.parse(text)) : undefined;
  }

  #save(state: ChainState): void {
    const text = JSON.stringify(state);
    this.#sql("INSERT OR REPLACE INTO seal_state VALUES ('chain', ?)").run(this.#hash('state', text) + text);
  }

  /** Drops every seal. The calls that are there get new ones, after `head`. It takes the caller's transaction. */
  restart(head: ChainPoint, clearedAt = 0): void {
    this.#database.exec("DELETE FROM seals; DELETE FROM seal_state WHERE name != 'chain'");
    this.#save({ start: head, head, sealedTo: 0, waiting: [], prunedTo: 0, clearedAt });
  }

  /** Of all that the history stores of a call. Undefined if the call is gone. */
  digestOf(call: number): string | undefined {
    const row = this.#sql(
      `SELECT server_id, started_at, open, task_id, record, sections, texts.text, output, step, long.text AS long
       FROM calls LEFT JOIN call_texts AS texts USING (id) LEFT JOIN long_outputs AS long USING (id) WHERE id = ?`,
    ).get(call);
    return row && this.#hash('call', call, Object.values({ ...row, record: lasting(row.record) }));
  }

  linkOf(before: string, { id, call, started_at, late, digest }: Omit<Seal, 'link'>): string {
    return this.#hash('link', before, id, call, started_at, late, digest);
  }

  after(position: number): Seal[] {
    const rows = this.#sql(`SELECT * FROM seals WHERE id > ? ORDER BY id LIMIT ${BATCH}`).all(position);
    return rows.map((row) => seal.parse(row));
  }

  /** Whether the chain passes through this point. */
  holds({ start, head }: ChainState, { position, link }: ChainPoint): boolean {
    if (position >= head.position) return position === head.position && link === head.link;
    const found = position > start.position ? this.after(position - 1)[0] : undefined;
    return found?.id !== position || found.link === link;
  }

  /**
   * Seals ended calls until `isEnough`, and says whether it got further. One that waits for the search index may yet
   * get its long output. Calls up to `inherited` were on the disk before this start of Gatehouse.
   */
  extend(state: ChainState, inherited: number, isEnough: () => boolean): boolean {
    const select = `SELECT id, started_at, open OR id IN unindexed AS waits,
      iif(json_valid(record), record ->> 'endedAt', 0) AS ended_at FROM calls`;
    const earlier = this.#sql(`${select} WHERE id IN (SELECT value FROM json_each(?))`);
    const later = this.#sql(`${select} WHERE id > ? ORDER BY id LIMIT ${BATCH}`);
    const rows = [...earlier.all(JSON.stringify(state.waiting)), ...later.all(state.sealedTo)];
    let { head, sealedTo } = state;
    const waiting: number[] = [];
    inTransaction(this.#database, () => {
      for (const row of rows) {
        const call = Number(row.id);
        if (call > sealedTo && head !== state.head && isEnough()) break;
        sealedTo = Math.max(sealedTo, call);
        if (row.waits) {
          waiting.push(call);
          continue;
        }
        const next = {
          id: head.position + 1,
          call,
          started_at: Number(row.started_at),
          late: Number(call <= inherited || Date.now() - Number(row.ended_at) > LATE_MS),
          digest: this.digestOf(call) ?? '',
        };
        head = { position: next.id, link: this.linkOf(head.link, next) };
        this.#sql('INSERT OR REPLACE INTO seals VALUES (?, ?, ?, ?, ?, ?)').run(
          ...Object.values(next),
          head.link,
        );
      }
      if (head !== state.head) this.#save({ ...state, head, sealedTo, waiting });
    });
    return head !== state.head;
  }

  /** For the transaction that removes calls which began up to `time`. Their seals go too, from the chain's start. */
  notePruned(state: ChainState, time: number): void {
    const prunedTo = Math.max(state.prunedTo, time);
    let { start } = state;
    let before = start.link;
    for (const one of this.after(start.position)) {
      if (one.started_at > prunedTo || this.#sql('SELECT 1 FROM calls WHERE id = ?').get(one.call)) break;
      if (one.link === this.linkOf(before, one)) start = { position: one.id, link: one.link };
      before = one.link;
    }
    this.#sql('DELETE FROM seals WHERE id <= ?').run(start.position);
    this.#save({ ...state, start, prunedTo });
  }
}
