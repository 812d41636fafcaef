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

/** Exit codes of the watch. */
export const NO_ROOM = 71;
export const TOO_LARGE = 72;

const AREA = `${PRIVATE_FOLDER}\narea=$private/system`;
export const watchFolder = (name: string) => `${AREA}\nwatch=$area/watches/${quote(name)}`;

/**
 * `list` writes a line for each path to the file `listing`. A path that is missing from it would count as new or
 * deleted, so only a pass without any error counts. Names with a line break get a line without the name.
 */
export const LIST = `list() {
  set --
  for root in /etc /var/spool/cron; do cd -P "$root" 2>/dev/null && set -- "$@" "$PWD"; done
  cd "$watch" || return
  for attempt in 1 2 3; do
    find "$@" -xdev \\( -path /etc/.git -o -path /etc/mtab -o -path /etc/.pwd.lock -o -path '/etc/*shadow.lock' \\
      -o -path /etc/passwd.lock -o -path /etc/group.lock -o -path '/etc/sub?id.lock' \\
      -o -path '*/spool/cron/atjobs' -o -path '*/spool/cron/atspool' -o -path '*/spool/cron/lastrun' \\) -prune \\
      -o -name '*\n*' -prune -exec stat -c '? %a %u:%g %s %Y %Z %i /' {} + \\
      -o \\( -type f -o -type d -o -type l \\) -exec stat -c '%A %a %u:%g %s %Y %Z %i %n' {} + >listing && return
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
 * Times are whole seconds, so a file that is `recent` could change again without a difference in its line.
 */
const WRITE_INDEX = String.raw`${AWK_PATHS}
BEGIN {
  while ((getline line < "room") > 0)
    for (i = split(line, field, " "); i > 1; i--) if (field[i] ~ /^[0-9]+%$/) free = field[i - 1] * 1024
  while (used > 0 && (getline line < "previous") > 0)
    if (line ~ /^[0-9a-f]+ 0 /) copied[substr(line, index(line, " ") + 3)] = substr(line, 1, index(line, " ") - 1)
}
{
  path = pathOf($0); type = substr($1, 1, 1); size = $4 + ${BLOCK}
  if (isMounted(path)) where = "!"
  else if (type == "d") where = "."
  else if (type == "?" || $4 > ${limits.mirrorFileBytes}) where = "-"
  else if ($4 > ${SMALL_FILE_BYTES} && large + size > ${limits.mirrorBytes / 2}) where = "-"
  else {
    if ($4 > ${SMALL_FILE_BYTES}) large += size; else small += $4
    if ($0 in copied) where = copied[$0]
    else { where = layer; needed += size; print path > "wanted" }
  }
  lines[NR] = where " " (type != "d" && $6 >= now - 1 ? 1 : 0) " " $0
}
END {
  if (NR > ${limits.mirrorEntries} || small > ${limits.mirrorBytes / 2}) exit ${TOO_LARGE}
  if (free < needed + ${SPARE_BYTES}) exit ${NO_ROOM}
  print generation, born, used + needed + (needed ? ${4 * BLOCK} : 0)
  for (i = 1; i <= NR; i++) print lines[i]
  print "end"
}`;

/** The newest index is read first and last, so that a watch which begins or ends meanwhile is not missed. */
const SWEEP = `sweep() {
  for folder in "$area"/copies/*; do
    for user in "$area/index" "$area"/watches/*/previous "$area"/watches/*/generation "$area/index"; do
      { read -r in_use rest <"$user"; } 2>/dev/null && [ "$in_use" = "\${folder##*/}" ] && continue 2
    done
    rm -rf "$folder"
  done
}`;

/** `alsoNote` runs in the watch's folder. A watch that is whole already stays as it is. */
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
now=$(date +%s)
{ ln "$area/index" previous && read -r generation born used <previous; } 2>/dev/null &&
  [ -d "$area/copies/$generation" ] && [ "$born" -gt $((now - ${GENERATION_SECONDS})) ] &&
  [ "$used" -lt ${3 * limits.mirrorBytes} ] || { generation=${layer} born=$now used=0; }
echo "$generation" >generation && df -Pk . >room || give_up 1
copies=$area/copies/$generation/${layer}
for try in first last; do
  : >wanted && list || give_up 1
  awk -v generation="$generation" -v born="$born" -v used="$used" -v now="$now" -v layer=${layer} \\
    ${quote(WRITE_INDEX)} listing >index || give_up $?
  [ -s wanted ] || break
  mkdir -p "$copies" && tr '\\n' '\\0' <wanted | xargs -0 sh -c 'exec cp -a --parents "$@" "$0"' "$copies" && break
  [ $try = first ] && rm -rf "$copies" || give_up 1
done
${alsoNote}
: >ready || give_up 1
[ -s wanted ] && ln index next && mv -f next "$area/index"
sweep
exit 0`;
}

export const endScript = (name: string) => `${watchFolder(name)}\nrm -rf "$watch"`;

export const SIZE_SCRIPT = `${AREA}\n[ ! -d "$area" ] || du -sk "$area"`;

export const EMPTY_SCRIPT = `${AREA}\n${SWEEP}\nrm -f "$area/index" "$area/packages" && sweep`;
