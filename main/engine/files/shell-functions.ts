import { Refusal } from '../../contract/refusal.ts';
import type { Facts } from '../hosts/host.ts';
import { PRIVATE_FOLDER } from '../hosts/private-folder.ts';
import { printBytes } from '../hosts/quote.ts';

/** A record ends in `//` and a newline, which no path holds. The mode is hexadecimal, with the file's type. */
const STAT = {
  gnu: {
    identity: "stat -c '%f/%u/%g/%n//'",
    details: "stat -c '%f/%s/%Y/%U:%G/%n//'",
    traits: "stat -c '%h %u:%g %a'",
  },
  bsd: {
    identity: "stat -f '%Xp/%u/%g/%N//'",
    details: "stat -f '%Xp/%z/%m/%Su:%Sg/%N//'",
    traits: "stat -f '%l %u:%g %Mp%Lp'",
  },
};

const DIGESTS = { sha256sum: 'sha256sum', shasum: 'shasum -a 256', sha256: 'sha256 -r' };

export const detailsCommand = (facts: Facts) => STAT[facts.statStyle].details;

/**
 * The shell functions that file scripts are written in. Every path that they take is absolute, except
 * that those of `look` may start with `./`.
 *
 * `look` prints what the paths are, as NUL-ended fields, and the same bytes for as long as they stay
 * the same. `put` replaces a file by rename where that keeps all that the file is, and otherwise (hard
 * links, a bind mount, a folder or an owner beyond our rights) writes in place.
 */
export function shellFunctions(facts: Facts): string {
  const digest = Object.entries(DIGESTS).find(([program]) => facts.programs.has(program))?.[1];
  if (!digest) {
    throw new Refusal(
      'file_failed',
      'Files are verified by hash, and this server has no sha256sum. The owner can install it.',
    );
  }
  const stat = STAT[facts.statStyle];
  return `${PRIVATE_FOLDER}
nl='
' cr='\r'
sum() { hash=$(${digest}) && echo "\${hash%% *}"; }
absent() { [ ! -e "$1" ] && [ ! -L "$1" ]; }
holds() { [ ! -L "$1" ] && [ -f "$1" ] && [ "$(sum <"$1")" = "$2" ]; }
points() { [ -L "$1" ] && [ "$(readlink "$1"; echo x)" = "$2\${nl}x" ]; }
look() {
  printf 'S\\0'; ${stat.identity} "$@"; printf '\\0'
  at=0 plain=
  for path; do
    at=$((at + 1))
    if [ -L "$path" ]; then printf 'L\\0%s\\0' "$path"; readlink "$path"; printf '\\0'
    elif [ -f "$path" ]; then
      case $path in
        *\\\\*|*"$nl"*|*"$cr"*) printf 'F\\0%s\\0%s\\0' "$path" "$(sum <"$path")" ;;
        *) plain=$plain' "\${'$at'}"' ;;
      esac
    fi
  done
  eval "set -- $plain"
  [ $# = 0 ] || { printf 'H\\0'; ${digest} "$@"; printf '\\0'; }
} 2>/dev/null
# land NEW PATH: between disks mv removes PATH and then copies, so NEW crosses under another name first.
land() {
  case \${2%/*} in "\${1%/*}" | "\${1%/*/*}") mv -f "$1" "$2"; return ;; esac
  next=\${2%/*}/\${stage##*/}-next
  mv -f "$1" "$next" || { rm -rf "$next"; return 1; }
  mv -f "$next" "$2" || { mv -f "$next" "$1" || rm -rf "$next"; return 1; }
}
# place NEW PATH
place() { absent "$2" || { echo "$2 has appeared meanwhile" >&2; return 1; }; land "$1" "$2"; }
# make_folder PATH MODE OWNER
make_folder() {
  [ -d "$1" ] && return
  mkdir -m "$2" "$1" || [ -d "$1" ] || return
  [ -z "$3" ] || chown "$3" "$1" 2>/dev/null; :
}
# make_link TARGET PATH OWNER
make_link() { absent "$2" && ln -s -- "$1" "$2" || return; [ -z "$3" ] || chown -h "$3" "$2" 2>/dev/null; :; }
# swap NEW PATH MODE OWNER
swap() {
  filled=; [ ! -s "$1" ] || filled=1
  cp --attributes-only --preserve=mode,xattr "$2" "$1"
  [ -z "$filled" ] || [ -s "$1" ] || exit 1
  [ ! -e /sys/fs/selinux/enforce ] || chcon --reference="$2" "$1"
  case $(${stat.traits} "$2" "$1") in
    "1 "*"\${nl}1 $4 $3") ;;
    "1 "*) { [ -z "$4" ] || chown "$4" "$1"; } && chmod "$3" "$1" || return ;;
    *) return 1 ;;
  esac
  land "$1" "$2"
} 2>/dev/null
cut_to() { dd if=/dev/null of="$1" bs=1 seek="$2" 2>/dev/null; }
# overwrite FROM PATH: PATH first grows to its new length and gives up no block, so a full disk leaves it as it was.
overwrite() {
  case $2 in /proc/* | /sys/*) cat "$1" >"$2"; return ;; esac
  if absent "$2"; then cat "$1" >"$2" || { rm -f "$2"; return 1; }; return; fi
  wanted=$(wc -c <"$1") && had=$(wc -c <"$2") || return
  if [ $((wanted)) -gt $((had)) ]; then
    tail -c +$((had + 1)) "$1" >>"$2" || { cut_to "$2" $((had)); return 1; }
  fi
  cat "$1" 1<>"$2" || return
  [ $((wanted)) -ge $((had)) ] || cut_to "$2" $((wanted))
}
# put NEW PATH MODE OWNER OLD_MODE OLD_COPY
put() {
  swap "$@" && return
  [ -w "$2" ] || { echo "$2: Permission denied" >&2; return 1; }
  [ -r "$1" ] || chmod u+r "$1" || return
  overwrite "$1" "$2" || { overwrite "$6" "$2"; return 1; }
  [ -z "$4" ] || chown "$4" "$2" 2>/dev/null
  if [ "$3" = "$5" ]; then chmod "$3" "$2" 2>/dev/null; :; else chmod "$3" "$2"; fi
}
# back COPY PATH MODE OWNER
back() {
  [ -r "$1" ] || return
  if beside=$(mktemp "\${2%/*}/.gatehouse-XXXXXX" 2>/dev/null) && cp -p "$1" "$beside" 2>/dev/null; then
    if absent "$2"; then mv "$beside" "$2"; else swap "$beside" "$2" "$3" "$4"; fi && return
  fi
  rm -f "$beside"; overwrite "$1" "$2" && { [ -z "$4" ] || chown "$4" "$2"; chmod "$3" "$2"; } 2>/dev/null
}
`;
}

