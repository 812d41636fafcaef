import { useCallback } from 'react';
import { ask } from '../../state/engine.ts';
import { useAnswer } from '../../state/use-answer.ts';

/** A recipe as it stands now, whoever changes it. Without a name there is none. */
export const useRecipe = (name: string | undefined, version: number | null = null) =>
  useAnswer(
    useCallback(
      () => (name === undefined ? Promise.resolve(null) : ask('readRecipe', { name, version })),
      [name, version],
    ),
    (news) => news.event === 'recipes',
  );
