import type { DatabaseSync } from 'node:sqlite';
import { nameKey } from '../../../contract/settings.ts';

/** A search for small collections, which need no index: every word of the query is somewhere in the text. */
export function containsWords(text: string, query: string): boolean {
  const folded = nameKey(text);
  return nameKey(query)
    .split(/\s+/)
    .every((word) => folded.includes(word));
}

export function defineContainsWords(database: DatabaseSync): void {
  database.function('contains_words', { deterministic: true }, (text, query) =>
    Number(containsWords(String(text), String(query))),
  );
}
