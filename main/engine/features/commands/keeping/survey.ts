/** Reads a set, and how its paths and its copies are now. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { FIND_MOUNTED } from '../../files/index.ts';
import { crontabFunctions, parseCrontab, type Crontab } from './crontabs.ts';
import { differenceOf, entriesOf, type Entry } from './entries.ts';
import { parentOf, parseStates, sameContent, type Key, type State } from './format.ts';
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
import type { Account } from './shell.ts';

export interface KeptCrontab {
  account: string;
  before: Crontab;
  /** The same as `now` where the set was never compared. */
  after: Crontab;
  now: Crontab;
  seen: boolean;
}

export interface Survey {
  account: Account;
  /** A folder comes before its entries. */
  entries: Map<Key, Entry>;
  crontabs: KeptCrontab[];
  unseen: boolean;
  /** Of the entries and the folders above them. A path that is reached through a link has none. */
  now: Map<Key, State>;
  copies: Map<Key, State>;
  links: Map<Key, State>;
  /** What is in each folder that was no folder before. */
  listings: Map<Key, Key[]>;
  /** Files that are mounted or open for writing. Their users would not see a file that is renamed into place. */
  inUse: Set<Key>;
  /** By device. */
  free: Map<string, { bytes: number; inodes: number }>;
}

const FAILED = 'The kept files could not be read.';
const LISTING_BYTES = 32 * 1024 * 1024;

async function readSet(runner: ScriptRunner, name: string) {
  // The undo's own keeping clears out old sets, and must not take this one.
  const text = `${crontabFunctions(runner)}
is_whole "$set" || exit ${GONE}
touch "$set"; ${printAccount(runner)}
for part in "$set/." "$set"/added-*; do
  is_whole "$part" || continue
  accounts=; [ ! -e "$part/accounts" ] || accounts=$(cat "$part/accounts")
  say -- "\${part##*/}" "$accounts" --; cat "$part/before" || exit ${GONE}
  say --; if [ -e "$part/after" ]; then cat "$part/after"; else say -- -- unseen; fi
  for account in $accounts; do
    show_file "$part/crontabs/$account.before"; show_file "$part/crontabs/$account.after"; show_crontab "$account"
  done
done`;
  const [first, ...lists] = listsOf(await runScript(runner, name, text), FAILED);
  const account = parseAccount(first);
  const [entries, crontabs] = [new Map<Key, Entry>(), new Map<string, KeptCrontab>()];
  let unseen = false;
  while (lists.length > 0) {
    const [part, ...accounts] = lists.shift() ?? [];
    const [before, after] = [lists.splice(0, 5), lists.splice(0, 3)];
    const seen = after[2]?.[0] === 'end';
    unseen ||= !seen;
    for (const entry of entriesOf(before, seen ? after : [], account, part)) {
      const known = entries.get(entry.key);
      if (!known || (known.role.name === 'attributes' && !entry.same)) entries.set(entry.key, entry);
    }
    for (const one of accounts) {
      const [was, left, now] = lists.splice(0, 3).map(parseCrontab);
      if (!crontabs.has(one))
        crontabs.set(one, { account: one, before: was, after: seen ? left : now, now, seen });
    }
  }
  const sorted = new Map([...entries].sort(([one], [two]) => (one < two ? -1 : 1)));
  return { account, entries: sorted, crontabs: [...crontabs.values()], unseen };
}

/** The line for `record`. Where the content has changed, a file is hashed if there is a hash to compare it with. */
function lineOf(entry: Entry): string {
  const { key, before, after, linked } = entry;
  if (before?.digest ?? after?.digest ?? linked) return `edit ${key}`;
  return `${before?.type === 'folder' ? 'attributes' : 'unhashed'} ${key}`;
}

/** Reads the lines for `record` and the states. Prints the folders that stand where no folder was. */
const NEW_FOLDERS = `${AWK_LINES}
!list { if ($1 == "edit" || $1 == "unhashed") asked[key] = 1; next }
/^4... / && key in asked { print key }`;

