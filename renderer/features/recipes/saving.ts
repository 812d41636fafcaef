import type { RecipeSaved } from '../../../main/contract/recipes.ts';
import { cell } from '../../state/cell.ts';

/** What the engine said of the last save, for the page of that recipe to show. */
export const lastSaved = cell<RecipeSaved | null>(null);
