/** TOML. smol-toml reports no positions, so a statement's extent is found by asking it what parses. */
import { parse, stringify, TomlError } from 'smol-toml';
import {
  insertion,
  isTable,
  lineEndOf,
  replacement,
  valueAt,
  withValue,
  type Format,
  type Splice,
  type Table,
} from './format.ts';

/** A table's header, or a key with its value. It spans whole lines. */
interface Statement {
  from: number;
  to: number;
  isHeader: boolean;
  /** Of the table that it opens or stands in. */
  table: string[];
  path: string[];
}

const read = (text: string): Table => parse(text, { integersAsBigInt: 'asNeeded' });

function tryParse(text: string): Table | null {
  try {
    return read(text);
  } catch {
    return null;
  }
}

function onlyPathOf(value: unknown): string[] {
  const [member] = isTable(value) ? Object.entries(value) : [];
  return member ? [member[0], ...onlyPathOf(member[1])] : [];
}

/** The text before the first `character` that is not inside a string. */
function before(character: string, statement: string, completion = ''): string {
  for (let at = statement.indexOf(character); at >= 0; at = statement.indexOf(character, at + 1)) {
    if (tryParse(statement.slice(0, at) + completion)) return statement.slice(0, at);
  }
  return statement;
}

function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let from = 0;
  for (const { 0: line, index } of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
    const to = index + line.length;
    if (index > from && !/"""|'''|[\]}]/.test(line)) continue;
    const statement = text.slice(from, to);
    const value = tryParse(statement);
    if (!value) continue;
    if (statement.trimStart().startsWith('[')) {
      table = onlyPathOf(value);
      statements.push({ from, to, isHeader: true, table, path: table });
    } else if (Object.keys(value).length > 0) {
      const key = onlyPathOf(read(`${before('=', statement, '=0')}=0`));
      statements.push({ from, to, isHeader: false, table, path: [...table, ...key] });
    }
    from = to;
  }
  return statements;
}

const startsWith = (path: string[], start: string[]) => start.every((key, index) => path[index] === key);

const keyOf = (path: string[]) =>
  path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join('.');

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (!isTable(value)) return stringify({ value }).slice('value = '.length).trimEnd();
  return `{ ${pairsOf(value).join(', ')} }`;
}

const pairsOf = (table: Table) =>
  Object.entries(table).map(([key, each]) => `${keyOf([key])} = ${inline(each)}`);

/** Puts lines at the end of a line. A file without a final line end stays without one. */
function addLines(text: string, at: number, lines: string[]): Splice {
  const eol = lineEndOf(text);
  const block = lines.join(eol);
  return insertion(at, at === 0 || text[at - 1] === '\n' ? block + eol : eol + block);
}

/** Comments between the statements stay. The blank line before a header goes with it. */
function remove(text: string, statements: Statement[]): Splice[] {
  const spans: { from: number; to: number }[] = [];
  for (const { from, to, isHeader } of statements) {
    const blank = isHeader ? (/\n(\r?\n)$/.exec(text.slice(0, from))?.[1]?.length ?? 0) : 0;
    const last = spans.at(-1);
    if (last?.to === from - blank) last.to = to;
    else spans.push({ from: from - blank, to });
  }
  return spans.reverse().map(({ from, to }) => {
    const lineEnd = text[to - 1] === '\n' ? 0 : (/\r?\n$/.exec(text.slice(0, from))?.[0].length ?? 0);
    return replacement(text, from - lineEnd, to);
  });
}

function rewrite(text: string, { from, to }: Statement, value: unknown): Splice {
  const statement = text.slice(from, to);
  const end = from + before('#', statement).trimEnd().length;
  return replacement(text, from, end, `${before('=', statement, '=0')}= ${inline(value)}`);
}

export const toml: Format = {
  parse(text) {
    try {
      return read(text);
    } catch (error) {
      const where = error instanceof TomlError ? ` at line ${error.line}` : '';
      throw new Error(`it is not valid TOML${where}`, { cause: error });
    }
  },

  assign(text, path, value) {
    const statements = statementsOf(text);
    const holder = statements.find((each) => !each.isHeader && startsWith(path, each.path));
    if (holder && (value !== undefined || holder.path.length < path.length)) {
      // Writing this value anew would rewrite, and show, every other server.
      if (holder.path.length === 1)
        throw new Error(`it has all of ${keyOf(holder.path)} in one pair of braces`);
      const rest = path.slice(holder.path.length);
      return [rewrite(text, holder, withValue(valueAt(read(text), holder.path), rest, value))];
    }
    const within = (start: string[]) => statements.filter((each) => startsWith(each.path, start));
    if (value === undefined) return remove(text, within(path));

    if (isTable(value) && path.length <= 2) {
      const lines = [`[${keyOf(path)}]`, ...pairsOf(value)];
      return [addLines(text, text.length, text === '' ? lines : ['', ...lines])];
    }
    const sibling = within(path.slice(0, -1)).findLast((each) => startsWith(path, each.table));
    const anchor = sibling ?? statements.findLast((each) => startsWith(path, each.table));
    const pair = `${keyOf(path.slice(anchor?.table.length ?? 0))} = ${inline(value)}`;
    return [addLines(text, anchor?.to ?? 0, [pair])];
  },
};
