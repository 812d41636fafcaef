import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { effect } from '../../../contract/effects.ts';
import { recipeStep, type RecipeStep } from '../../../contract/recipes.ts';
import { refusalCode } from '../../../contract/refusal.ts';
import { status } from '../../../contract/result.ts';
import { serviceSteps } from '../../../contract/undo.ts';
import type { Section } from '../../../contract/views.ts';
import { fromStoredCall, toStoredCall } from './call-format.ts';
import { inTransaction, rowOf, statementsOf } from './database.ts';

export const sections = z.array(
  z.object({
    label: z.string(),
    kind: z.enum(['command', 'diff', 'list', 'table', 'text']),
    text: z.string(),
    folded: z.boolean().optional(),
  }),
);

const detached = z.object({
  token: z.string(),
  sudo: z.boolean(),
  account: z.string(),
  user: z.string().optional(),
  /** The named secrets that it was given, and whether the owner has changed one since. */
  secrets: z.array(z.string()),
  secretsChanged: z.boolean(),
});
export type DetachedRecord = z.infer<typeof detached>;

const leftover = z.object({
  kind: z.enum(['unseen', 'survived', 'background']),
  token: z.string(),
  account: z.string(),
  sudo: z.boolean(),
  user: z.string().optional(),
  shell: z.string(),
  processes: z.array(z.string()),
});
export type Leftover = z.infer<typeof leftover>;

/** How many of the newest calls are looked through for a field that few have. */
const RECENT_CALLS = 5000;

const callRecord = z.object({
  serverId: z.string().nullable(),
  serverName: z.string().nullable(),
  client: z.string(),
  byOwner: z.boolean(),
  tool: z.string(),
  summary: z.string(),
  reason: z.string().nullable(),
  status: z.union([status, z.literal('refused')]),
  refusal: refusalCode.nullable(),
  exitCode: z.number().nullable(),
  signal: z.string().nullable(),
  approvedBy: z.enum(['owner', 'client', 'allowance']).nullable(),
  /** The plan or allowance that it ran under, in words. */
  allowedBy: z.string().optional(),
  /** How it left the plan of its task. */
  outsidePlan: z.string().optional(),
  change: z.string().nullable(),
  startedAt: z.number(),
  endedAt: z.number().nullable(),
  /** Set just before the plan runs. A call without it has changed nothing. */
  intent: z.object({ at: z.number(), hostKey: z.string(), machineId: z.string().optional() }).nullable(),
  task: z.string().nullable().default(null),
  parent: z.string().nullable().default(null),
  verdict: z.enum(['inspect', 'ask', 'tripwire']).nullable().default(null),
  /** What its plan would change. Null for one that changes nothing. */
  effects: z.array(effect).nullable().default(null),
  /** For a plan with one operation that changes something: its line in a receipt, and how far it can be undone. */
  operation: z.object({ done: z.string(), undo: z.enum(['full', 'partial', 'none']) }).optional(),
  /** Set once `effects` and `operation.undo` say what was seen after the run. `stays` is what its undo cannot bring back. */
  observed: z.object({ stays: z.array(z.string()) }).optional(),
  /** Its checks and reloads, which a roll-back repeats. */
  serviceSteps: serviceSteps.optional(),
  /** Its work is done by steps, each a call of its own with this one as its `parent`. */
  hasSteps: z.literal(true).optional(),
  /** The id of the change or task that it reverses. */
  undoes: z.string().optional(),
  /** It was refused after a part of it had reached the server. */
  ranInPart: z.literal(true).optional(),
  detached: detached.nullable(),
  /** Set while processes that it started may still run. */
  leftover: leftover.nullable().optional(),
  /** What the owner reads of its end, where the status or the refusal's code does not say enough. */
  forOwner: z.string().optional(),
  /** Set from a reversed lock-out until the owner dismisses its notice. */
  lockOutNotice: z.literal(true).optional(),
  /** For a call on several servers, the job on each. */
  members: z.array(z.string()),
  headers: z.record(z.string(), z.union([z.string(), z.number()]).optional()),
});
export type CallRecord = z.infer<typeof callRecord>;

export interface CallTexts {
  sections: Section[];
  /** Gatehouse's own answer or refusal. */
  text: string;
  /** The head and tail of what a command printed. */
  output: string;
  /** The call as a step of a recipe, or null if it cannot be one. */
  step: RecipeStep | null;
}

export interface StoredCall {
  id: string;
  record: CallRecord;
}

/** Whether it got as far as the server. */
export const hasRun = ({ record: { intent, refusal, ranInPart } }: StoredCall) =>
  intent !== null && (refusal === null || ranInPart === true);

/** Whether the guard reversed its change because a fresh login failed. */
export const lockedOut = ({ headers }: CallRecord) =>
  headers.guard === 'reversed' && headers.fresh_login !== 'not tried';

const callRow = z.object({ id: z.number(), record: z.string() });
const textRow = z.object({
  sections: z.string(),
  text: z.string(),
  output: z.string(),
  step: z.string().nullable(),
});

export function parseCall(row: unknown): StoredCall {
  const { id, record } = callRow.parse(row);
  return { id: `j${id}`, record: callRecord.parse(fromStoredCall(record)) };
}

