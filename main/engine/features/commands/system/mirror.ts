/**
 * The copy of `/etc` and the crontabs in root's private folder.
 *
 *   system/copies/GENERATION/LAYER/etc/…   what one watch had to copy; never written again
 *   system/index                           the newest watch's index
 *   system/watches/NAME/index              for each path, the layer that holds it and its line of the listing
 *
 * Since no copy is ever overwritten, commands that run side by side need no lock. Outdated copies go with their
 * whole generation, once no watch uses it.
 */
import { randomBytes } from 'node:crypto';
import { limits } from '../../../../contract/limits.ts';
import { PRIVATE_FOLDER } from '../../../platform/shell/private-folder.ts';
import { quote } from '../../../platform/shell/quote.ts';

const SMALL_FILE_BYTES = 64 * 1024;
const GENERATION_SECONDS = 7 * 24 * 3600;
const SPARE_BYTES = 32 * 1024 * 1024;
const BLOCK = 4096;
/** A generation ends when its outdated copies outweigh the current ones by this much. */
const OUTDATED_BYTES = 8 * 1024 * 1024;
/** Emptying takes a watch of this age for abandoned. */
const BUSY_MINUTES = 24 * 60;

/** Exit codes of the scripts. */
export const NO_ROOM = 71;
export const TOO_LARGE = 72;
export const GONE = 73;

/** Anybody can make a folder in /var/tmp, where root's is when it has no home. */
const AREA = `${PRIVATE_FOLDER}
case $private in /var/tmp/*) [ ! -L "$private" ] ;; esac && { [ -O "$private" ] || [ ! -e "$private" ]; } ||
  { echo "$private belongs to another account" >&2; exit ${GONE}; }
area=$private/system`;
const watchFolder = (name: string) => `${AREA}\nwatch=$area/watches/${quote(name)}`;

/** Enters the folder of a watch that is whole. */
export const enterWatch = (name: string) =>
  `${watchFolder(name)}\n[ -f "$watch/ready" ] && cd "$watch" || exit ${GONE}`;

/** It leaves the disk's numbers in `$room`. `which` is "a" for the blocks free to all, or "f" with root's reserve. */
export const hasRoom = (bytes: number, which: 'a' | 'f') =>
  `room=$(stat -f -c '%S %${which} %c %d' .) && set -- $room && [ $(($1 * ($2 / 1024))) -ge ${bytes / 1024} ]`;

const BOUND = `$0 == "end" { whole = 1; next }
NR > ${limits.mirrorEntries} { exit }
{ print }
END { exit whole ? 0 : NR > ${limits.mirrorEntries} ? ${TOO_LARGE} : 1 }`;

/**
 * `list` writes a line for each path to the file `listing`. A path that is missing from it would count as new or
 * deleted, so only a pass without any error counts. Names with a line break get a line without the name.
 */
export const LIST = `list() {
  set --
  for root in /etc /var/spool/cron; do cd -P "$root" 2>/dev/null && set -- "$@" "$PWD"; done
  cd "$watch" || return
  for attempt in 1 2 3; do
    { find "$@" -xdev \\( -path /etc/.git -o -path /etc/mtab -o -path /etc/.pwd.lock -o -path '/etc/*shadow.lock' \\
      -o -path /etc/passwd.lock -o -path /etc/group.lock -o -path '/etc/sub?id.lock' \\
      -o -path '*/spool/cron/atjobs' -o -path '*/spool/cron/atspool' -o -path '*/spool/cron/lastrun' \\) -prune \\
      -o -name '*\n*' -prune -exec stat -c '? %a %u:%g %s %Y %Z %i /' {} + \\
      -o \\( -type f -o -type d -o -type l \\) -exec stat -c '%A %a %u:%g %s %Y %Z %i %n' {} + && echo end
    } | awk ${quote(BOUND)} >listing
    case $? in 0) return ;; ${TOO_LARGE}) return ${TOO_LARGE} ;; esac
  done
  return 1
}`;

/** For awk. What is mounted below the watched folders is not the server's own plain file, and is never put back. */
export const AWK_PATHS = String.raw`
function pathOf(line) { return substr(line, index(line, " /") + 1) }
function isMounted(path,  point) {
  for (point in mounts) if (index(path "/", point "/") == 1) return 1
  return 0
}
BEGIN {
  while ((getline line < "/proc/self/mountinfo") > 0) {
    split(line, field, " "); gsub(/\\040/, " ", field[5])
    if (field[5] ~ "^/(etc|var/spool/cron)/") mounts[field[5]] = 1
  }
}`;

/**
 * In place of a layer, the index has "." for a folder, "-" for what is too large and "!" for what is mounted.
 * Its first line has the generation, its birth, and the bytes that it holds and may hold.
 * Times are whole seconds, so a file that is `recent` could change again without a difference in its line.
 */
