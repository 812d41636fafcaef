/** The awk program that decides how each path is kept, and whether there is room. */
import { AWK_LINES } from './shell.ts';

const MiB = 1024 * 1024;
export const BLOCK = 4096;
/** Small files are copied even where a link or a move should be enough, in case the command does more. */
const SPARE_FILE_BYTES = MiB;
const SPARE_BYTES = 16 * MiB;
/** What a path takes in the manifests, beside four times its name. */
export const MANIFEST_BYTES = 500;

/** The format of `stat -f` for the first list. */
export const DISK = `'%S %b %a %c %d'`;

/** Sets `room` and `slots`: how many bytes and inodes may be taken. */
const ROOM = `
function spend(free, floor) { return free / 2 < free - floor ? free / 2 : free - floor }
list == 0 { block = $1; floor = $1 * $2 / 20; room = spend($1 * $3, floor < ${16 * MiB} ? floor : ${16 * MiB})
  slots = $4 > 0 ? spend($5, 32) : 1e15; next }`;

/**
 * Reads: the disk, its device, the account, the size of all sets, the paths, their states. Prints `verdict`, and
 * what to `copy`, to `link`, to `make` as a folder, which `folder` has attributes to keep, and what a plain account
 * must `check` that it can read.
 *
 * A file with a name outside the set is linked whatever the command is. That link is the only way back into its
 * group, and the command cannot tell: the file has more than one name anyway.
 *
 * `unlisted` stands for more linked files: their number, their bytes, and their bytes in the manifests.
 *
 * The states come in the order of the paths. Tables go by that number, since large ones by name are slow in awk.
 */
export const DECIDE = String.raw`${AWK_LINES}${ROOM}
function home_of(path) { do path = parent(path); while (path != "." && path != "" && !(path in disk)); return path }
function object(what, path) { if (!obstacle) obstacle = what " " path }
function place(tree, path) {
  for (path = parent(path); !((tree path) in made); path = parent(path)) {
    made[tree path] = 1; taken += block; nodes++; print "make ./" tree "/" path
  }
}
function is_first(n, how) { return !(n in id) || !counted[how id[n]]++ }
function copy(n) {
  print "copy " keys[n]; place("files", keys[n]); nodes++
  if (is_first(n, "copy")) { taken += cost[n]; held += cost[n] }
}
list == 1 { home = $0; gnu = ENVIRON["gnu"]; next }
list == 2 { if (me == "") me = $0; else for (i = 1; i <= NF; i++) group[$i] = 1; next }
list == 3 { used += $1; next }
list == 4 { keys[++count] = key; role[count] = $1; taken += ${MANIFEST_BYTES} + 4 * length(key); next }
{ while (++at < count && keys[at] != key) ;
  types[at] = type = kind($1); cost[at] = gnu || $5 * 512 > $4 ? $5 * 512 : $4
  if (type == "4") disk[key] = $6
  else if ($8 > 1) { id[at] = $6 ":" $7; links[at] = $8; if (role[at] ~ /edit|delete|move/) names[id[at]]++ }
  if (me == 0) next
  if (!($2 == me && $3 in group)) foreign[at] = 1
  if ($2 != me || type == "4" || !index("13579bdf", substr($1, 2, 1))) closed[at] = 1 }
END {
  private = "." ENVIRON["real"]; linking = ENVIRON["linking"]; unlinks = ENVIRON["unlinks"]; tmpfs = ENVIRON["tmpfs"]
  split(ENVIRON["unlisted"], more, " "); if (tmpfs) nodes += more[1]; held += more[2]; taken += more[3]
  largest = -1; where = keys[count]
  for (n = 1; n <= count; n++) {
    path = keys[n]; why = role[n]; type = types[n]
    if (why == "above") { if (type == "a") object("link", path); if (type == "4" && n in closed) print "check " path; continue }
    moves = index(why, "move:") == 1; leaves = moves || why == "delete"
    if (index(path "/", private "/") == 1 || (leaves && index(private, path "/") == 1)) object("private", path)
    if (type == "" || why == "attributes") continue
    if (cost[n] > largest) { largest = cost[n]; where = path }
    device = disk[home_of(path)]
    if (moves) moves = device == disk[home_of(keys[substr(why, 6) + 0])]
    if (n in foreign && !(moves && type == "8")) print (leaves ? "foreign " : "foreign-if-replaced ") path
    if (type == "4") { if (why != "also") { print "folder " path; taken += 2048 }; continue }
    if (type != "8") { if (type == "a" || why != "also") copy(n); continue }
    if (moves) { spare[++spares] = n; continue }
    if (n in closed) print "check " path
    outside = n in id && links[n] > names[id[n]] + 0
    linked = linking && device == home && !(n in foreign)
    only = linked && why == "delete" && unlinks
    if (only || (linked && outside)) { print "link " path; place("links", path); if (tmpfs) nodes++ }
    if (!only) { copy(n); if (outside && !linked) print (leaves ? "parted " : "parted-if-replaced ") path }
    else if (outside) spare[++spares] = n
    else if (is_first(n, "link")) held += cost[n]
  }
  left = ENVIRON["budget"] - used; bytes = held; nodes += 12; taken += 10 * block
  if (held > 0 && held > left) object("budget", sprintf("%.0f", used))
  if (taken > room) object("disk", sprintf("%.0f", taken))
  if (nodes > slots) object("inodes", nodes)
  for (i = 1; i <= spares; i++) {
    n = spare[i]; size = cost[n] + block
    if (size > ${SPARE_FILE_BYTES} || (extra += size) > ${SPARE_BYTES} || n in closed) continue
    if (held + size < left && 2 * (taken + size) < room && 2 * nodes < slots) copy(n)
  }
  print "where " home_of(where)
  printf "verdict %.0f %.0f %s\n", bytes, held, obstacle
}`;