const BATCH = 200;

const batches = (all: string[]) =>
  Array.from({ length: Math.ceil(all.length / BATCH) }, (_, index) =>
    all.slice(index * BATCH, (index + 1) * BATCH),
  );

/** Calls of `command` that take the quoted words in turn, few enough for any argument list. */
export const inBatches = (command: string, words: string[]) =>
  batches(words).map((some) => `${command} ${some.join(' ')}`);

/** Lines as one script. They are grouped, because a shell recurses once for each command of a list. */
export const inGroups = (lines: string[]) =>
  batches(lines)
    .map((some) => `{ ${some.join('\n')}\n}`)
    .join('\n');

/** A command that writes these bytes to a quoted path. It is cat that names a full disk; dash's printf does not. */
export const writeBytes = (bytes: Buffer, path: string) => `${printBytes(bytes)} | cat >${path}`;

export const octal = (mode: number) => mode.toString(8).padStart(3, '0');

export const SUDO_CURE = ' Set sudo: true to do it as root.';

/** A server's complaint about a file, with what can be done about it. */
export function fileTrouble(what: string, said: string, sudo: boolean): Refusal {
  const cause = said
    .split('\n')
    // BusyBox remarks on a backup's owner, which does not matter.
    .filter((line) => !line.includes("can't preserve"))
    .slice(0, 5)
    .join('; ')
    .replace(/\/\.gatehouse-[0-9a-f]+(\/new|-next)?/g, '/…');
  // What a full disk says names only Gatehouse's own temporary files.
  if (/No space left|quota exceeded/i.test(said))
    return new Refusal(
      'file_failed',
      `${what}: the disk is full, or the quota is used up. Free some space first.`,
    );
  const cure = /Permission denied|not permitted/i.test(said) && !sudo ? SUDO_CURE : '';
  return new Refusal('file_failed', `${what}${cause ? `: ${cause}` : ''}.${cure}`);
}
