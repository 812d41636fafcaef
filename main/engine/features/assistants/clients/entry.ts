/** Gatehouse's entry in a client's file: reading it, and planning the smallest edit that gives another. */
import { createHash } from 'node:crypto';
import { inspect, isDeepStrictEqual } from 'node:util';
import { maskText } from '../../../platform/output/index.ts';
import type { Client } from './catalogue.ts';
import { isTable, spliced, valueAt, withValue, type Splice } from './format.ts';

export const ENTRY_NAME = 'gatehouse';

export interface Edit {
  text: string;
  splices: Splice[];
}

/** The parsers differ in the prototypes that they give, and a clone has the usual ones. */
export const isEqual = (one: unknown, other: unknown) =>
  isDeepStrictEqual(structuredClone(one), structuredClone(other));

const UNABRIDGED = { sorted: true, depth: null, maxArrayLength: null, maxStringLength: null };

/** Equal for equal values, whatever the order of their keys. */
export const fingerprint = (value: unknown) =>
  createHash('sha256')
    .update(inspect(structuredClone(value), UNABRIDGED))
    .digest('hex');

export function entryIn({ format, section }: Client, text: string): unknown {
  const servers = valueAt(format.parse(text), [section]);
  if (!isTable(servers ?? {})) throw new Error(`its "${section}" is not a table of servers`);
  return valueAt(servers, [ENTRY_NAME]);
}

function differences(path: string[], from: unknown, to: unknown): [string[], unknown][] {
  if (isEqual(from, to)) return [];
  if (!isTable(from) || !isTable(to)) return [[path, to]];
  return [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key) =>
    differences([...path, key], valueAt(from, [key]), valueAt(to, [key])),
  );
}

/** `undefined` removes the entry. With `removeEmptyTable`, a table of servers that is left empty goes too. */
export function editEntry(client: Client, before: string, entry: unknown, removeEmptyTable = false): Edit {
  const { format, section } = client;
  const path = [section, ENTRY_NAME];
  const edit: Edit = { text: before, splices: [] };
  const assign = (where: string[], value: unknown) => {
    const splices = format.assign(edit.text, where, value);
    edit.splices.push(...splices);
    edit.text = spliced(edit.text, splices);
  };
  for (const [where, value] of differences(path, entryIn(client, before), entry)) assign(where, value);
  if (removeEmptyTable && isEqual(valueAt(format.parse(edit.text), [section]), {}))
    assign([section], undefined);

  // Whatever the layout was, the client must read the new entry and otherwise just what it read before.
  const rest = (text: string) => withValue(format.parse(text), path, undefined);
  try {
    if (isEqual(entryIn(client, edit.text), entry) && isEqual(rest(edit.text), rest(before))) return edit;
  } catch {
    // An edit that does not parse is one more that fails this check.
  }
  throw new Error('it is laid out in a way that Gatehouse cannot change safely');
}

/** The owner may have put secrets into Gatehouse's own entry too. */
function withoutSecrets(entry: unknown, text: string): string {
  const values = ['env', 'headers', 'http_headers'].flatMap((key) => {
    const table = valueAt(entry, [key]);
    return isTable(table) ? Object.entries(table) : [];
  });
  const quoted = values
    .flatMap(([name, value]) => (typeof value === 'string' && name !== 'GATEHOUSE_HOME' ? [value] : []))
    .flatMap((value) => [JSON.stringify(value), `'${value}'`]);
  return quoted.reduce((result, value) => result.replaceAll(value, '"…"'), text);
}

export function diffOf({ splices }: Edit, oldEntry: unknown): string {
  const signed = (sign: string, text: string) =>
    withoutSecrets(oldEntry, text)
      .split(/\r\n|\n|\r/)
      .filter((line) => line.trim() !== '')
      .map((line) => sign + line);
  return splices
    .flatMap(({ removed, added }) => [...signed('-', maskText(removed, [])), ...signed('+', added)])
    .join('\n');
}
