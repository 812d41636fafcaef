/** Copies what can still be read out of a damaged database. */
import { existsSync } from 'node:fs';
import { DatabaseSync, type SQLOutputValue } from 'node:sqlite';
import { isDamage, requireReadable, sqliteCodeOf } from './damage.ts';
import { inTransaction, statementsOf } from './database.ts';

type Row = Record<string, SQLOutputValue>;

export interface Table {
  name: string;
  /** Its name in the damaged file, if that is another. */
  from?: string;
  /** Where its rows are numbered by the column `id`, the search goes on past a damaged page, up to this id. */
  lastId?: number;
  /** Throws for a row whose text is garbled. */
  check?: (row: Row) => unknown;
}

/** A missing table or column, a constraint, and a value of the wrong type. */
const BAD_ROW_CODES = [1, 19, 20];
/** How many damaged ranges of a table are looked into. */
const MAX_RANGES = 2000;

/** Says whether the work got past all damage. A full disk and the like are thrown. */
function succeeds(work: () => void): boolean {
  try {
    requireReadable(work);
    return true;
  } catch (error) {
    if (isDamage(error) || BAD_ROW_CODES.includes(sqliteCodeOf(error) & 0xff)) return false;
    throw error;
  }
}

function copyTable(source: DatabaseSync, target: DatabaseSync, table: Table): boolean {
  const { name, from = name, lastId, check } = table;
  const sql = statementsOf(target);
  let isWhole = true;

  function copy(rest: string, reached?: (id: number) => void): boolean {
    return succeeds(() => {
      for (const row of source.prepare(`SELECT * FROM ${from} ${rest}`).iterate()) {
        reached?.(Number(row.id));
        const values = Object.values(row);
        const insert = `INSERT OR IGNORE INTO ${name} (${Object.keys(row).join()}) VALUES (${values.map(() => '?').join()})`;
        if (!succeeds(() => (check?.(row), sql(insert).run(...values)))) isWhole = false;
      }
    });
  }

  if (copy('')) return isWhole;
  // Each range is read from both ends up to the damage, and what lies between is halved.
  const ranges = lastId === undefined ? [] : [{ low: 1, high: lastId }];
  for (const range of ranges) {
    const between = () => `WHERE id BETWEEN ${range.low} AND ${range.high} ORDER BY id`;
    if (copy(between(), (id) => (range.low = Math.max(range.low, id + 1)))) continue;
    copy(`${between()} DESC`, (id) => (range.high = Math.min(range.high, id - 1)));
    const { low, high } = range;
    const middle = Math.floor((low + high) / 2);
    if (low < high && ranges.length < MAX_RANGES)
      ranges.push({ low, high: middle }, { low: middle + 1, high });
  }
  return false;
}

/** Rows that the target has already are left as they are. Gives the names of the tables that were read whole. */
export function salvage(file: string, target: DatabaseSync, tables: Table[]): string[] {
  if (!existsSync(file)) return [];
  const source = new DatabaseSync(file, { readOnly: true, defensive: false });
  try {
    // With this, SQLite also reads a file that is cut short.
    succeeds(() => source.exec('PRAGMA writable_schema = ON'));
    const complete = inTransaction(target, () => tables.filter((table) => copyTable(source, target, table)));
    return complete.map(({ name }) => name);
  } finally {
    source.close();
  }
}
