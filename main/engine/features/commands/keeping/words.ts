import { namePaths } from '../../../core/undo/undo-kind.ts';
import { pathOf, type Key } from './format.ts';

/** One sentence that ends with the first few of these paths. None where there is no path. */
export const named = (start: string, keys: Key[]) =>
  keys.length > 0 ? [`${start}: ${namePaths(keys.map(pathOf))}.`] : [];