/** Reads the states and the lines for kept links. A link is hashed only if a file at its path could be its copy. */
const TO_COMPARE = `${AWK_LINES}
!list { there[key] = 1; next }
{ print (key in there ? "edit" : $1), key }`;

const ONE_FOLDER_OF_EACH_DISK = `${AWK_LINES}
/^4... / && !seen[$6]++ { print key }`;

function treeLines({ part, tree, some }: { part: string; tree: string; some: Entry[] }): string {
  if (some.length === 0) return 'say --';
  const list = linesText(some.map(({ key, copy }) => `${copy?.digest ? 'edit' : 'unhashed'} ${key}`));
  const asked = tree === 'links' ? `{ say "$now" --; ${list}; } | awk ${quote(TO_COMPARE)}` : list;
  return `say --; ! cd "$set"/${quote(part)}/${tree} 2>/dev/null || record "$(${asked})" tree all || exit`;
}

/** A file that was kept as a link or by its move has no hash of its own, but the same file has one elsewhere. */
function borrowDigests(entries: Map<Key, Entry>, links: Map<Key, State>): void {
  for (const { key, before, moved, role } of entries.values()) {
    const same = moved ? entries.get(role.to ?? '')?.after : links.get(key);
    if (before && sameContent(before, same)) before.digest ??= same?.digest;
  }
}

/** Two round trips. */
export async function survey(runner: ScriptRunner, name: string): Promise<Survey> {
  const set = await readSet(runner, name);
  const all = [...set.entries.values()];
  const changed = all.filter((entry) => !entry.seen || differenceOf(entry) !== 'none');
  const lines = new Map(all.map((entry) => [entry.key, lineOf(entry)]));
  for (const { key } of all) {
    for (let at = parentOf(key); !lines.has(at); at = parentOf(at)) lines.set(at, `above ${at}`);
  }
  const trees = [...Map.groupBy(changed, (entry) => entry.part)].flatMap(([part, some]) => [
    { part, tree: 'files', some: some.filter((entry) => entry.copy) },
    { part, tree: 'links', some: some.filter((entry) => entry.linked) },
  ]);
  const rewritten = changed.some(({ before, after, seen }) => before?.type === 'file' && (!seen || after));
  const text = `${FIND_MOUNTED}
absent() { [ ! -e "$1" ]; }
paths=$(${linesText([...lines.keys()].sort().map((key) => lines.get(key) ?? ''))})
now=$(record "$paths" '' all) || exit
say "$now" --
say "$paths" -- "$now" | awk ${quote(NEW_FOLDERS)} |
  each sh -c 'find "$@" -mindepth 1 -maxdepth 1 -print0' sh 2>/dev/null | head -c ${LISTING_BYTES} | tr '\\000\\n' '\\n\\001'
say '' --
say "$now" | awk ${quote(ONE_FOLDER_OF_EACH_DISK)} |
  each sh -c 'for folder; do stat -c %d "$folder" && stat -f -c "%S %a %f %c %d" "$folder" || echo 0; done' sh
say --
${rewritten ? `find_mounted; say "$mounted" | sed -n 's|^/|./|p'; ${printOpenFiles('.w')}` : ''}
${trees.map(treeLines).join('\n')}`;
  const [now = [], listed = [], disks = [], inUse = [], ...kept] = listsOf(
    await runScript(runner, name, text),
    FAILED,
  );
  const statesIn = (tree: string) => parseStates(kept.filter((_, at) => trees[at]?.tree === tree).flat());
  const free: Survey['free'] = new Map();
  for (let at = 0; at < disks.length; at += 2) {
    const [block = 0, available = 0, unused = 0, inodes = 0, left = 0] = (disks[at + 1] ?? '')
      .split(' ')
      .map(Number);
    const bytes = block * (runner.isRoot ? unused : available);
    free.set(disks[at] ?? '', { bytes, inodes: inodes > 0 ? left : Infinity });
  }
  const links = statesIn('links');
  borrowDigests(set.entries, links);
  return {
    ...set,
    now: parseStates(now),
    copies: statesIn('files'),
    links,
    listings: Map.groupBy(listed, parentOf),
    inUse: new Set(inUse),
    free,
  };
}
