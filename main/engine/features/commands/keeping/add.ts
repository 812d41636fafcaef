/** Changes that were noticed only afterwards become a part of their own inside the set, with the same layout. */
import { randomBytes } from 'node:crypto';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { PathChange } from '../forecast.ts';
import { RECORD_AFTER } from './compare.ts';
import { FORMAT, keyOf, parentOf, roleLines, rolesOf } from './format.ts';
import { BEGIN_SET, canKeep } from './keep.ts';
import { AWK_LINES, linesText, listsOf, runScript } from './shell.ts';
import { named } from './words.ts';

/** A change that was noticed only afterwards. `copy` is the old version elsewhere on the server, or null if the path is new. */
export interface Noticed extends PathChange {
  copy: string | null;
}

type Copied = Noticed & { copy: string };

/** Gives each copy's state to the path that it stands for. Its inode says nothing about that path. */
const RENAME = String.raw`${AWK_LINES}
!list { if (NR % 2) copy = key; else { copies[++count] = copy; keys[count] = key }; next }
{ state[key] = $1 " " $2 " " $3 " " $4 " " $5 " " $6 " 0-" NR " 1 " $9 " " $10 " " $11 }
END { for (n = 1; n <= count; n++) { if (!(copies[n] in state)) exit 1; print state[copies[n]], keys[n] } }`;

/** Copies that lie in one tree, under their own paths, take one call of cp. */
function copyLines(files: Copied[]): string[] {
  const rootOf = ({ path, copy }: Copied) => (copy.endsWith(path) ? copy.slice(0, -path.length) : undefined);
  return [...Map.groupBy(files, rootOf)].flatMap(([root, some]) =>
    root === undefined
      ? some.map(({ path, copy }) => `$copy ${quote(copy)} "$set/files"${quote(path)} || exit`)
      : `(cd ${quote(`${root}/`)} && ${linesText(some.map(({ path }) => keyOf(path)))} | each $copy --parents -t "$set/files") || exit`,
  );
}

/**
 * Adds to a set, which need not exist yet, as if these paths had been kept and compared. Where the set has a path
 * already, its own version counts. Gives sentences on the paths that it cannot take.
 */
export async function addToKept(runner: ScriptRunner, name: string, noticed: Noticed[]): Promise<string[]> {
  const fits = ({ path, copy, action }: Noticed) => canKeep(path) && (copy !== null || action === 'create');
  const changes = noticed.filter(fits);
  const copied = changes.filter((one): one is Copied => one.copy !== null);
  const files = copied.filter(({ type }) => type !== 'folder');
  const roles = rolesOf({ changes: [], alsoKeep: changes.map(({ path }) => path) });
  for (const { path } of changes) roles.set(keyOf(path), { name: 'edit' });
  const folders = new Set(files.map(({ path }) => `./files/${parentOf(keyOf(path))}`));
  const text = `${BEGIN_SET}
find_cp
if [ ! -e "$set/complete" ]; then
  begin_set && say -- -- -- -- end >"$set/before" && say -- 0 -- end >"$set/after" && : >"$set/complete" && rm "$set/busy" || exit
fi
set=$set/added-${Date.now()}-${randomBytes(3).toString('hex')}
trap '[ -e "$set/complete" ] || rm -rf "$set"' EXIT; trap 'exit 1' INT TERM
mkdir "$set" "$set/files" && say ${FORMAT} >"$set/format" && (cd "$set" && ${linesText([...folders])} | each mkdir -p) || exit
${copyLines(files).join('\n')}
pairs=$(${linesText(copied.flatMap(({ path, copy }) => [`copy ${keyOf(copy)}`, `path ${keyOf(path)}`]))})
before=$(states "$(say "$pairs" | grep ^copy)" tree) && before=$(say "$pairs" -- "$before" | awk ${quote(RENAME)}) ||
  fail 'An old version is missing.'
copies=$(cd "$set/files" && record "$(${linesText(files.map(({ path }) => `copy ${keyOf(path)}`))})" tree) || exit
before=$(${linesText(roleLines(roles))}; say -- "$before" -- "$copies" -- -- end)
say "$before" | cat >"$set/before" && (${RECORD_AFTER}) >/dev/null && [ -e "$set/after" ] && : >"$set/complete"`;
  if (changes.length > 0) listsOf(await runScript(runner, name, text), 'The old versions could not be kept.');
  const left = noticed.filter((one) => !fits(one)).map(({ path }) => keyOf(path));
  return named('Not put back, because the earlier version could not be kept', left);
}
