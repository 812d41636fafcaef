/** Who a step runs as, and with which tools. */
import type { Disk } from './disk.ts';
import { Unknown } from './errors.ts';

export interface Account {
  uid: number;
  gid: number;
  groups: number[];
  umask: number;
  home: string;
  /** The tools are GNU's. Otherwise they are taken for BusyBox's. */
  isGnu: boolean;
  mountPoints: ReadonlySet<string>;
}

const PROBE = `id -u; id -g; id -G; umask; printf '%s\\n' "$HOME"
case $(stat --version 2>&1) in *GNU*) echo gnu ;; *BusyBox*) echo busybox ;; *) echo other ;; esac
cut -d ' ' -f 5 /proc/self/mountinfo 2>/dev/null`;
const ANSWER = /^(\d+)\n(\d+)\n([\d ]+)\n([0-7]+)\n(.*)\n(gnu|busybox|other)\n([^]*)$/;

const unescape = (path: string) =>
  path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));

export function readAccount(disk: Disk, asRoot: boolean): Account {
  const match = ANSWER.exec(disk.run(PROBE, asRoot).stdout.toString());
  if (!match) throw new Unknown('Gatehouse could not read from the server what this command will change.');
  const [, uid, gid, groups = '', umask = '', home = '', tools, mounts = ''] = match;
  return {
    uid: Number(uid),
    gid: Number(gid),
    groups: groups.split(' ').map(Number),
    umask: parseInt(umask, 8),
    home,
    isGnu: tools === 'gnu',
    mountPoints: new Set(mounts.split('\n').map(unescape)),
  };
}
