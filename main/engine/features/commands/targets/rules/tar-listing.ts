/** The members of a tar archive, as the server's own tar lists them. */
import { quote } from '../../../../platform/shell/quote.ts';
import { unlessPending } from '../errors.ts';
import type { Step } from '../rule.ts';
import type { Member } from './extract.ts';

export interface TarMember extends Member {
  mode: number;
  size: number;
  mtime: number;
  /** Undefined where the listing does not tell. */
  uid: number | undefined;
  gid: number | undefined;
  /** Of a link. On a file, the member that it is a hard link to. */
  target: string | undefined;
}

const LINE =
  /^(.)([-rwxsStT]{9}) ([^\s/]+)\/([^\s/]+) +([\d, ]+?) (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.\d+ *)? (.*)$/s;
const QUOTED = /^ *"((?:[^"\\]|\\.)*)"(?: (?:->|link to) "((?:[^"\\]|\\.)*)")?$/;
const TYPES: Record<string, Member['type']> = { '-': 'file', h: 'file', d: 'folder', l: 'link' };
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

const fromBytes = (text: string) => Buffer.from(text, 'latin1').toString();

const unescape = (text: string) =>
  text.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );

function modeOf(letters: string): number {
  const bits = (text: string, set: RegExp) =>
    parseInt(
      text.replace(/./g, (letter) => (set.test(letter) ? '1' : '0')),
      2,
    );
  return (bits(letters.replace(/..(.)/g, '$1'), /[st]/i) << 9) | bits(letters, /[a-z]/);
}

/** BusyBox quotes nothing, so the name comes from a second listing that holds nothing else. */
function namesIn(rest: string, plainName: string | undefined): (string | undefined)[] {
  if (plainName === undefined) {
    const [, name, target] = QUOTED.exec(rest) ?? [];
    return [name && unescape(name), target && unescape(target)];
  }
  if (rest === plainName) return [plainName];
  return rest.startsWith(`${plainName} -> `) ? [plainName, rest.slice(plainName.length + 4)] : [];
}

/** The ids of those accounts and groups that the server knows, by `passwd NAME` and `group NAME`. */
function idsOf(step: Step, keys: string[]): Map<string, number> {
  const named = [...new Set(keys)].filter((key) => !/ \d+$/.test(key));
  if (named.length === 0) return new Map();
  if (named.length > 100) throw step.unknown('the files in the archive have too many owners');
  const { stdout } = step.run(`for key in ${named.map(quote).join(' ')}; do
  kind=\${key%% *} name=\${key#* }
  echo "$({ getent "$kind" -- "$name" || cat "/etc/$kind"; } 2>/dev/null |
    name=$name awk -F: '$1 == ENVIRON["name"] { print $3; exit }')"
done`);
  const ids = stdout.toString().split('\n');
  return new Map(named.flatMap((key, index) => (ids[index] ? [[key, Number(ids[index])] as const] : [])));
}

/** `tar` gives the command that reads the archive with more options. `byName` is how root's tar picks the owners. */
export function listTar(
  step: Step,
  tar: (options: string) => string,
  isGnu: boolean,
  byName: boolean,
): TarMember[] {
  const unreadable = () => step.unknown('the archive could not be listed');
  const list = (options: string) => {
    const { code, stdout } = step.run(`export TZ=UTC0; ${tar(options)}`);
    if (code !== 0) throw unreadable();
    return stdout.toString('latin1').split('\n').slice(0, -1);
  };
  const verbose = isGnu ? '-tv --full-time --quoting-style=c' : '-tv';
  const main = isGnu ? `${verbose} --numeric-owner` : verbose;
  const second = isGnu ? (byName ? verbose : main) : '-t';
  unlessPending(() => list(second));
  const [lines, others] = [list(main), list(second)];
  if (lines.length !== others.length) throw unreadable();

  const rows = lines.map((line, index) => {
    const [, type = '', mode = '', uid = '', gid = '', size, day = '', time = '', rest = ''] =
      LINE.exec(line) ?? [];
    const [name, target] = namesIn(rest, isGnu ? undefined : others[index]);
    const [, , , user = uid, group = gid] = (isGnu && LINE.exec(others[index] ?? '')) || [];
    if (!type || !name || (isGnu && !LINE.test(others[index] ?? ''))) throw unreadable();
    const member = {
      name: fromBytes(name),
      target: target && fromBytes(target),
      type: TYPES[type] ?? 'other',
      mode: modeOf(mode),
      size: Number(size),
      mtime: Date.parse(`${day}T${time}Z`) / 1000,
    };
    return { member, uid, gid, user: `passwd ${fromBytes(user)}`, group: `group ${fromBytes(group)}` };
  });
  const ids = idsOf(step, byName ? rows.flatMap(({ user, group }) => [user, group]) : []);
  const idOf = (key: string, number: string) =>
    ids.get(key) ?? (/^\d+$/.test(number) ? Number(number) : undefined);
  return rows.map(({ member, uid, gid, user, group }) => ({
    ...member,
    uid: idOf(user, uid),
    gid: idOf(group, gid),
  }));
}
