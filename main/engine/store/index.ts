import { join } from 'node:path';
import { messageOf } from '../../contract/refusal.ts';
import { historyMigrations, openDatabase } from './database.ts';
import { recipeMigrations } from './recipes.ts';

function open(file: string, migrations: readonly string[]) {
  try {
    return openDatabase(file, migrations);
  } catch (error) {
    throw new Error(`${file} cannot be opened, and was left as it is: ${messageOf(error)}.`, {
      cause: error,
    });
  }
}

/** Opens both databases. `problems` are for the owner to read. */
export function openStore(dataFolder: string) {
  const history = open(join(dataFolder, 'history.sqlite'), historyMigrations);
  const recipes = open(join(dataFolder, 'recipes.sqlite'), recipeMigrations);
  const problems: string[] = [];
  return {
    history,
    recipes,
    problems,
    close() {
      history.close();
      recipes.close();
    },
  };
}
