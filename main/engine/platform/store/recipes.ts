import { createHash } from 'node:crypto';
import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { recipeContent, type RecipeContent, type RecipeDetail } from '../../../contract/recipes.ts';
import { nameKey } from '../../../contract/settings.ts';
import { inTransaction } from './database.ts';

/** Recipes have a file of their own, so that damage to the history does not affect them. */
export const recipeMigrations = [
  `CREATE TABLE steps (hash TEXT PRIMARY KEY, steps TEXT NOT NULL);
   CREATE TABLE recipes (key TEXT PRIMARY KEY, name TEXT NOT NULL, uses INTEGER NOT NULL);
   CREATE TABLE versions (
     key TEXT NOT NULL REFERENCES recipes ON DELETE CASCADE ON UPDATE CASCADE,
     version INTEGER NOT NULL,
     hash TEXT NOT NULL REFERENCES steps,
     about TEXT NOT NULL,
     at INTEGER NOT NULL,
     author TEXT NOT NULL,
     reviewed INTEGER NOT NULL,
     PRIMARY KEY (key, version)
   );
   CREATE TABLE shipped_uses (key TEXT PRIMARY KEY, uses INTEGER NOT NULL);`,
];

export interface Recipe {
  name: string;
  version: number;
  uses: number;
  /** Null for one that ships with Gatehouse. */
  at: number | null;
  /** Whether the owner wrote this version, or has approved it in the window. */
  reviewed: boolean;
  content: RecipeContent;
}

export interface Author {
  name: string;
  isOwner: boolean;
}

const recipeRow = z.object({
  name: z.string(),
  version: z.number(),
  uses: z.number(),
  at: z.number(),
  reviewed: z.number(),
  about: z.string(),
  steps: z.string(),
});
const versionRow = z.object({ version: z.number(), at: z.number(), by: z.string() });
const anObject = z.looseObject({});

const SELECT = 'SELECT * FROM recipes JOIN versions AS v USING (key) JOIN steps USING (hash)';
const LATEST = 'version = (SELECT max(version) FROM versions WHERE key = v.key)';

function parse(found: unknown): Recipe {
  const { about, steps, reviewed, ...row } = recipeRow.parse(found);
  const content = { ...anObject.parse(JSON.parse(about)), steps: z.unknown().parse(JSON.parse(steps)) };
  return { ...row, reviewed: reviewed === 1, content: recipeContent.parse(content) };
}

const hashOf = (text: string) => createHash('sha256').update(text).digest('hex');

/** The owner's recipes with all their versions. Equal steps are stored once. */
export class RecipeStore {
  readonly #database: DatabaseSync;

  constructor(database: DatabaseSync) {
    this.#database = database;
  }

  #run(sql: string, ...values: (string | number)[]): void {
    this.#database.prepare(sql).run(...values);
  }

  /** The latest version of each. */
  all(): Recipe[] {
    return this.#database.prepare(`${SELECT} WHERE ${LATEST}`).all().map(parse);
  }

  find(name: string, version?: number): Recipe | undefined {
    const row = this.#database
      .prepare(`${SELECT} WHERE key = ? AND version = coalesce(?, version) ORDER BY version DESC LIMIT 1`)
      .get(nameKey(name), version ?? null);
    return row && parse(row);
  }

  versions(name: string): RecipeDetail['versions'] {
    return this.#database
      .prepare('SELECT version, at, author AS by FROM versions WHERE key = ? ORDER BY version DESC')
      .all(nameKey(name))
      .map((row) => versionRow.parse(row));
  }

  /** Gives `old`, if there is one, the new name, and adds a version unless the content is the same. */
  put(old: Recipe | undefined, name: string, content: RecipeContent, author: Author): void {
    inTransaction(this.#database, () => this.#put(old, name, content, author));
  }

  /** All of them or none. */
  add(recipes: Pick<Recipe, 'name' | 'content'>[], author: Author): void {
    inTransaction(this.#database, () => {
      for (const { name, content } of recipes) this.#put(undefined, name, content, author);
    });
  }

  #put(old: Recipe | undefined, name: string, content: RecipeContent, author: Author): void {
    const key = nameKey(name);
    const { steps, ...about } = content;
    const text = JSON.stringify(steps);
    if (old) this.#run('UPDATE recipes SET key = ?, name = ? WHERE key = ?', key, name, nameKey(old.name));
    else this.#run('INSERT INTO recipes VALUES (?, ?, 0)', key, name);
    // The client's prompt shows only the name, so the owner's approval holds for the name that it was given to.
    if (old && !author.isOwner && key !== nameKey(old.name))
      this.#run('UPDATE versions SET reviewed = 0 WHERE key = ?', key);
    if (JSON.stringify(old?.content) === JSON.stringify(content)) return;
    this.#run('INSERT OR IGNORE INTO steps VALUES (?, ?)', hashOf(text), text);
    this.#run(
      'INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)',
      key,
      (old?.version ?? 0) + 1,
      hashOf(text),
      JSON.stringify(about),
      Date.now(),
      author.name,
      Number(author.isOwner),
    );
  }

  remove(name: string): void {
    inTransaction(this.#database, () => {
      this.#run('DELETE FROM recipes WHERE key = ?', nameKey(name));
      this.#run('DELETE FROM steps WHERE hash NOT IN (SELECT hash FROM versions)');
    });
  }

  /** Goes by the version's time too: the name may belong to another recipe by now. */
  markReviewed({ name, version, at }: Recipe): void {
    this.#run(
      'UPDATE versions SET reviewed = 1 WHERE key = ? AND version = ? AND at = ?',
      nameKey(name),
      version,
      at ?? 0,
    );
  }

  countUse({ name, at }: Recipe): void {
    this.#run(
      at === null
        ? 'INSERT INTO shipped_uses VALUES (?, 1) ON CONFLICT DO UPDATE SET uses = uses + 1'
        : 'UPDATE recipes SET uses = uses + 1 WHERE key = ?',
      nameKey(name),
    );
  }

  usesOfShipped(name: string): number {
    return Number(
      this.#database.prepare('SELECT uses FROM shipped_uses WHERE key = ?').get(nameKey(name))?.uses ?? 0,
    );
  }
}
