import type { Facts } from '../../../platform/hosts/host.ts';
import { FIND_MOUNTED } from './mounts.ts';
import { shellFunctions, statCommands } from './shell-functions.ts';

/**
 * The shell functions that change files and restore them, after those that they build on.
 *
 * `replace_file` replaces a file by rename where that keeps all that the file is, and otherwise (hard links, a
 * mount of the file, a folder or an owner beyond our rights) writes in place. No function writes a
 * backup over a file before it has compared the backup's hash.
 */
export function writeFunctions(facts: Facts): string {
  const { traits } = statCommands(facts);
  return `${shellFunctions(facts)}${FIND_MOUNTED}
fail_with() { printf '%s\\n' "$1" >&2; return 1; }
# move_over NEW PATH: between disks mv removes PATH and then copies, so NEW crosses under another name first.
move_over() {
  case \${2%/*} in "\${1%/*}" | "\${1%/*/*}") mv -f "$1" "$2"; return ;; esac
  next=\${2%/*}/\${stage##*/}-next
  mv -f "$1" "$next" || { rm -rf "$next"; return 1; }
  mv -f "$next" "$2" || { mv -f "$next" "$1" || rm -rf "$next"; return 1; }
}
# add_entry NEW PATH
add_entry() { absent "$2" || fail_with "$2 has appeared meanwhile" || return; move_over "$1" "$2"; }
# new_folders MODE PATH...: without chmod, which drops the setgid bit for an account outside the folder's group.
new_folders() ( umask "$(printf %o $((0777 & ~0$1)))"; shift; mkdir "$@" )
# mkdir_inheriting FOLDER PATH: makes PATH inside FOLDER and then moves it, so that it has inherited from FOLDER.
mkdir_inheriting() { next=$1/\${stage##*/}-next; mkdir "$next" || return; mv "$next" "$2" || { rmdir "$next"; return 1; }; }
# make_folder PATH MODE OWNER [EMPTY_COPY]
make_folder() {
  [ -d "$1" ] && return
  if [ -d "$4" ] && absent "$1"; then cp -a "$4" "$1"; else new_folders "$2" "$1"; fi || [ -d "$1" ] || return
  [ -z "$3" ] || chown "$3" "$1" 2>/dev/null
  find "$1" -prune ! -perm "$2" -exec chmod "$2" {} + 2>/dev/null; :
}
# remove_folder PATH EMPTY_COPY: only an empty folder goes. The copy keeps its ACL and extended attributes.
remove_folder() {
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do absent "$entry" || return 0; done
  [ ! -r "$1" ] || [ -d "$2" ] || cp -a "$1" "$2"
  rmdir "$1"; :
} 2>/dev/null
# make_link TARGET PATH OWNER
make_link() { absent "$2" && ln -s -- "$1" "$2" || return; [ -z "$3" ] || chown -h "$3" "$2" 2>/dev/null; :; }
# relink OTHER PATH HASH: makes PATH a hard link to OTHER, if they have the same content, owner and mode.
relink() {
  [ ! "$1" -ef "$2" ] && has_hash "$1" "$3" && has_hash "$2" "$3" && one=$(${traits} "$1") && two=$(${traits} "$2") &&
    [ "\${one#* }" = "\${two#* }" ] && next=\${2%/*}/.gatehouse-$$-link && ln "$1" "$next" &&
    { mv -f "$next" "$2" || rm -f "$next"; }; :
} 2>/dev/null
# set_attributes PATH MODE OWNER
set_attributes() {
  case $(${traits} "$1") in *" $3 $2") return ;; esac
  [ -z "$3" ] || chown "$3" "$1" 2>/dev/null
  chmod "$2" "$1"
}
# replace_by_rename NEW PATH MODE OWNER
replace_by_rename() {
  ! is_mounted "$2" || return
  filled=; [ ! -s "$1" ] || filled=1
  cp --attributes-only --preserve=mode,xattr "$2" "$1"
  [ -z "$filled" ] || [ -s "$1" ] || exit 1
  [ ! -e /sys/fs/selinux/enforce ] || chcon --reference="$2" "$1"
  case $(${traits} "$2" "$1") in
    "1 "*"\${nl}1 $4 $3") ;;
    "1 "*) { [ -z "$4" ] || chown "$4" "$1"; } && chmod "$3" "$1" || return ;;
    *) return 1 ;;
  esac
  move_over "$1" "$2"
} 2>/dev/null
truncate_to() { dd if=/dev/null of="$1" bs=1 seek="$2" 2>/dev/null; }
# overwrite FROM PATH: PATH first grows to its new length and gives up no block, so a full disk leaves it as it was.
overwrite() {
  case $2 in /proc/* | /sys/*) cat "$1" >"$2"; return ;; esac
  if absent "$2"; then cat "$1" >"$2" || { rm -f "$2"; return 1; }; return; fi
  if [ ! -w "$2" ]; then
    chmod u+w "$2" 2>/dev/null || fail_with "$2: Permission denied" || return
    [ -w "$2" ] && overwrite "$1" "$2"; written=$?
    chmod u-w "$2"; return $written
  fi
  wanted=$(wc -c <"$1") && had=$(wc -c <"$2") || return
  if [ $((wanted)) -gt $((had)) ]; then
    tail -c +$((had + 1)) "$1" >>"$2" || { truncate_to "$2" $((had)); return 1; }
  fi
  cat "$1" 1<>"$2" || return
  [ $((wanted)) -ge $((had)) ] || truncate_to "$2" $((wanted))
}
# replace_file NEW PATH MODE OWNER OLD_MODE OLD_COPY OLD_HASH
replace_file() {
  replace_by_rename "$@" && return
  [ -r "$1" ] || chmod u+r "$1" || return
  has_hash "$6" "$7" || fail_with "The backup of $2 is damaged" || return
  overwrite "$1" "$2" || { has_hash "$2" "$7" || overwrite "$6" "$2"; return 1; }
  if [ "$3" = "$5" ]; then set_attributes "$2" "$3" "$4" 2>/dev/null; :; else set_attributes "$2" "$3" "$4"; fi
}
# copy_back COPY PATH MODE OWNER
copy_back() {
  if beside=$(mktemp "\${2%/*}/.gatehouse-XXXXXX" 2>/dev/null) && cp -a "$1" "$beside" 2>/dev/null; then
    if absent "$2"; then mv "$beside" "$2"; else replace_by_rename "$beside" "$2" "$3" "$4"; fi && return
  fi
  rm -f "$beside"; overwrite "$1" "$2" && set_attributes "$2" "$3" "$4" 2>/dev/null
}
# restore_file COPY PATH MODE OWNER OLD_HASH NEW_HASH: NEW_HASH is "none" for a file that the change removed.
restore_file() {
  if absent "$2"; then hash=none; else hash_file "$2" || hash=other; fi
  if [ "$hash" = "$5" ]; then [ "$5" != "$6" ] || set_attributes "$2" "$3" "$4"; return; fi
  [ "$hash" = "$6" ] || fail_with "$2 has changed since, and was left alone." || return
  has_hash "$1" "$5" || fail_with "The backup of $2 is gone or damaged, so it was not used." || return
  copy_back "$1" "$2" "$3" "$4"
  has_hash "$2" "$5" || fail_with "$2 could not be put back."
}
`;
}
