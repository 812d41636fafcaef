/** Who a step runs as, and with which tools. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptResult } from '../../../platform/shell/script-runner.ts';
import { Unknown } from './errors.ts';

export interface Account {
  uid: number;
  gid: number;
  groups: number[];
  umask: number;
  home: string;
  /** The value of `USER`. */
  user: string;
  /** The server's time, in seconds. */
  now: number;
  /** `sudo -u` names it, and root runs the scripts in its place. */
  isStandIn: boolean;
  /** The tools are GNU's, or uutils, which follows them. Otherwise they are taken for BusyBox's. */
  isGnu: boolean;
  isUutils: boolean;
  /** It is from before 0.12, the first version that was compared with GNU's tools. */
  isEarlyUutils: boolean;
  mountPoints: ReadonlySet<string>;
}

const OWN = `id -u; id -g; id -G; printf '%s\\n' "$HOME" "$USER"`;
const another = (name: string) =>
  `id -u ${name} && id -g ${name} && id -G ${name} || exit
{ getent passwd ${name} || grep "^"${name}: /etc/passwd || echo; } 2>/dev/null | cut -d : -f 6; echo ${name}`;
const SYSTEM = `umask; date +%s
case $(stat --version 2>&1) in
  'stat 0.'* | *'uutils coreutils) 0.'[0-9].* | *'uutils coreutils) 0.1'[01].*) echo early ;;
  *uutils*) echo uutils ;;
  *GNU*) echo gnu ;;
  *) echo other ;;
esac
cut -d ' ' -f 5 /proc/self/mountinfo 2>/dev/null`;
const ANSWER = /^(\d+)\n(\d+)\n([\d ]+)\n(.*)\n(.*)\n([0-7]+)\n(\d+)\n(gnu|uutils|early|other)\n([^]*)$/;

const unescape = (path: string) =>
  path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));

/** Every step asks, so each answer is read once. */
const accounts = new WeakMap<ScriptResult, Account>();

/** `name` is the account that a `sudo` switches to. */
export function readAccount(run: (script: string) => ScriptResult, name?: string): Account {
  const result = run(`${name === undefined ? OWN : another(quote(name))}\n${SYSTEM}`);
  const known = accounts.get(result);
  if (known) return known;
  const match = ANSWER.exec(result.stdout.toString());
  if (!match) throw new Unknown('Gatehouse could not read from the server what this command will change.');
  const [, uid, gid, groups = '', home = '', user = '', umask = '', now, tools, mounts = ''] = match;
  const account = {
    uid: Number(uid),
    gid: Number(gid),
    groups: groups.split(' ').map(Number),
    umask: parseInt(umask, 8),
    home,
    user,
    now: Number(now),
    isStandIn: name !== undefined && name !== 'root',
    isGnu: tools !== 'other',
    isUutils: tools === 'uutils' || tools === 'early',
    isEarlyUutils: tools === 'early',
    mountPoints: new Set(mounts.split('\n').map(unescape)),
  };
  accounts.set(result, account);
  return account;
}
