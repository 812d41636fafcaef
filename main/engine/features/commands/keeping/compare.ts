/** After a command: what really differs, and how much space it freed. */
import { Refusal } from '../../../../contract/refusal.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { PathChange } from '../forecast.ts';
import { crontabAccounts, crontabChange, crontabFile, crontabFunctions, parseCrontab } from './crontabs.ts';
import { changeOf, identity, parseStates, roleLines, rolesOf, sameContent } from './format.ts';
import type { Key, State, ToKeep } from './format.ts';
import { plainObstacle } from './keep.ts';
import { differenceOf, entriesOf, type Entry } from './entries.ts';
import {
  AWK_LINES,
  GONE,
  linesText,
  listsOf,
  parseAccount,
  printAccount,
  printOpenFiles,
  runScript,
} from './shell.ts';

export interface Compared {
  /** What really differs among the kept paths. */
  changes: PathChange[];
  /** The disk space that the command gave back, and what the kept files still hold. */
  freedBytes: number;
  heldBytes: number;
  /** All that is held lies on another file system than the one where the space was freed. */
  isHeldElsewhere?: boolean;
}

const FAILED = 'The files could not be compared.';

/**
 * Reads the manifest `before` and the states now. Prints whose content is the `same` or has `moved`, what to `drop`,
 * and last the bytes that the set still holds. It is the only judge of that, since it decides which copies go.
 */
const JUDGE = String.raw`${AWK_LINES}
function holds(path, place,    was, is) {
  if (!(place in after)) return 0
  split(before[path], was, " "); split(after[place], is, " ")
  if (kind(was[1]) != kind(is[1])) return 0
  if (kind(was[1]) == "a") return was[11] == is[11]
  inode = was[7] "" == is[7] ""
  if (kind(was[1]) != "8") return kind(was[1]) == "4" || inode
  if (path in old && place in new) return old[path] == new[place] && (inode || was[8] + is[8] == 2)
  if (path == place && (role[path] == "attributes" || (path in linked && !(path in copied)))) return inode
  return inode && was[4] == is[4] && was[9] "" == is[9] "" && (path != place || !(path in copied) || was[10] "" == is[10] "")
}
list == 0 { keys[++count] = key; split($1, word, ":"); role[key] = word[1]; far[key] = word[2]; next }
list == 1 { before[key] = $0; next }
list == 2 { if (length($1) == 64) old[key] = $1 ""; else copied[key] = $5 * 512; next }
list == 3 { if ($1 == "link") linked[key] = 1; next }
list == 5 { if (length($1) == 64) new[key] = $1 ""; else { after[key] = $0; alive[$6 ":" $7] = 1 } }
END {
  for (path in far) if (far[path] && path in before && kind(before[path]) == "8" && holds(path, keys[far[path]]) && inode) {
    left[path] = 1; arrived[keys[far[path]]] = 1
  }
  for (n = 1; n <= count; n++) {
    path = keys[n]
    if (role[path] == "above" || !(path in before)) continue
    split(before[path], was, " "); split(after[path in after ? path : "."], is, " "); id = was[6] ":" was[7]
    verdict = holds(path, path) && !(path in arrived) ? "same" : path in left ? "moved" : ""
    if (verdict) print verdict, path
    if (path in copied) { if (verdict) print "drop ./files/" path; else { print "holds", copied[path], path; if (!(id in paid)) size += copied[path]; paid[id] = 1 } }
    if (!(path in linked)) continue
    if (verdict || (path in copied && was[7] "" == is[7] "")) print "drop ./links/" path
    else { print "pins", path; if (++pins[id] == was[8]) size += was[5] * 512 }
  }
  printf "%.0f\n", size
}`;

/** Writes the manifest `after` of `$set`, whose manifest `before` is in `$before`, and prints it. */
export const RECORD_AFTER = `after=$(record "$(sed '/^--$/,$d' "$set/before")") && verdicts=$(say "$before" -- "$after" | awk ${quote(JUDGE)}) || exit
say "$after" -- "$verdicts"
# On a disk that the command has filled, the set stays as it is, and counts as never compared.
cd "$set" && say "$after" -- "$verdicts" -- end >after.new && mv after.new after || { rm -f after.new busy; exit 0; }
case $verdicts in
  *'holds '* | *'pins '*) pick drop "$verdicts" | each rm -f; rm -f busy ;;
  *) rm -rf files links busy ;;
esac
tail -n 3 after | { read -r size && say "$size" >size; }; :`;

/** The space of the files that these states account for wholly, leaving out a file with a name elsewhere. */
function spaceOf(states: (State | undefined)[]): Map<string, number> {
  const files = states.filter((state): state is State => state?.type === 'file');
  return new Map(
    [...Map.groupBy(files, identity)].flatMap(([id, [first, ...others]]) =>
      first && first.links <= others.length + 1 ? [[id, first.diskBytes] as const] : [],
    ),
  );
}

const sum = (numbers: Iterable<number>) => [...numbers].reduce((total, one) => total + one, 0);