const WRITE_INDEX = String.raw`${AWK_PATHS}
function cost(line) { split(line, field, " "); return field[4] + ${BLOCK} }
BEGIN {
  split(room, disk, " ")
  while (used > 0 && (getline line < "previous") > 0)
    if (line ~ /^[0-9a-f]+ 0 /) copied[substr(line, index(line, " ") + 3)] = substr(line, 1, index(line, " ") - 1)
}
{
  lines[NR] = $0; type = substr($1, 1, 1); recent[NR] = type != "d" && $6 >= now - 1
  if (isMounted(pathOf($0))) where[NR] = "!"
  else if (type == "d") { where[NR] = "."; total += ${BLOCK}; folders++ }
  else if (type == "?" || $4 > ${limits.mirrorFileBytes}) where[NR] = "-"
  else if ($4 > ${SMALL_FILE_BYTES}) large[++larges] = NR
  else total += $4 + ${BLOCK}
}
END {
  if (total > ${limits.mirrorBytes}) exit ${TOO_LARGE}
  for (i = 1; i <= larges; i++) {
    size = cost(lines[large[i]])
    if (total + size > ${limits.mirrorBytes}) where[large[i]] = "-"; else total += size
  }
  for (i = 1; i <= NR; i++) {
    if (i in where) continue
    if (lines[i] in copied) { where[i] = copied[lines[i]]; continue }
    where[i] = layer; needed += cost(lines[i]); files++; print "." pathOf(lines[i]) > "wanted"
  }
  if (files) needed += ${BLOCK} * (2 + (folders < 3 * files ? folders : 3 * files))
  if (disk[1] * disk[2] < 2 * needed + ${SPARE_BYTES} || (disk[3] > 0 && disk[4] < 4 * files + 100)) exit ${NO_ROOM}
  print generation, born, used + needed, 2 * total + ${OUTDATED_BYTES}
  for (i = 1; i <= NR; i++) print where[i], recent[i], lines[i]
  print "end"
}`;

/** The newest index is read first and last, so that a watch which begins or ends meanwhile is not missed. */
const SWEEP = `sweep() {
  for folder in "$area"/copies/*; do
    [ -d "$folder" ] || continue
    for user in "$area/index" "$area"/watches/*/previous "$area"/watches/*/generation "$area/index"; do
      { read -r in_use rest <"$user"; } 2>/dev/null && [ "$in_use" = "\${folder##*/}" ] && continue 2
    done
    rm -rf "$folder"
  done
}`;

/**
 * `alsoNote` runs in the watch's folder. A watch that is whole already stays as it is. The copied paths are relative,
 * since `cp --parents` of coreutils 9.1 fails on absolute ones.
 */
export function watchScript(name: string, alsoNote: string): string {
  // The letter keeps awk from reading it as a number.
  const layer = `a${randomBytes(6).toString('hex')}`;
  return `${watchFolder(name)}
${LIST}
${SWEEP}
[ -f "$watch/ready" ] && exit 0
generation=${layer}
give_up() {
  cd /; rm -rf "$watch" "$area/copies/$generation/${layer}"
  exit "$1"
}
[ -d "$watch" ] && rm -rf "$watch"
make_private system/watches ${quote(name)} ${limits.backupDays} && cd "$watch" || give_up 1
umask 077
${hasRoom(SPARE_BYTES, 'a')} || give_up ${NO_ROOM}
now=$(date +%s)
{ ln "$area/index" previous && read -r generation born used allowed <previous; } 2>/dev/null &&
  [ -d "$area/copies/$generation" ] && [ "$born" -gt $((now - ${GENERATION_SECONDS})) ] &&
  [ "$used" -lt "$allowed" ] || { generation=${layer} born=$now used=0; [ ! -f previous ] || rm previous; }
echo "$generation" >generation || give_up 1
copies=$area/copies/$generation/${layer}
for try in first last; do
  : >wanted && list || give_up $?
  awk -v generation="$generation" -v born="$born" -v used="$used" -v now="$now" -v room="$room" -v layer=${layer} \\
    ${quote(WRITE_INDEX)} listing >index || give_up $?
  [ -s wanted ] || break
  mkdir -p "$copies" && tr '\\n' '\\0' <wanted | xargs -0 sh -c 'cd / && exec cp -a --parents "$@" "$0"' "$copies" && break
  [ $try = first ] && rm -rf "$copies" || give_up 1
done
${alsoNote}
: >ready || give_up 1
[ -s wanted ] && ln index next && mv -f next "$area/index"
sweep
exit 0`;
}

export const endScript = (name: string) => `${watchFolder(name)}\nrm -rf "$watch"`;

/** Without the index, the next watch copies everything again. */
export const RENEW_SCRIPT = `${AREA}\nrm -f "$area/index"`;

export const SIZE_SCRIPT = `${AREA}\ndu -sk "$area"/copies/* "$area"/watches/* "$area/index" "$area/packages"`;

export const EMPTY_SCRIPT = `${AREA}
${SWEEP}
[ -d "$area" ] || exit 0
find "$area/watches" -mindepth 1 -maxdepth 1 -mmin +${BUSY_MINUTES} -exec rm -rf {} +
rm -f "$area/index" "$area/packages" && sweep`;
