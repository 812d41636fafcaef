import { create } from 'zustand';
import type { RecipeSaved } from '../../../main/contract/recipes.ts';

/** What the engine said of the last save, for the page of that recipe to show. */
export const useLastSave = create<{ saved: RecipeSaved | null }>(() => ({ saved: null }));
