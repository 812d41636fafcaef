/** Before a command: decides how each path is kept, checks for room, and keeps it. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import { sizeInWords } from '../../../../contract/words.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { accountOf, crontabAccounts, crontabFile, crontabFunctions, isAccountName } from './crontabs.ts';
import { FORMAT, isCrontab, pathOf, roleLines, rolesOf, splitLine, type ToKeep } from './format.ts';
import { AWK_LINES, linesText, listsOf, printAccount, runScript } from './shell.ts';
import { named } from './words.ts';

export interface Room {
  /** What the kept files would hold on the disk. */
  bytes: number;
  /** Why they cannot be kept, as a sentence for the owner. */
  obstacle: string | undefined;
  /** The disk that holds the files is at least nine tenths full. */
  nearlyFull: boolean;
  /** Sentences on what an undo would not bring back, though the files can be kept. */
  stays?: string[];
}

const MiB = 1024 * 1024;
/** Small files are copied even where a link or a move should be enough, in case the command does more. */
const SPARE_FILE_BYTES = MiB;
const SPARE_BYTES = 16 * MiB;
/** What a path takes in the manifests, beside four times its name. */
const MANIFEST_BYTES = 500;

/** Sets `room` and `slots`: how many bytes and inodes may be taken. `$1` to `$5` come from `DISK`. */
export const DISK = `'%S %b %a %c %d'`;
const ROOM = `
function spend(free, floor) { return free / 2 < free - floor ? free / 2 : free - floor }
list == 0 { block = $1; floor = $1 * $2 / 20; room = spend($1 * $3, floor < ${16 * MiB} ? floor : ${16 * MiB})
  slots = $4 > 0 ? spend($5, 32) : 1e15; next }`;

/**
 * Reads: the disk, its device, the account, the sizes of all sets, the paths, their states. Prints `verdict`, and
 * what to `copy`, to `link`, to `make` as a folder, and which `folder` has attributes to keep.
 *
 * A file with a name outside the set is linked whatever the command is. That link is the only way back into its
 * group, and the command cannot tell: the file has more than one name anyway.
 */
const DECIDE = String.raw`${AWK_LINES}${ROOM}
function device(path) { while (path != "." && kind(mode[path]) != "4") path = parent(path); return disk[path] }
function object(what, path) { if (!obstacle) obstacle = what " " path }
function place(tree, path) {
  for (path = parent(path); !((tree path) in made); path = parent(path)) {
    made[tree path] = 1; taken += block; nodes++; print "make ./" tree "/" path
  }
}
function copy(path) {
  print "copy " path; place("files", path); nodes++
  if (!(id[path] in copied)) { copied[id[path]] = 1; taken += cost[path]; held += cost[path] }
}
list == 1 { home = $0; next }
list == 2 { if (me == "") me = $0; else for (i = 1; i <= NF; i++) group[$i] = 1; next }
list == 3 { used += $1; next }
list == 4 { keys[++count] = key; split($1, word, ":"); role[key] = word[1]; far[key] = word[2]
  taken += ${MANIFEST_BYTES} + 4 * length(key); next }
{ mode[key] = $1; disk[key] = $6; id[key] = $6 ":" $7; links[key] = $8
  cost[key] = ENVIRON["gnu"] || $5 * 512 > $4 ? $5 * 512 : $4
  foreign[key] = me != 0 && !($2 == me && $3 in group); readable[key] = me == 0 || ($2 == me && substr($1, 2, 1) ~ /[13579bdf]/)
  if (role[key] ~ /edit|delete|move/) names[id[key]]++ }
END {
  private = "." ENVIRON["real"]
  for (n = 1; n <= count; n++) {
    path = keys[n]; why = role[path]; type = kind(mode[path])
    if (why == "above") { if (type == "a") object("link", path); if (type == "4") print "enter " path; continue }
    if (index(path "/", private "/") == 1 || (why ~ /delete|move/ && index(private, path "/") == 1)) object("private", path)
    if (type == "" || why == "attributes") continue
    if (!first || cost[path] > cost[first]) first = path
    moves = why == "move" && device(parent(path)) == device(parent(keys[far[path]]))
    if (foreign[path] && !moves && why ~ /delete|move/) print "foreign " path
    if (type == "4") { if (why != "also") { print "folder " path; taken += 2048 }; continue }
    if (type != "8") { if (type == "a" || why != "also") copy(path); continue }
    if (moves) { spare[++spares] = path; continue }
    outside = links[path] > names[id[path]] + 0 && links[path] > 1
    linked = ENVIRON["linking"] && device(parent(path)) == home && !foreign[path]
    only = linked && why == "delete" && ENVIRON["unlinks"]
    if (only || (linked && outside)) { print "link " path; place("links", path); if (ENVIRON["tmpfs"]) nodes++ }
    if (!only) { copy(path); if (outside && !linked && why ~ /delete|move/) print "parted " path }
    else if (outside) spare[++spares] = path
    else if (!(id[path] in pinned)) { pinned[id[path]] = 1; held += cost[path]; linkedBytes += cost[path] }
  }
  left = ENVIRON["budget"] - used; bytes = held; nodes += 12; taken += 10 * block
  if (held > 0 && held > left) object("budget", sprintf("%.0f", used))
  if (taken > room) object("disk", sprintf("%.0f", taken))
  if (nodes > slots) object("inodes", nodes)
  for (n = 1; n <= spares; n++) {
    size = cost[spare[n]] + block; extra += size > ${SPARE_FILE_BYTES} ? 0 : size
    if (size <= ${SPARE_FILE_BYTES} && extra <= ${SPARE_BYTES} && readable[spare[n]] && held + size < left && 2 * (taken + size) < room && 2 * nodes < slots) copy(spare[n])
  }
  if (!first) first = keys[count]
  for (first = parent(first); first != "." && kind(mode[first]) != "4" && first != ""; ) first = parent(first)
  print "where " first
  printf "verdict %.0f %.0f %s\n", bytes, held, obstacle
}`;