/** How much less the files take than before. `held` are those whose space is still taken though they are gone. */
function shrinkage(entries: Entry[], held: (entry: Entry) => boolean): number {
  const changed = entries.filter((entry) => differenceOf(entry) === 'content');
  const before = spaceOf(changed.map((entry) => entry.before));
  for (const entry of changed) if (entry.before && held(entry)) before.delete(identity(entry.before));
  return sum(before.values()) - sum(spaceOf(changed.map((entry) => entry.after)).values());
}

function changesOf(entries: Entry[], what: ToKeep): PathChange[] {
  const changes = new Map<string, PathChange>();
  for (const entry of entries) {
    const difference = differenceOf(entry);
    // A rewrite with the same bytes gives a new time, which is no news where no difference was expected.
    if (difference === 'none' || (difference === 'time' && entry.role.name === 'also')) continue;
    const change = changeOf(entry.key, entry.before, entry.after, difference !== 'content');
    changes.set(change.path, change);
  }
  for (const { path, movedFrom } of what.changes) {
    const [far, near] = [changes.get(path), changes.get(movedFrom ?? '')];
    if (far && near && far.action !== 'delete' && near.action !== 'attributes') far.movedFrom = near.path;
  }
  return [...changes.values()];
}

/** One round trip. Notes in the set how the command left each path. With no difference, it holds no copy any more. */
export async function compare(runner: ScriptRunner, name: string, what: ToKeep): Promise<Compared> {
  const accounts = crontabAccounts(what);
  const crontabs = accounts.map((account) => {
    const [before, after] = [
      crontabFile('"$set"', account, 'before'),
      crontabFile('"$set"', account, 'after'),
    ];
    return `[ -e "$set/after" ] || save_crontab ${quote(account)} ${after}; show_file ${before}; show_file ${after}`;
  });
  const text = `${crontabFunctions(runner)}
is_whole "$set" && before=$(cat "$set/before") || exit ${GONE}
${printAccount(runner)}; stat -c %d "$set"
${crontabs.join('\n')}
say -- "$before" --
[ ! -e "$set/after" ] || { cat "$set/after"; exit; }
${RECORD_AFTER}`;
  const [[uid = '', groups = '', device] = [], ...lists] = listsOf(
    await runScript(runner, name, text),
    FAILED,
  );
  const tables = lists.splice(0, 2 * accounts.length).map(parseCrontab);
  const entries = entriesOf(lists.slice(0, 5), lists.slice(5), parseAccount([uid, groups]));
  const copies = (some: Entry[]) =>
    sum(
      new Map(
        some.flatMap(({ before, copy }) => (before && copy ? [[identity(before), copy.diskBytes]] : [])),
      ).values(),
    );
  const pinned = sum(spaceOf(entries.filter((entry) => entry.linked).map((entry) => entry.before)).values());
  const copiedBeside = copies(entries.filter(({ before }) => before?.device === device));
  const freed = shrinkage(entries, (entry) => entry.linked === true) - copiedBeside;
  return {
    changes: [
      ...changesOf(entries, what),
      ...accounts.flatMap((account, at) => crontabChange(account, tables[2 * at], tables[2 * at + 1])),
    ],
    freedBytes: Math.max(0, freed),
    heldBytes: copies(entries) + pinned,
    isHeldElsewhere: copiedBeside + pinned === 0,
  };
}

/** For a command that runs with nothing kept. It writes nothing, so it works on a full disk. Call the result afterwards. */
export async function measure(
  runner: ScriptRunner,
  what: ToKeep,
): Promise<(runner: ScriptRunner) => Promise<Compared>> {
  const obstacle = plainObstacle(runner, what);
  if (obstacle) throw new Refusal('file_failed', obstacle);
  const roles = rolesOf(what);
  const accounts = crontabAccounts(what);
  async function look(through: ScriptRunner, more: string) {
    const text = `${crontabFunctions(through)}states "$(${linesText(roleLines(roles))})" || exit
say --; ${more}
${accounts.map((account) => `show_crontab ${quote(account)}`).join('\n')}`;
    const [states = [], rest = [], ...tables] = listsOf(await runScript(through, undefined, text), FAILED);
    return { states: parseStates(states), rest: new Set<Key>(rest), tables: tables.map(parseCrontab) };
  }
  const first = await look(runner, ':');
  return async (later) => {
    const second = await look(later, `${printOpenFiles('')} | grep ' (deleted)$'; :`);
    const entries = [...roles].flatMap(([key, role]): Entry[] => {
      const [before, after] = [first.states.get(key), second.states.get(key)];
      const same =
        sameContent(before, after) || (role.name === 'attributes' && before?.inode === after?.inode);
      return role.name === 'above' ? [] : [{ key, role, part: '.', before, after, seen: true, same }];
    });
    return {
      changes: [
        ...changesOf(entries, what),
        ...accounts.flatMap((account, at) => crontabChange(account, first.tables[at], second.tables[at])),
      ],
      freedBytes: Math.max(
        0,
        shrinkage(entries, ({ key }) => second.rest.has(`${key} (deleted)`)),
      ),
      heldBytes: 0,
    };
  };
}
