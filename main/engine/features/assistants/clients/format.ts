/** What the JSON and TOML editors have in common. They never print a file anew: they splice its text. */

export type Table = Record<string, unknown>;

export interface Splice {
  at: number;
  removed: string;
  added: string;
}

export interface Format {
  /** Throws with the line of a syntax error, but none of its text, which may be a secret. */
  parse(text: string): Table;
  /** The splices that give `path` this value, or remove it for `undefined`. Later offsets come first. */
  assign(text: string, path: string[], value: unknown): Splice[];
}

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);

export const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);

/** A copy in which `path` has the value, or is gone for `undefined`. */
export function withValue(root: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const table = isTable(root) ? root : {};
  const members = Object.entries({ ...table, [key]: withValue(valueAt(table, [key]), rest, value) });
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

export const lineEndOf = (text: string) => /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';

export const lineAt = (text: string, at: number) => text.slice(0, at).split(/\r\n|\n|\r/).length;

export const insertion = (at: number, added: string): Splice => ({ at, removed: '', added });

export const replacement = (text: string, from: number, to: number, added = ''): Splice => ({
  at: from,
  removed: text.slice(from, to),
  added,
});

export const spliced = (text: string, splices: Splice[]) =>
  splices.reduce(
    (result, { at, removed, added }) => result.slice(0, at) + added + result.slice(at + removed.length),
    text,
  );
