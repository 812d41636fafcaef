import { oneLine } from '../../../../contract/result.ts';
import { pathOf, type Key } from './format.ts';

const NAMED = 3;

/** One sentence about these paths, of which it names the first few. None where there is no path. */
export function named(keys: Key[], sentence: (paths: string) => string): string[] {
  const more = keys.length > NAMED ? ` and ${(keys.length - NAMED).toLocaleString('en')} more` : '';
  const paths = keys.slice(0, NAMED).map((key) => oneLine(pathOf(key)));
  return keys.length > 0 ? [sentence(paths.join(', ') + more)] : [];
}
