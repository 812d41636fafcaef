import { basename, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { messageOf } from '../../contract/refusal.ts';
import { Calls } from './calls.ts';
import { dropSuspicion, isDamage, requireReadable, setAside } from './damage.ts';
import { HISTORY_FILE, lastKnownId } from './data-files.ts';
import { historyMigrations } from './database.ts';
import { inspect, openDatabase } from './open.ts';
import { recipeMigrations, RecipeStore } from './recipes.ts';

/** Far more calls than can be made between two savings of the last id. */
const ID_GAP = 100_000;

interface Stored {
  file: string;
  migrations: readonly string[];
  seed?: () => string;
  /** Reads what the start depends on. */
  read(database: DatabaseSync): unknown;
  /** What the owner loses with it. */
  loss: string;
}

/**
 * An assistant may still hold an id from a history that was set aside or removed, and "undo c3" must not
 * reach another change. Each change and task comes from a call, so the calls' ids are the highest.
 */
function idsAfter(last: number): string {
  if (last === 0) return '';
  const next = (Math.ceil(last / ID_GAP) + 1) * ID_GAP;
  return `INSERT INTO sqlite_sequence VALUES ('calls', ${next}), ('changes', ${next}), ('tasks', ${next})`;
}

function open({ file, migrations, seed, read }: Stored): DatabaseSync {
  const database = openDatabase(file, migrations, seed);
  try {
    requireReadable(() => read(database));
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
    seed: () => idsAfter(lastKnownId(dataFolder)),
    read(database) {
      const calls = new Calls(database);
      return calls.unfinished().map(({ id }) => calls.texts(id));
    },
    loss: 'The history starts anew: earlier changes cannot be undone from here, and jobs that were detached are no longer followed.',
  };
  const ofRecipes: Stored = {
    file: join(dataFolder, 'recipes.sqlite'),
    migrations: recipeMigrations,
    read: (database) => new RecipeStore(database).versions(''),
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
    const close = () => [history, recipes].forEach((database) => database.close());
    return { history, recipes, problems, close };
  } catch (error) {
    history.close();
    throw error;
  }
}
