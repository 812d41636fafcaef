/** The read-only scripts that say what paths are, and the reading of their answers. */
import { limits } from '../../../../contract/limits.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptResult } from '../../../platform/shell/script-runner.ts';
import type { PathChange } from '../forecast.ts';
import { TIMED } from './content.ts';

export interface Stat {
  type: PathChange['type'];
  /** Without the type. */
  mode: number;
  uid: number;
  gid: number;
  size: number;
  links: number;
  device: string;
  /** With the device. */
  inode: string;
  /** In seconds. */
  mtime: number;
  target?: string;
  /** The server's own word on what the reading account may do, as the bits of `rwx`. */
  allowed?: number;
}

export interface Scan {
  found: Map<string, Stat>;
  /** Nothing went wrong, and nothing is left out. */
  isWhole: boolean;
  tooMany: boolean;
}

/** A record ends in `//` and a newline, which no path holds. */
const STAT = `${TIMED} xargs -0 -r stat -c '%f %u %g %s %h %d %i %Y %n//' --`;
const RECORD = /([0-9a-f]+) (\d+) (\d+) (\d+) (\d+) (\d+) (\d+) (-?\d+) ([^]+?)\/\/\n/y;
const TYPES: Record<number, Stat['type']> = { 0o4: 'folder', 0o10: 'file', 0o12: 'link' };
const MAX_LINES = limits.previewFiles + 2;

/** A name that is not UTF-8 comes out with U+FFFD in it. */
function readRecords(text: string): { found: Map<string, Stat>; rest: string } {
  const found = new Map<string, Stat>();
  let end = (RECORD.lastIndex = 0);
  for (let match = RECORD.exec(text); match; match = RECORD.exec(text)) {
    const [, hex = '', uid, gid, size, links, device = '', inode = '', mtime, path = ''] = match;
    const mode = parseInt(hex, 16);
    found.set(path, {
      type: TYPES[mode >> 12] ?? 'other',
      mode: mode & 0o7777,
      uid: Number(uid),
      gid: Number(gid),
      size: Number(size),
      links: Number(links),
      device,
      inode: `${device}:${inode}`,
      mtime: Number(mtime),
    });
    end = RECORD.lastIndex;
  }
  return { found, rest: text.slice(end) };
}

/** When `head` has enough, the broken pipe ends the search too. */
export const scanScript = (search: string, cwd: string) => `cd ${quote(cwd)} || exit
{ { ${search} || echo failed >&2; } | ${STAT}; echo "end $?"; } | head -n ${MAX_LINES}`;

export function readScan({ stdout, stderr }: ScriptResult): Scan | undefined {
  const text = stdout.toString();
  const { found, rest } = readRecords(text);
  if (/^end \d+\n$/.test(rest)) return { found, isWhole: rest === 'end 0\n' && !stderr, tooMany: false };
  return text.split('\n').length > MAX_LINES ? { found, isWhole: false, tooMany: true } : undefined;
}

/** Prints a field for each path: `L` and a link's target, the permissions, `M` for missing or `H` for hidden. */
export const lookupScript = (paths: string[]) => `set -- ${paths.map(quote).join(' ')}
links=0
for p; do
  if [ -L "$p" ]; then
    if [ $((links += 1)) -le 2000 ]; then printf L; readlink "$p"; else printf H; fi
  elif [ -e "$p" ]; then
    a=0; [ -r "$p" ] && a=4; [ -w "$p" ] && a=$((a + 2)); [ -x "$p" ] && a=$((a + 1)); printf $a
  elif [ -x "\${p%/*}/" ]; then printf M
  else printf H; fi
  printf '\\0'
done
printf '%s\\0' "$@" | ${STAT} 2>/dev/null
echo end`;

/** In the order of the paths: null for one that is missing, and undefined where that cannot be told. */
export function readLookups(paths: string[], { stdout }: ScriptResult) {
  const fields = stdout.toString().split('\0');
  const { found, rest } = readRecords(fields.pop() ?? '');
  if (fields.length !== paths.length || rest !== 'end\n') return undefined;
  return paths.map((path, index): Stat | null | undefined => {
    const [field = '', stat] = [fields[index], found.get(path)];
    if (!stat) return field === 'M' ? null : undefined;
    if (stat.type === 'link')
      return /^L.+\n$/s.test(field) ? { ...stat, target: field.slice(1, -1) } : undefined;
    return /^[0-7]$/.test(field) ? { ...stat, allowed: Number(field) } : undefined;
  });
}
