import { Refusal } from '../../../../contract/refusal.ts';
import type { Facts } from '../../../platform/hosts/host.ts';
import { PRIVATE_FOLDER } from '../../../platform/shell/private-folder.ts';
import { printBytes } from '../../../platform/shell/quote.ts';

/** A record ends in `//` and a newline, which no path holds. The mode is hexadecimal, with the file's type. */
const STAT = {
  gnu: {
    identity: "stat -c '%f/%u/%g/%n//'",
    details: "stat -c '%f/%s/%Y/%U:%G/%n//'",
    traits: "stat -c '%h %u:%g %a'",
    inode: "stat -c '%d:%i/%h/%s/%n//'",
  },
  bsd: {
    identity: "stat -f '%Xp/%u/%g/%N//'",
    details: "stat -f '%Xp/%z/%m/%Su:%Sg/%N//'",
    traits: "stat -f '%l %u:%g %Mp%Lp'",
    inode: "stat -f '%d:%i/%l/%z/%N//'",
  },
};

const DIGESTS = { sha256sum: 'sha256sum', shasum: 'shasum -a 256', sha256: 'sha256 -r' };

export const statCommands = (facts: Facts) => STAT[facts.statStyle];

export function digestCommand(facts: Facts): string {
  const digest = Object.entries(DIGESTS).find(([program]) => facts.programs.has(program))?.[1];
  if (!digest) {
    throw new Refusal('file_failed', {
      owner:
        'Gatehouse checks files with the program sha256sum, which this server lacks. Install the package "coreutils" on the server.',
      assistant: 'Files are verified by hash, and this server has no sha256sum. The owner can install it.',
    });
  }
  return digest;
}

/**
 * The shell functions that file scripts are written in. Every path that they take is absolute, or starts
 * with `./`.
 *
 * `snapshot` prints what the paths are, as NUL-ended fields, and the same bytes for as long as they stay
 * the same.
 */
export function shellFunctions(facts: Facts): string {
  const [digest, stat] = [digestCommand(facts), statCommands(facts)];
  return `${PRIVATE_FOLDER}
nl='
' cr='\r'
sum() { hash=$(${digest}) && echo "\${hash%% *}"; }
absent() { [ ! -e "$1" ] && [ ! -L "$1" ]; }
# hash_file PATH: sets hash, and fails for anything but a readable file.
hash_file() { [ ! -L "$1" ] && [ -f "$1" ] && hash=$(${digest} <"$1") && hash=\${hash%% *}; }
has_hash() { hash_file "$1" && [ "$hash" = "$2" ]; }
links_to() { [ -L "$1" ] && [ "$(readlink "$1"; echo x)" = "$2\${nl}x" ]; }
snapshot() {
  printf 'S\\0'; ${stat.identity} "$@"; printf '\\0'
  at=0 plain= earlier=
  for path; do
    at=$((at + 1))
    # Appending to a long text is slow.
    case $at in *00) earlier=$earlier$plain plain= ;; esac
    if [ -L "$path" ]; then printf 'L\\0%s\\0' "$path"; readlink "$path"; printf '\\0'
    elif [ -f "$path" ]; then
      case $path in
        *\\\\*|*"$nl"*|*"$cr"*) printf 'F\\0%s\\0%s\\0' "$path" "$(sum <"$path")" ;;
        *) plain=$plain' "\${'$at'}"' ;;
      esac
    fi
  done
  eval "set -- $earlier$plain"
  [ $# = 0 ] || { printf 'H\\0'; ${digest} "$@"; printf '\\0'; }
} 2>/dev/null
`;
}

const BATCH = 200;
/** Half of what the oldest systems allow. A word gets room for its pointer, and for a variable in it. */
const ARGUMENT_BYTES = 64 * 1024;

export const batches = <Thing>(all: Thing[]) =>
  Array.from({ length: Math.ceil(all.length / BATCH) }, (_, index) =>
    all.slice(index * BATCH, (index + 1) * BATCH),
  );

/** Calls of `command` that take the quoted words in turn, few enough for any argument list. */
export function inBatches(command: string, words: string[]): string[] {
  let bytes = 0;
  const calls = Map.groupBy(words, (word) =>
    Math.floor((bytes += Buffer.byteLength(word) + 48) / ARGUMENT_BYTES),
  );
  return [...calls.values()].map((some) => `${command} ${some.join(' ')}`);
}

/** Lines as one script. They are grouped, because a shell recurses once for each command of a list. */
export const inGroups = (lines: string[]) =>
  batches(lines)
    .map((some) => `{ ${some.join('\n')}\n}`)
    .join('\n');

/** A command that writes these bytes to a quoted path. It is cat that names a full disk; dash's printf does not. */
export const writeBytes = (bytes: Buffer, path: string) => `${printBytes(bytes)} | cat >${path}`;

export const octal = (mode: number) => mode.toString(8).padStart(3, '0');
