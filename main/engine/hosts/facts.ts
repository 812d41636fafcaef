import { oneLine } from '../../contract/result.ts';
import { capture } from './capture.ts';
import type { Facts, Shell } from './host.ts';

const PROBED = ['bash', 'tar', 'gzip', 'sha256sum', 'shasum', 'sha256'];

const PROBE = `system=$(sed -n 's/^PRETTY_NAME="*\\([^"]*\\).*/\\1/p' /etc/os-release)
machine=$(cat /etc/machine-id || cat /var/lib/dbus/machine-id || cat /etc/hostid)
printf '%s\\0' "$(id -u)" "\${HOME:-/}" "\${system:-$(uname -sr)}" "$(uname -n)" "$machine"
stat -c %f / >/dev/null && printf 'gnu\\0' || printf 'bsd\\0'
dd iflag=fullblock conv=notrunc status=none </dev/null && printf 'dd\\0'
for name in ${PROBED.join(' ')}; do command -v $name >/dev/null && printf '%s\\0' $name; done`;

export async function probeFacts(shell: Shell, hostKey: string): Promise<Facts> {
  const { stdout } = await capture(shell, { text: PROBE });
  const [uid = '', home = '/', system = '', hostName = '', machine = '', style, ...programs] = stdout
    .toString()
    .split('\0');
  return {
    posix: true,
    uid: /^\d+$/.test(uid) ? Number(uid) : -1,
    home,
    system: oneLine(system.slice(0, 100)),
    hostName: oneLine(hostName.slice(0, 100)),
    machineId: /^[0-9a-f-]{8,40}$/i.test(machine) ? machine : '',
    statStyle: style === 'gnu' ? 'gnu' : 'bsd',
    programs: new Set(programs),
    hostKey,
  };
}

/** Of a machine that has no POSIX shell to ask. */
export function plainFacts(hostKey: string, system = 'a system with no POSIX shell'): Facts {
  const unknown = { uid: -1, home: '/', hostName: '', machineId: '', statStyle: 'gnu' } as const;
  return { ...unknown, posix: false, system, programs: new Set(), hostKey };
}
