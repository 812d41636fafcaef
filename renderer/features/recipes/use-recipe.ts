import { useRequest } from '../../state/queries.ts';

/** The present state of a recipe, whoever changes it. Without a name there is none. */
export const useRecipe = (name: string | undefined, version: number | null = null) =>
  useRequest(
    'readRecipe',
    name === undefined ? null : { name, version },
    (event) => event.event === 'recipes',
  );
