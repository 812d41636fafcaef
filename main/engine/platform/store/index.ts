import { renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { messageOf } from '../../../contract/refusal.ts';
import { backlogOf } from './backlog.ts';
import { Calls } from './calls.ts';
import { clearCheckMarker, isDamage, requireReadable, setAside } from './damage.ts';
import { HISTORY_FILE, lastKnownId, RECIPES_FILE, SPARE_FILE } from './data-files.ts';
import { historyMigrations } from './database.ts';
import { isDiskFull, writeFailureReason } from './disk-full.ts';
import { checkDatabase, openDatabase, removeDatabase } from './open.ts';
import { recipeMigrations, RecipeStore } from './recipes.ts';
import { rescueHistory, rescueRecipes } from './rescue.ts';
import { HistoryPruner } from './history-pruner.ts';
import { attachSpare } from './spare.ts';

interface DatabaseFile {
  file: string;
  migrations: readonly string[];
  /** Does what the start depends on. */
  start: (database: DatabaseSync) => unknown;
  /** Fills a new database from the damaged file, and says what came through. */
  rescue: (dataFolder: string, target: DatabaseSync) => string;
}

function open({ file, migrations, start }: DatabaseFile): DatabaseSync {
  const database = openDatabase(file, migrations);
  try {
    requireReadable(() => start(database));
  } catch (error) {
    database.close();
    throw error;
  }
  clearCheckMarker(file);
  return database;
}

const cannotOpen = ({ file }: DatabaseFile, cause: unknown) =>
  new Error(`${file} cannot be opened, and was left as it is: ${writeFailureReason(cause)}.`, { cause });

/** Gives the error if it means damage. Any other stops the start. */
function resultOrDamage<Result>(spec: DatabaseFile, work: () => Result): Result | Error {
  try {
    return work();
  } catch (error) {
    if (error instanceof Error && isDamage(error)) return error;
    throw cannotOpen(spec, error);
  }
}

/** The damaged file stays in place until its successor is whole, so that a crash loses nothing. */
function rebuild(dataFolder: string, spec: DatabaseFile): string {
  const partial = `${spec.file}.rescued`;
  try {
    removeDatabase(partial);
    const target = openDatabase(partial, spec.migrations);
    let outcome;
    try {
      outcome = spec.rescue(dataFolder, target);
      new HistoryPruner(target).emptyLog();
    } finally {
      target.close();
    }
    const name = setAside(spec.file);
    renameSync(partial, spec.file);
    return `It was set aside as ${name} in the data folder. ${outcome}`;
  } catch (error) {
    removeDatabase(partial);
    throw cannotOpen(spec, error);
  }
}

/** Opens both databases. `problems` are for the owner to read. */
export function openStore(dataFolder: string) {
  const problems: string[] = [];
  const historySpec: DatabaseFile = {
    file: join(dataFolder, HISTORY_FILE),
    migrations: historyMigrations,
    start(database) {
      new HistoryPruner(database).skipIdsTo(lastKnownId(dataFolder));
      const calls = new Calls(database);
      for (const { id } of calls.unfinished()) calls.texts(id);
      calls.withLeftovers();
      try {
        attachSpare(database, join(dataFolder, SPARE_FILE));
      } catch (error) {
        // The owner needs the window most when the disk is full. The next start brings the spare up to date.
        if (!isDiskFull(error)) throw error;
      }
    },
    rescue: rescueHistory,
  };
  const recipesSpec: DatabaseFile = {
    file: join(dataFolder, RECIPES_FILE),
    migrations: recipeMigrations,
    start: (database) => new RecipeStore(database).versions(''),
    rescue: rescueRecipes,
  };
  // Both are looked at before either is touched, so that a folder from a newer version stays as it is.
  const damage = new Map(
    [historySpec, recipesSpec].map((each) => [
      each,
      resultOrDamage(each, () => checkDatabase(each.file, each.migrations)),
    ]),
  );

  function openOrRebuild(spec: DatabaseFile): DatabaseSync {
    const found = damage.get(spec) ?? resultOrDamage(spec, () => open(spec));
    if (!(found instanceof Error)) return found;
    problems.push(`${basename(spec.file)} is damaged (${messageOf(found)}). ${rebuild(dataFolder, spec)}`);
    return open(spec);
  }

  const history = openOrRebuild(historySpec);
  try {
    const recipes = openOrRebuild(recipesSpec);
    const close = () => {
      backlogOf(history).close();
      for (const database of [history, recipes]) database.close();
    };
    return { history, recipes, problems, close };
  } catch (error) {
    history.close();
    throw error;
  }
}
