/** Reads a set, and how its paths and its copies are now. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { FIND_MOUNTED } from '../../files/index.ts';
import { crontabFunctions, parseCrontab, type Crontab } from './crontabs.ts';
import { differenceOf, entriesOf, type Entry } from './entries.ts';
import { parentOf, parseStates, type Key, type State } from './format.ts';
import { GONE, linesText, listsOf, parseAccount, printAccount, printOpenFiles, runScript } from './shell.ts';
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
      if (!known?.seen || (known.role.name === 'attributes' && !entry.same)) entries.set(entry.key, entry);
    }
    for (const one of accounts) {
      const [was, left, now] = lists.splice(0, 3).map(parseCrontab);
      if (!crontabs.get(one)?.seen)
        crontabs.set(one, { account: one, before: was, after: seen ? left : now, now, seen });
    }
  }
  const sorted = new Map([...entries].sort(([one], [two]) => (one < two ? -1 : 1)));
  return { account, entries: sorted, crontabs: [...crontabs.values()], unseen };
}

/** A line for `record`, which hashes all but the paths of `attributes`. */
const line = (key: Key, hash: unknown) => `${hash ? 'edit' : 'attributes'} ${key}`;

/** Two round trips. */
export async function survey(runner: ScriptRunner, name: string): Promise<Survey> {
  const set = await readSet(runner, name);
  const all = [...set.entries.values()];
  const changed = all.filter((entry) => !entry.seen || differenceOf(entry) !== 'none');
  const lines = new Map(
    all.map(({ key, before, after }) => [key, line(key, before?.digest ?? after?.digest)]),
  );
  for (const { key } of all) {
    for (let at = parentOf(key); !lines.has(at); at = parentOf(at)) lines.set(at, line(at, false));
  }
  const trees = [...Map.groupBy(changed, (entry) => entry.part)].flatMap(([part, some]) => [
    { part, tree: 'files', some: some.filter((entry) => entry.copy) },
    { part, tree: 'links', some: some.filter((entry) => entry.linked) },
  ]);
  const newFolders = changed.filter(
    ({ before, after, seen }) => before?.type !== 'folder' && (!seen || after?.type === 'folder' || before),
  );
  const rewritten = changed.some(({ before, after, seen }) => before?.type === 'file' && (!seen || after));
  const text = `${FIND_MOUNTED}
absent() { [ ! -e "$1" ]; }
now=$(record "$(${linesText([...lines.keys()].sort().map((key) => lines.get(key) ?? ''))})" '' all) || exit
say "$now" --
folders() { say "$1" -- "$now" | awk '$0 == "--" { list++ } { key = substr($0, index($0, " .") + 1) } !list { asked[key] = 1 } list && /^4... / && key in asked { print key }'; }
folders "$(${linesText(newFolders.map(({ key }) => line(key, false)))})" |
  each sh -c 'find "$@" -mindepth 1 -maxdepth 1 -print0' sh 2>/dev/null | head -c ${LISTING_BYTES} | tr '\\000\\n' '\\n\\001'
say '' --
say "$now" | awk '/^4... / && !seen[$6]++ { print substr($0, index($0, " .") + 1) }' |
  each sh -c 'for folder; do stat -c %d "$folder" && stat -f -c "%S %a %f %c %d" "$folder" || echo 0; done' sh
say --
${rewritten ? `find_mounted; say "$mounted" | sed -n 's|^/|./|p'; ${printOpenFiles('.w')}` : ''}
${trees
  .map(({ part, tree, some }) => {
    const list = linesText(some.map(({ key, copy }) => line(key, copy?.digest)));
    return `say --; ${some.length > 0 ? `! cd "$set"/${quote(part)}/${tree} 2>/dev/null || record "$(${list})" tree all || exit` : ''}`;
  })
  .join('\n')}`;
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
  return {
    ...set,
    now: parseStates(now),
    copies: statesIn('files'),
    links: statesIn('links'),
    listings: Map.groupBy(listed, parentOf),
    inUse: new Set(inUse),
    free,
  };
}
