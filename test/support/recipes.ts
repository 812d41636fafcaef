import { remoteFolder } from './engine.ts';
import { twoServers } from './two-servers.ts';

export const commands = (...lines: string[]) => lines.map((command) => ({ command }));

/** Two servers, and the way to a new conversation that has saved a recipe for a fresh folder. */
export function recipeWorld() {
  const world = twoServers();
  let recipes = 0;

  async function withRecipe(content: (path: string) => object) {
    const assistant = await world.assistant();
    const folder = remoteFolder(world.servers[0]!);
    const name = `recipe ${++recipes}`;
    await assistant.done('recipe_save', { name, ...content(folder.path) });
    const run = (more = {}) => assistant.call('recipe_run', { name, ...more });
    return { ...assistant, ...folder, name, run, approved: (more = {}) => world.app.approving(run(more)) };
  }

  return { world, withRecipe };
}
