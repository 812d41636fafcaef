import type { DatabaseSync } from 'node:sqlite';
import type { CallFilter } from '../../contract/history.ts';
import { parseCall, type CallRecord, type CallTexts, type StoredCall } from './calls.ts';
import { inTransaction, rowOf, statementsOf } from './database.ts';
import { MARK, phraseOf, spaced, type Term } from './query.ts';

export interface Filter {
  terms: Term[];
  /** Null is every server, and a null in the list is the calls that named none. */
  serverIds: (string | null)[] | null;
  /** Only what an assistant did on those servers, without the calls that just report on others. */
  workOnly: boolean;
  task: string | null;
  status: CallFilter | null;
  changesOnly: boolean;
}

export interface Page {
  oldestFirst: boolean;
  /** The last call of the page before. */
  past: string | null;
  offset: number;
  limit: number;
}

const REPORTING = new Set([
  'history_search',
  'job_read',
  'recipe_read',
  'remote_status',
  'session_rules_accept',
  'task_update',
  'terminal_read',
]);

/**
 * Filters are words in the index too. It can then skip through all of them together, where a join would
 * read a row for every call that holds a common word.
 */
const mark = (kind: string, value = '') => `${MARK}${kind}${Buffer.from(value).toString('hex')}`;
const serverMark = (id: string | null, workOnly: boolean) => mark(workOnly ? 'w' : 's', id ?? '');
const taskMark = (task: string) => mark('k', String(rowOf('k', task)));
const statusMark = (status: CallFilter) => mark('o', status);
const CHANGES = mark('x');

const hasFailed = ({ status, exitCode, signal, headers }: CallRecord) =>
  status === 'done' && (Boolean(exitCode) || signal !== null || headers.succeeded === 'no');

/** A call from before verdicts were recorded was a change if somebody had to agree. */
const isChange = ({ effects, change, verdict, approvedBy }: CallRecord) =>
  effects !== null || change !== null || (verdict === null && approvedBy !== null);

function marksOf(record: CallRecord): string[] {
  return [
    serverMark(record.serverId, false),
    ...(record.byOwner || REPORTING.has(record.tool) ? [] : [serverMark(record.serverId, true)]),
    ...(record.task === null ? [] : [taskMark(record.task)]),
    statusMark(record.status),
    ...(hasFailed(record) ? [statusMark('failed')] : []),
    ...(isChange(record) ? [CHANGES] : []),
  ];
}

/** What a search looks through beside the call's summary and reason. */
export function bodyOf({ record }: StoredCall, { sections, text, output }: CallTexts): string[] {
  // A diff quotes the old file before anybody has agreed, and that file may be one that holds secrets.
  const searched = sections.filter(({ kind }) => kind !== 'diff' || record.verdict === 'ask');
  // The rules are no part of the call that they held up.
  const answer = record.refusal === 'rules_not_accepted' ? '' : text;
  const parts = [
    ...searched.map((section) => section.text),
    output,
    answer,
    String(record.headers.note ?? ''),
  ];
  return parts.filter((part) => part !== '' && part !== record.summary);
}

function expressionOf({ terms, serverIds, workOnly, task, status, changesOnly }: Filter): string {
  const required = [
    ...new Set(terms.map(phraseOf)),
    ...(task === null ? [] : [taskMark(task)]),
    ...(status === null ? [] : [statusMark(status)]),
    ...(changesOnly ? [CHANGES] : []),
  ].join(' AND ');
  if (!serverIds) return required;
  const servers = serverIds.map((id) => serverMark(id, workOnly)).join(' OR ');
  // The NOT excludes nothing. It keeps the group together, so that the servers are looked at only for its matches.
  return required ? `((${required}) NOT ${mark('none')}) AND (${servers})` : servers;
}

/** The full-text index of the calls. It holds words and their places, not the text. */
export class CallIndex {
  readonly #database: DatabaseSync;
  readonly #sql;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#sql = statementsOf(database);
  }

  /** Calls that have ended and are not in the index yet, oldest first. */
  waiting(limit: number): StoredCall[] {
    return this.#sql('SELECT id, record FROM unindexed CROSS JOIN calls USING (id) ORDER BY id LIMIT ?')
      .all(limit)
      .map(parseCall);
  }

  put(entries: Iterable<[StoredCall, CallTexts]>): void {
    inTransaction(this.#database, () => {
      for (const [call, texts] of entries) {
        const { summary, reason } = call.record;
        // The mark between the parts keeps a phrase from running from one into the next.
        const words = [summary, reason ?? '', ...bodyOf(call, texts)].map(spaced).join(` ${MARK} `);
        const row = rowOf('j', call.id);
        this.#sql('INSERT OR REPLACE INTO call_words (rowid, words) VALUES (?, ?)').run(
          BigInt(row),
          `${marksOf(call.record).join(' ')} ${words}`,
        );
        this.#sql('DELETE FROM unindexed WHERE id = ?').run(row);
      }
    });
  }

  find(filter: Filter, { oldestFirst, past, offset, limit }: Page): StoredCall[] {
    if (filter.serverIds?.length === 0) return [];
    const expression = expressionOf(filter);
    const [beyond, order] = oldestFirst ? ['>', 'ASC'] : ['<', 'DESC'];
    const start = oldestFirst ? 0 : Number.MAX_SAFE_INTEGER;
    const source = expression ? 'call_words WHERE call_words MATCH ? AND' : 'calls WHERE';
    return (
      this.#sql(
        `SELECT id, record FROM calls WHERE id IN
           (SELECT rowid FROM ${source} rowid ${beyond} ? ORDER BY rowid ${order} LIMIT ? OFFSET ?)
         ORDER BY id ${order}`,
      )
        // FTS5 seeks to a bound only if it is an integer, and a JavaScript number is bound as a real.
        .all(
          ...(expression ? [expression] : []),
          BigInt(past === null ? start : rowOf('j', past)),
          limit,
          offset,
        )
        .map(parseCall)
    );
  }

  /** Does a little of the work that frees the room of forgotten calls, and says whether there was any. */
  compact(): boolean {
    const changes = () => Number(this.#sql('SELECT total_changes() AS count').get()?.count);
    const before = changes();
    this.#sql("INSERT INTO call_words (call_words, rank) VALUES ('merge', 16)").run();
    return changes() - before > 1;
  }

  /** Forgets every word, and puts the calls that are left in line again. */
  reset(): void {
    inTransaction(this.#database, () =>
      this.#database.exec(
        `INSERT INTO call_words (call_words) VALUES ('delete-all');
         INSERT OR IGNORE INTO unindexed SELECT id FROM calls WHERE NOT open`,
      ),
    );
  }
}