/** `decide` sets `how` to the output of `DECIDE`, and `verdict` to its last line. It writes nothing. */
const decideFunction = (runner: ScriptRunner, what: ToKeep, budgetBytes: number) => `
paths=$(${linesText(roleLines(rolesOf(what)))})
find_cp
decide() {
  near=$private; while [ ! -d "$near/" ]; do near=\${near%/*}; done
  cd -P "$near/" && real=\${PWD%/}\${private#"$near"} && cd / || exit
  disk=$(stat -f -c ${DISK}' %T' "$near/" && say -- && stat -c %d "$near/") && before=$(states "$paths") || exit
  case $disk in *tmpfs*) tmpfs=1 ;; *) tmpfs= ;; esac
  how=$({ say "$disk" --; ${printAccount(runner)}; say --; sizes; say -- "$paths" -- "$before"; } |
    real=$real gnu=$gnu tmpfs=$tmpfs linking=$1 unlinks=${what.onlyUnlinks ? 1 : ''} budget=${Math.floor(budgetBytes)} awk ${quote(DECIDE)}) || exit
  verdict=$(say "$how" | tail -n 1)
  ${
    runner.isRoot
      ? ''
      : `closed=$(say "$how" | sed -n -e 's/^copy //p' -e 's/^link //p' -e 's/^enter //p' | each sh -c '
    for path; do
      if [ -L "$path" ]; then :; elif [ -d "$path" ]; then [ -x "$path" ]; else [ -r "$path" ]; fi || { printf %s "$path"; exit 255; }
    done' sh 2>/dev/null | tr '\\n' '\\001')
  [ -z "$closed" ] || verdict="verdict 0 0 closed $closed"`
  }
}
sizes() { for other in "$private"/kept/*/size "$private"/kept/*/added-*/size; do [ ! -r "$other" ] || { read -r size <"$other" && say "$size"; }; done; }
`;

function obstacleOf(verdict: string, budgetBytes: number): string | undefined {
  const [, bytes, , reason, ...rest] = verdict.split(' ');
  const [path, amount] = [oneLine(pathOf(rest.join(' '))), Number(rest[0])];
  if (!reason) return undefined;
  if (reason === 'link') return `${path} has become a link, so the files below it cannot be kept.`;
  if (reason === 'private')
    return `The change reaches Gatehouse's own folder, where files are kept: ${path}.`;
  if (reason === 'closed') return `This account cannot read ${path}, so it cannot be kept.`;
  if (reason === 'inodes') return 'The disk for kept files cannot hold that many more files.';
  if (reason === 'disk')
    return `Keeping needs ${sizeInWords(amount)}, which would leave too little free space on the server's disk.`;
  const used = amount > 0 ? `, and ${sizeInWords(amount)} of that is in use` : '';
  return `Keeping needs ${sizeInWords(Number(bytes))}. The budget for kept files on this server is ${sizeInWords(budgetBytes)}${used}.`;
}

function canName(path: string): boolean {
  if (isCrontab(path)) return isAccountName(accountOf(path));
  // U+FFFD stands for bytes that were lost in decoding, so it would name another file.
  if (!path.isWellFormed() || ['\0', '\x01', '\ufffd'].some((odd) => path.includes(odd))) return false;
  return path === '/' || (path.startsWith('/') && !/\/\.{0,2}(\/|$)/.test(path));
}

export const canKeep = (path: string) => canName(path) && !/^\/(proc|sys)\//.test(path);

/** What is known without asking the server. */
export function plainObstacle(runner: ScriptRunner, { changes, alsoKeep }: ToKeep): string | undefined {
  if (runner.facts.statStyle !== 'gnu' || !runner.facts.programs.has('sha256sum'))
    return 'Keeping files needs the GNU or BusyBox versions of stat, cp and sha256sum, which this server lacks.';
  const odd = [...changes.map(({ path }) => path), ...alsoKeep].find((path) => !canKeep(path));
  if (odd === undefined) return undefined;
  return `${oneLine(odd)} cannot be kept, because ${canName(odd) ? 'it is a setting of the running system' : 'of the characters in its name'}.`;
}

/** Changes nothing. */
export async function checkRoom(runner: ScriptRunner, what: ToKeep, budgetBytes: number): Promise<Room> {
  const plain = plainObstacle(runner, what);
  if (plain) return { bytes: 0, obstacle: plain, nearlyFull: false };
  const text = `${decideFunction(runner, what, budgetBytes)}decide 1
say "$verdict" --; say "$how" | grep -e ^foreign -e ^parted; say --
pick where "$how" | each stat -f -c '%b %f %a' 2>/dev/null; :`;
  const result = await runScript(runner, undefined, text);
  const [[verdict = ''] = [], notes = [], [disk = ''] = []] = listsOf(result, 'The files could not be read.');
  const [blocks = 0, free = 0, available = 0] = disk.split(' ').map(Number);
  const noted = (word: string) => notes.map(splitLine).flatMap(([key, [why]]) => (why === word ? [key] : []));
  return {
    bytes: Number(verdict.split(' ')[1]),
    obstacle: obstacleOf(verdict, budgetBytes),
    nearlyFull: blocks > 0 && available * 9 <= blocks - free,
    stays: [
      ...named(
        noted('foreign'),
        (paths) => `This account cannot give ${paths} back to the same owner and group.`,
      ),
      ...named(noted('parted'), (paths) => `The hard links of ${paths} to other files will not come back.`),
    ],
  };
}

/** `begin_set` makes the set's folder, and clears out the sets that are too old or were never completed. */
export const BEGIN_SET = `
begin_set() {
  make_private kept "\${set##*/}" ${limits.backupDays} && say $$ >"$set/busy" && say ${FORMAT} >"$set/format" || return
  for other in "$private"/kept/*; do
    [ -e "$other/complete" ] || [ ! -s "$other/format" ] || { read -r pid <"$other/busy" && kill -0 "$pid"; } || remove_set "$other"
  done 2>/dev/null; :
}`;

/** One round trip. Throws a refusal, and leaves nothing behind, unless all is kept. */
export async function keep(
  runner: ScriptRunner,
  name: string,
  what: ToKeep,
  budgetBytes: number,
): Promise<void> {
  const plain = plainObstacle(runner, what);
  if (plain) throw new Refusal('file_failed', plain);
  const crontabs = crontabAccounts(what).map(
    (account) =>
      `mkdir -p "$set/crontabs" && say ${quote(account)} >>"$set/accounts" || exit
save_crontab ${quote(account)} ${crontabFile('"$set"', account, 'before')}`,
  );
  const text = `${decideFunction(runner, what, budgetBytes)}${crontabFunctions(runner)}${BEGIN_SET}
[ ! -e "$set" ] || fail 'A set of that name exists already.'
trap '[ -e "$set/complete" ] || rm -rf "$set"' EXIT; trap 'exit 1' INT TERM
begin_set || exit
has() { case $how in "$1 "* | *"
$1 "*) return ;; esac; return 1; }
prepare() {
  decide "$1"; set -f; set -- $verdict; set +f
  [ -z "$4" ] || { say "$verdict"; exit 0; }
  say "$3" >"$set/size" || exit
  ! has make || (cd "$set" && pick make "$how" | each mkdir -p) || exit
  ! has link || pick link "$how" | each cp -Pl --parents -t "$set/links" 2>/dev/null
}
# A link cannot cross from one mount to another, even on the same disk.
prepare 1 || { rm -rf "$set/links" "$set/size"; prepare ''; } || exit
copies=
if has copy; then
  pick copy "$how" | each $copy --parents -t "$set/files" || exit
  copies=$(cd "$set/files" && record "$(say "$how" | grep ^copy)" tree) || exit
fi
if [ -n "$gnu" ] && has folder; then
  pick folder "$how" | tr '\\n\\001' '\\000\\n' | tar -c -f "$set/folders.tar" --format=posix --numeric-owner \\
    --acls --xattrs --no-recursion --null -T - 2>/dev/null || rm -f "$set/folders.tar"
fi
${crontabs.join('\n')}
say "$paths" -- "$before" -- "$copies" -- "$how" -- end | cat >"$set/before" && : >"$set/complete"`;
  const result = await runScript(runner, name, text);
  const [[verdict] = []] = listsOf(result, 'The files could not be kept for an undo.');
  if (verdict === undefined) return;
  const code = /^(\S+ ){3}(budget|disk|inodes)/.test(verdict) ? 'limit_exceeded' : 'file_failed';
  throw new Refusal(code, obstacleOf(verdict, budgetBytes) ?? 'The files could not be kept for an undo.');
}
