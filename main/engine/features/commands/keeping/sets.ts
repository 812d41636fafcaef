/** The sets of kept files of one account: how much they hold, and removing them. */
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { listsOf, runScript } from './shell.ts';

/** A set whose command never reported back stops counting as in use after a day. */
const BUSY_MINUTES = 24 * 60;

const SIZE_OF = `size_of() {
  total=0
  for file in "$1/size" "$1"/added-*/size; do [ ! -s "$file" ] || { read -r size <"$file"; total=$((total + size)); }; done
}`;

export interface KeptUsage {
  bytes: number;
  sets: number;
  /** Of the file tools' backups, which are outside the budget. */
  backupBytes: number;
}

export async function keptUsage(runner: ScriptRunner): Promise<KeptUsage> {
  const text = `${SIZE_OF}
if own_folder; then for set in "$private"/kept/*; do [ ! -d "$set" ] || { size_of "$set"; say $total; }; done; fi
say --; du -sk "$private/backups" 2>/dev/null; :`;
  const result = await runScript(runner, undefined, text);
  const [sizes = [], [backups = '0'] = []] = listsOf(result, 'The kept files could not be counted.');
  return {
    bytes: sizes.reduce((total, size) => total + Number(size), 0),
    sets: sizes.length,
    backupBytes: parseInt(backups) * 1024,
  };
}

/** Removes every set that is not in use. */
export async function emptyKept(runner: ScriptRunner): Promise<{ removed: string[]; freedBytes: number }> {
  const text = `${SIZE_OF}
own_folder || exit 0
for set in "$private"/kept/*; do
  [ -d "$set" ] || continue
  if [ ! -e "$set/complete" ]; then { read -r pid <"$set/busy" && kill -0 "$pid"; } 2>/dev/null && continue
  elif [ -e "$set/busy" ] && [ -n "$(find "$set/busy" -mmin -${BUSY_MINUTES})" ]; then continue; fi
  size_of "$set"; remove_set "$set" && say "$total \${set##*/}"
done; :`;
  const [lines = []] = listsOf(
    await runScript(runner, undefined, text),
    'The kept files could not be removed.',
  );
  return {
    removed: lines.map((line) => line.slice(line.indexOf(' ') + 1)),
    freedBytes: lines.reduce((total, line) => total + parseInt(line), 0),
  };
}

export async function discard(runner: ScriptRunner, name: string): Promise<void> {
  const result = await runScript(runner, name, '! own_folder || remove_set "$set"');
  listsOf(result, 'The kept files could not be removed.');
}