/** The history of calls. It stores what it is given: masking is the caller's duty. */
export class Calls {
  readonly #database: DatabaseSync;
  readonly #sql;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#sql = statementsOf(database);
  }

  add(record: CallRecord): string {
    const insert = this.#sql('INSERT INTO calls VALUES (NULL, ?, ?, 1, ?, NULL)');
    return `j${insert.run(record.serverId, record.startedAt, toStoredCall(record)).lastInsertRowid}`;
  }

  /** A call that has ended is queued for the search index, and is never written again: it gets a seal. */
  save(id: string, record: CallRecord, texts: CallTexts): void {
    const row = rowOf('j', id);
    inTransaction(this.#database, () => {
      const { changes } = this.#sql(
        'UPDATE calls SET server_id = ?, open = ?, record = ?, task_id = ? WHERE id = ? AND open',
      ).run(
        record.serverId,
        Number(record.endedAt === null),
        toStoredCall(record),
        record.task && rowOf('k', record.task),
        row,
      );
      if (changes === 0) return;
      this.#sql('INSERT OR REPLACE INTO call_texts VALUES (?, ?, ?, ?, ?)').run(
        row,
        JSON.stringify(texts.sections),
        texts.text,
        texts.output,
        texts.step && JSON.stringify(texts.step),
      );
      if (record.endedAt !== null) this.#sql('INSERT OR IGNORE INTO unindexed VALUES (?)').run(row);
    });
  }

  has(id: string): boolean {
    return this.#sql('SELECT 1 FROM calls WHERE id = ?').get(rowOf('j', id)) !== undefined;
  }

  find(id: string): StoredCall | undefined {
    const row = this.#sql('SELECT id, record FROM calls WHERE id = ?').get(rowOf('j', id));
    return row && parseCall(row);
  }

  texts(id: string): CallTexts {
    const found = this.#sql('SELECT * FROM call_texts WHERE id = ?').get(rowOf('j', id));
    if (!found) return { sections: [], text: '', output: '', step: null };
    const row = textRow.parse(found);
    return {
      ...row,
      sections: sections.parse(JSON.parse(row.sections)),
      step: row.step === null ? null : recipeStep.parse(JSON.parse(row.step)),
    };
  }

  /** What the history keeps of an output that is longer than its excerpt. */
  longOutput(id: string): string | undefined {
    const row = this.#sql('SELECT text FROM long_outputs WHERE id = ?').get(rowOf('j', id));
    return row && String(row.text);
  }

  keepLongOutput(id: string, text: string): void {
    this.#sql(
      `INSERT OR REPLACE INTO long_outputs SELECT id, ? FROM calls
       WHERE id = ? AND NOT EXISTS (SELECT 1 FROM seals WHERE call = calls.id)`,
    ).run(text, rowOf('j', id));
  }

  /** Newest first, with the calls that named no known server. */
  list(serverId: string, before: string | null, limit: number): StoredCall[] {
    const page = (where: string) =>
      `SELECT * FROM (SELECT id, record FROM calls WHERE ${where} AND id < :before ORDER BY id DESC LIMIT :limit)`;
    return this.#sql(
      `${page('server_id = :serverId')} UNION ALL ${page('server_id IS NULL')} ORDER BY id DESC LIMIT :limit`,
    )
      .all({ serverId, limit, before: before === null ? Number.MAX_SAFE_INTEGER : rowOf('j', before) })
      .map(parseCall);
  }

  /** Oldest first. */
  ofTask(task: string, after: string | null = null, limit = -1): StoredCall[] {
    return this.#sql('SELECT id, record FROM calls WHERE task_id = ? AND id > ? ORDER BY id LIMIT ?')
      .all(rowOf('k', task), after === null ? 0 : rowOf('j', after), limit)
      .map(parseCall);
  }

  /** The task's latest roll-back that has begun. */
  lastRollBack(task: string): StoredCall | undefined {
    const row = this.#sql(
      `SELECT id, record FROM calls WHERE task_id = ? AND record ->> 'undoes' = ? AND record ->> 'hasSteps'
       AND record ->> 'intent' IS NOT NULL ORDER BY id DESC LIMIT 1`,
    ).get(rowOf('k', task), task);
    return row && parseCall(row);
  }

  /** The server's next calls from this one on, oldest first. */
  from(serverId: string, id: string, limit: number): StoredCall[] {
    return this.#sql('SELECT id, record FROM calls WHERE server_id = ? AND id >= ? ORDER BY id LIMIT ?')
      .all(serverId, rowOf('j', id), limit)
      .map(parseCall);
  }

  /** The recent calls whose processes may still run, oldest first. */
  withLeftovers(): StoredCall[] {
    return this.#recentWith('leftover');
  }

  withLockOutNotices(): StoredCall[] {
    return this.#recentWith('lockOutNotice');
  }

  setLeftover(id: string, left: Leftover | null): void {
    const update = "UPDATE calls SET record = json_set(record, '$.leftover', json(?)) WHERE id = ?";
    this.#sql(update).run(JSON.stringify(left), rowOf('j', id));
  }

  dismissLockOut(id: string): void {
    this.#sql("UPDATE calls SET record = json_remove(record, '$.lockOutNotice') WHERE id = ?").run(
      rowOf('j', id),
    );
  }

  #recentWith(field: keyof CallRecord): StoredCall[] {
    return this.#sql(
      `SELECT id, record FROM calls WHERE id > (SELECT max(id) FROM calls) - ?
       AND record ->> ? IS NOT NULL ORDER BY id`,
    )
      .all(RECENT_CALLS, field)
      .map(parseCall);
  }

  unfinished(): StoredCall[] {
    return this.#sql('SELECT id, record FROM calls WHERE open').all().map(parseCall);
  }
}
