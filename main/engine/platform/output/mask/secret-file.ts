import type { KnownSecret } from './known.ts';
import { readsAsText } from './reach.ts';
import { kindOfName } from './setting-words.ts';

/** The secret of a file that holds nothing else, such as `/run/secrets/db` or `.vault_pass`. */
export function secretOfFile(path: string, text: string): KnownSecret | undefined {
  const [folder, name = ''] = path.split('/').slice(-2);
  const kind = kindOfName(name.replace(/\.txt$/, '')) ?? (name.endsWith('.key') ? 'key' : undefined);
  const value = /^\s*([^\s=:]+=*)\s*$/.exec(text)?.[1];
  if (value === undefined) return undefined;
  // A folder of secrets also holds the names of users and databases.
  const isSecret = kind !== undefined || (/^\.?secrets$/.test(folder ?? '') && !readsAsText(value));
  return isSecret ? { name: kind ?? 'secret', value } : undefined;
}
