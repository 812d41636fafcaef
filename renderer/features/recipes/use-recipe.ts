import { useRequest } from '../../state/queries.ts';

/** A recipe as it stands now, whoever changes it. Without a name there is none. */
export const useRecipe = (name: string | undefined, version: number | null = null) =>
  useRequest(
    'readRecipe',
    name === undefined ? null : { name, version },
    (event) => event.event === 'recipes',
  );
