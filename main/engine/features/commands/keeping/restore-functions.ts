/**
 * The shell functions of an undo. It may run as root in folders that others can write to, so each change is made from
 * inside its folder, which cannot be swapped for a link once it is entered.
 */
import { quote } from '../../../platform/shell/quote.ts';
import { AWK_LINES } from './shell.ts';

/** The exit code for a path that is no longer as it was planned. */
export const CHANGED = 45;

/** Prints `State.stamp` for each of the asked paths. */
const STAMPS = String.raw`${AWK_LINES}
!list { if ($1 != "above") keys[++count] = key; next }
{ stamp[key] = $1 " " $2 " " $3 " " $7 (kind($1) == "8" ? " " $4 " " $9 : "") }
END { for (n = 1; n <= count; n++) print "=" stamp[keys[n]] }`;

export const RESTORE_FUNCTIONS = `
find_cp
changed() { say "$1" >&2; exit ${CHANGED}; }
enter() { cd -P "$1" && [ "$PWD" = "$1" ] || changed "$1"; }
# hold FOLDER: sets held to a name that leads to this very folder, whatever is renamed meanwhile.
hold() { enter "$1"; held=$1; [ ! -d /proc/self/fd ] || { exec 8<. || exit; held=/proc/self/fd/8; }; }
unchanged() {
  found=$(cd / && states "$1") && found=$(say "$1" -- "$found" | awk ${quote(STAMPS)} | sha256sum) || exit
  [ "\${found%% *}" = "$2" ] || changed 'A file'
}
# Files are put together in a stage on their own disk, which no other account can enter, and then renamed into place.
new_stage() {
  enter "$1"; ln -s "\${1%/}/$stage" "$set/stage-$2" 2>/dev/null
  rm -rf "$stage"; mkdir -m 700 "$stage" || exit
}
use_stage() { hold "\${1%/}/$stage"; [ -O . ] || changed "$PWD"; }
# put OPTION FOLDER NAME...: moves these from a folder below the held one to the working folder.
put() {
  option=$1 from=$held/$2; shift 2; count=$#
  for name; do set -- "$@" "$from/$name"; done; shift $count
  mv "$option" "$@" . || exit
  for name; do [ ! -e "$name" ] && [ ! -L "$name" ] || changed "$PWD/\${name##*/}"; done
}
put_as() { mv -T "$1" "$held/$2" "$3" || exit; [ ! -e "$held/$2" ] || changed "$PWD/\${3#./}"; }
# chmod follows a link, and GNU's keeps a folder's set-id bits unless the mode has five digits.
set_mode() { mode=$1; shift; for name; do [ ! -L "$name" ] || changed "$PWD/\${name#./}"; done; chmod "$mode" "$@"; }
# Neither BusyBox's touch nor that of an early uutils takes a part of a second.
set_time() { time=$1; shift; [ -n "$gnu" ] && touch -c -h -d "@$time" "$@" 2>/dev/null || touch -c -h -d "@\${time%.*}" "$@"; }
# Takes the folders' names as lines. bsdtar reads them as patterns, and not from "-".
unpack_folders() {
  case $(tar --version) in
    bsdtar*) escape='s/[][*?\\]/\\\\&/g'; set -- -T /dev/stdin ;;
    *) escape=; set -- --xattrs-include='*' -T - ;;
  esac
  sed "$escape" | tr '\\n\\001' '\\000\\n' |
    tar -x -p -f "$set/folders.tar" --numeric-owner --acls --xattrs --no-recursion --null "$@"
}
# rewrite COPY NAME INODE: writes into the very file, and sets file to a name that leads to it.
rewrite() {
  file=$2; [ -f "$2" ] && [ ! -L "$2" ] || changed "$PWD/\${2#./}"
  [ ! -d /proc/self/fd ] || { exec 7<"$2" || exit; file=/proc/self/fd/7; }
  [ "$(stat -L -c %i "$file")" = "$3" ] || changed "$PWD/\${2#./}"
  [ -w "$file" ] || chmod u+w "$file" || exit
  cat "$1" >"$file" || exit
}
`;
