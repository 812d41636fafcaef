import type { Facts } from '../../../platform/hosts/host.ts';
import { digestCommand } from './shell-functions.ts';
import { writeFunctions } from './write-functions.ts';

/**
 * The shell functions that work on many files with few processes, after those that they build on. Each hands
 * the files that it cannot take together to its counterpart for one file.
 *
 * A NAME starts with `./`. HASHES has a line for each NAME.
 */
export const batchFunctions = (facts: Facts) => `${writeFunctions(facts)}
linked= unready= has_attributes=
# within FOLDER COMMAND...: without a subshell, which would be one more process. It ends in the root folder.
within() { cd "$1" && shift && "$@"; code=$?; cd /; return $code; }
are_files() { for path; do [ -f "$path" ] && [ ! -L "$path" ] || return; done; }
are_absent() { for path; do absent "$path" || return; done; }
# have_hashes HASHES NAME...: fails too for a name that the program would escape.
have_hashes() {
  hashes=$1; shift
  are_files "$@" && [ "$(${digestCommand(facts)} "$@" | cut -c 1-64)" = "$hashes" ]
} 2>/dev/null
# verify_files COMPLAINT HASHES NAME...
verify_files() {
  complaint=$1 rest=$2; shift 2
  have_hashes "$rest" "$@" || for name; do
    has_hash "$name" "\${rest%%"$nl"*}" || fail_with "\${name#./} $complaint" || return
    rest=\${rest#*"$nl"}
  done
}
# set_all MODE OWNER NAME...
set_all() {
  mode=$1 owner=$2; shift 2
  [ -z "$(find "$@" -prune \\( ! -perm "$mode" \${owner:+-o ! -user "\${owner%:*}" -o ! -group "\${owner#*:}"} \\) 2>&1)" ] ||
    { { [ -z "$owner" ] || chown "$owner" "$@"; } && chmod "$mode" "$@"; }
} 2>/dev/null
# An old GNU cp empties the file that it gives attributes to. Other kinds of cp refuse the option.
probe_attributes() {
  probe=$stage/\${stage##*/} has_attributes=1
  echo | tee "$probe-1" >"$probe-2" || return
  copy_attributes "$probe-1" "$probe-2" && [ -s "$probe-2" ] || has_attributes=
}
# copy_attributes FROM... TO
copy_attributes() {
  [ -n "$has_attributes" ] || return 0
  context=; [ ! -e /sys/fs/selinux/enforce ] || context=,context
  cp --attributes-only --preserve=mode,xattr$context "$@"
} 2>/dev/null
# take_attributes TO FROM...: an ACL is worth trying for, but no reason to refuse the change.
take_attributes() { taker=$1; shift; ! are_files "$@" || copy_attributes "$@" "$taker"; :; }
# get_ready MODE OWNER NAME...: for staged files that are to replace others by a plain rename.
get_ready() { within "$stage" set_all "$@" || unready="$unready $1/$2 "; }
note_linked() { linked=$linked$nl$(find "$@" -prune -links +1) || linked=unknown; }
# may_rename FOLDER MODE OWNER: whether a rename keeps all that each file in the folder is.
may_rename() {
  case $unready in *" $2/$3 "*) return 1 ;; esac
  case $linked in unknown*) return 1 ;; esac
  case $nl$mounted$nl$linked in *"$nl$1/"[!"$nl"]*) return 1 ;; esac
  [ -n "$has_attributes" ] || [ ! -e /sys/fs/selinux/enforce ]
}
# make_next FOLDER: the private folder through which move_all goes, for the reason that move_over has.
make_next() { next=$1/\${stage##*/}-next; mkdir -m 700 "$next" 2>/dev/null; }
# move_all FROM NAME...
move_all() {
  cd "$1" && shift && mv -f "$@" "$next/" && cd "$next" && mv -f "$@" ../
  code=$?
  cd / && rm -rf "$next"; return $code
}
# add_entries FROM FOLDER NAME...
add_entries() {
  from=$1 folder=$2; shift 2
  if within "$folder/" are_absent "$@" && make_next "$folder"; then move_all "$from" "$@"; return; fi
  for name; do add_entry "$from/\${name#./}" "$folder/\${name#./}" || return; done
}
# replace_ready takes what replace_file takes.
replace_ready() { may_rename "\${2%/*}" "$3" "$4" && move_over "$1" "$2" 2>/dev/null || replace_file "$@"; }
# replace_files FROM FOLDER MODE OWNER OLD_MODE COPIES NAME...: the files have just been compared with the plan.
replace_files() {
  from=$1 folder=$2 mode=$3 owner=$4 old_mode=$5 copies=$6; shift 6
  if may_rename "$folder" "$mode" "$owner" && make_next "$folder"; then move_all "$from" "$@"; return; fi
  for name; do
    name=\${name#./}
    hash_file "$copies/$name" || fail_with "The backup of $folder/$name is damaged" || return
    kept=$hash
    # A hard link of it may have had its turn already.
    has_hash "$folder/$name" "$kept" || { hash_file "$from/$name" && has_hash "$folder/$name" "$hash"; } ||
      fail_with "The backup of $folder/$name is damaged" || return
    replace_file "$from/$name" "$folder/$name" "$mode" "$owner" "$old_mode" "$copies/$name" "$kept" || return
  done
}
restore_together() (
  cd "$folder/" || exit
  if [ -z "$new_hashes" ]; then are_absent "$@"; else have_hashes "$new_hashes" "$@"; fi || exit
  [ -z "$new_hashes" ] || note_linked "$@"
  [ -z "\${linked#"$nl"}" ] && may_rename "$folder" "$mode" "$owner" || exit
  stage=$(mktemp -d "$folder/.gatehouse-XXXXXX") || exit
  within "$copies" cp -a "$@" "$stage/" && { [ -z "$new_hashes" ] || within "$folder/" take_attributes "$stage/" "$@"; } &&
    cd "$stage" && have_hashes "$old_hashes" "$@" && set_all "$mode" "$owner" "$@" && mv -f "$@" ../
  code=$?
  cd / && rm -rf "$stage"; exit $code
) 2>/dev/null
# restore_files COPIES FOLDER MODE OWNER OLD_HASHES NEW_HASHES NAME...: NEW_HASHES is empty for removed files.
restore_files() {
  copies=$1 folder=$2 mode=$3 owner=$4 old_hashes=$5 new_hashes=$6; shift 6
  [ "$old_hashes" != "$new_hashes" ] && within "$folder/" have_hashes "$old_hashes" "$@" 2>/dev/null && return
  [ -n "\${mounted+known}" ] || find_mounted
  has_attributes=1
  restore_together "$@" || for name; do
    name=\${name#./} new_hash=\${new_hashes%%"$nl"*}
    restore_file "$copies/$name" "$folder/$name" "$mode" "$owner" "\${old_hashes%%"$nl"*}" "\${new_hash:-none}" || failed=1
    old_hashes=\${old_hashes#*"$nl"} new_hashes=\${new_hashes#*"$nl"}
  done
}
# remove_added FOLDER HASHES NAME...: removes the files that a change created, unless they have changed since.
remove_added() {
  folder=$1 rest=$2; shift 2
  within "$folder/" have_hashes "$rest" "$@" 2>/dev/null && within "$folder/" rm -f "$@"
  for name; do
    name=$folder/\${name#./}
    absent "$name" || { has_hash "$name" "\${rest%%"$nl"*}" && rm -f "$name"; }
    absent "$name" || fail_with "$name is not as it was before." || failed=1
    rest=\${rest#*"$nl"}
  done
}
`;
