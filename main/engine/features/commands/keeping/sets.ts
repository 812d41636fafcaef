/** The sets of kept files of one account: how much they hold, and removing them. */
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { listsOf, runScript } from './shell.ts';

/** A set whose command never reported back stops counting as in use after a day. */
const BUSY_MINUTES = 24 * 60;

const sum = (lines: string[]) => lines.reduce((total, line) => total + parseInt(line), 0);

export async function keptUsage(runner: ScriptRunner): Promise<{ bytes: number; sets: number }> {
  const text = `own_folder || exit 0
for set in "$private"/kept/*; do [ ! -d "$set" ] || { size_of "$set"; say $total; }; done`;
  const result = await runScript(runner, undefined, text);
  const [sizes = []] = listsOf(result, 'The kept files could not be counted.');
  return { bytes: sum(sizes), sets: sizes.length };
}

export interface Emptied {
  /** The names of the sets. */
  removed: string[];
  freedBytes: number;
  /** Of the sets that stay, because their command or their undo may still be running. */
  inUseBytes: number;
  /** Of those that could not be removed. */
  stuckBytes: number;
}

/** Removes every set that is not in use. */
export async function emptyKept(runner: ScriptRunner): Promise<Emptied> {
  const text = `own_folder || exit 0
in_use() {
  if [ ! -e "$1/complete" ]; then is_being_made "$1"
  else is_being_undone "$1" || { [ -e "$1/busy" ] && [ -n "$(find "$1/busy" -mmin -${BUSY_MINUTES})" ]; }; fi
}
for set in "$private"/kept/*; do
  [ -d "$set" ] || continue
  size_of "$set"
  if in_use "$set"; then state=used; elif remove_set "$set"; then state=removed; else state=stuck; fi
  say "$total $state \${set##*/}"
done`;
  const result = await runScript(runner, undefined, text);
  const [lines = []] = listsOf(result, 'The kept files could not be removed.');
  const { used = [], removed = [], stuck = [] } = Object.groupBy(lines, (line) => line.split(' ')[1] ?? '');
  return {
    removed: removed.map((line) => line.split(' ')[2] ?? ''),
    freedBytes: sum(removed),
    inUseBytes: sum(used),
    stuckBytes: sum(stuck),
  };
}

export async function discard(runner: ScriptRunner, name: string): Promise<void> {
  const result = await runScript(runner, name, '! own_folder || remove_set "$set"');
  listsOf(result, 'The kept files could not be removed.');
}
