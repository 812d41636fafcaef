import { basename, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { messageOf } from '../../contract/refusal.ts';
import { backlogOf } from './backlog.ts';
import { Calls } from './calls.ts';
import { dropSuspicion, isDamage, requireReadable, setAside } from './damage.ts';
import { HISTORY_FILE, lastKnownId } from './data-files.ts';
import { historyMigrations } from './database.ts';
import { inspect, openDatabase } from './open.ts';
import { recipeMigrations, RecipeStore } from './recipes.ts';
import { Room } from './room.ts';

interface Stored {
  file: string;
  migrations: readonly string[];
  /** Does what the start depends on. */
  start: (database: DatabaseSync) => unknown;
  /** What the owner loses with it. */
  loss: string;
}

function open({ file, migrations, start }: Stored): DatabaseSync {
  const database = openDatabase(file, migrations);
  try {
    requireReadable(() => start(database));
  } catch (error) {
    database.close();
    throw error;
  }
  dropSuspicion(file);
  return database;
}

/** Gives the error if it means damage. Any other stops the start. */
function attempt<Result>({ file }: Stored, work: () => Result): Result | Error {
  try {
    return work();
  } catch (error) {
    if (error instanceof Error && isDamage(error)) return error;
    throw new Error(`${file} cannot be opened, and was left as it is: ${messageOf(error)}.`, {
      cause: error,
    });
  }
}

/** Opens both databases. `problems` are for the owner to read. */
export function openStore(dataFolder: string) {
  const ofHistory: Stored = {
    file: join(dataFolder, HISTORY_FILE),
    migrations: historyMigrations,
    start(database) {
      new Room(database).skipIdsTo(lastKnownId(dataFolder));
      const calls = new Calls(database);
      return calls.unfinished().map(({ id }) => calls.texts(id));
    },
    loss: 'The history starts anew: earlier changes cannot be undone from here, and jobs that were detached are no longer followed.',
  };
  const ofRecipes: Stored = {
    file: join(dataFolder, 'recipes.sqlite'),
    migrations: recipeMigrations,
    start: (database) => new RecipeStore(database).versions(''),
    loss: 'Your own recipes are in that file. If you have exported them, import them again.',
  };
  // Both are looked at before either is touched, so that a folder from a newer version stays as it is.
  const damage = new Map(
    [ofHistory, ofRecipes].map((each) => [each, attempt(each, () => inspect(each.file, each.migrations))]),
  );
  const problems: string[] = [];

  function openOrReplace(stored: Stored): DatabaseSync {
    const found = damage.get(stored) ?? attempt(stored, () => open(stored));
    if (!(found instanceof Error)) return found;
    problems.push(
      `${basename(stored.file)} is damaged (${found.message}). It was set aside as ${setAside(stored.file)} in the data folder. ${stored.loss}`,
    );
    return open(stored);
  }

  const history = openOrReplace(ofHistory);
  try {
    const recipes = openOrReplace(ofRecipes);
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
