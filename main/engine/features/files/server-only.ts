/** The warning for an upload with `replace` that removes files of which this computer has no copy. */
import { posix } from 'node:path';
import { hazard, type Hazard } from '../../../contract/hazards.ts';
import { oneLine } from '../../../contract/result.ts';
import { counted, plural } from '../../../contract/words.ts';
import type { PathStep } from './path-state.ts';

const UPLOADS =
  /^(?:.*?\/)??(?:uploads?|media|storage|attachments|user-?(?:files|content|data)|sites\/[^/]+\/files)\//is;
const SETTINGS =
  /(?:^|\/)(?:\.env[^/]*|\.ht(?:access|passwd)|[^/]*(?:config|settings)[^/]*|[^/]+\.(?:conf|ini|env))$/i;
const DATABASE = /\.(?:sqlite3?|db|sql)(?:\.gz)?$/i;
/** Every build replaces these, whatever they are called: `static/media/logo.svg`, `config-B3x_9fQa.js`. */
const BUILT =
  /(?:^|\/)(?:static\/media|_next|_nuxt|node_modules|vendor)\/|[.-](?=[a-z_-]*[A-Z\d])[\w-]{8,}(?:\.chunk)?\.(?:m?js|css)(?:\.map)?$/;
const NAMED = 3;

function someNames(names: string[]): string {
  const rest = names.length - NAMED;
  return `${names.slice(0, NAMED).map(oneLine).join(', ')}${rest > 0 ? ` and ${rest} more` : ''}`;
}

export function serverOnlyHazards(root: string, steps: PathStep[]): Hazard[] {
  const names = steps
    .filter(({ before, after }) => before.kind !== 'folder' && after.kind === 'missing')
    .map(({ path }) => posix.relative(root, path));
  if (names.length === 0) return [];
  const inUploads = Map.groupBy(
    names.filter((name) => !BUILT.test(name)),
    (name) => UPLOADS.exec(name)?.[0] ?? '',
  );
  const others = inUploads.get('') ?? [];
  inUploads.delete('');
  const kinds = {
    'uploaded files': [...inUploads].map(
      ([folder, { length }]) => `${length.toLocaleString('en')} in ${folder}`,
    ),
    settings: others.filter((name) => SETTINGS.test(name)),
    'a database': others.filter((name) => DATABASE.test(name)),
  };
  const notable = Object.entries(kinds).flatMap(([what, some]) =>
    some.length > 0 ? `${what} (${someNames(some)})` : [],
  );
  const all = steps.filter(({ after }) => after.kind === 'missing').length;
  const folders = all > names.length ? ` and ${counted(all - names.length, 'folder')}` : '';
  const removes = `This removes ${counted(names.length, 'file')}${folders} that ${plural(all, 'is', 'are')} on the server and not in the uploaded folder`;
  const warning =
    notable.length > 0
      ? `${removes}. That includes what looks like ${new Intl.ListFormat('en').format(notable)}. Your site may need them.`
      : `${removes}: ${someNames(names)}.`;
  return [hazard(notable.length > 0 ? 'server_data' : 'server_only', root, warning)];
}
