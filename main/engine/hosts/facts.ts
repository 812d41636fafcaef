import { capture } from './capture.ts';
import type { Facts, Shell } from './host.ts';

const PROBED = ['bash', 'tar', 'gzip', 'sha256sum', 'shasum', 'sha256', 'sudo'];

const PROBE = `printf '%s\\0' "$(id -u)" "\${HOME:-/}" "$(uname -sr)"
stat -c %f / >/dev/null 2>&1 && printf 'gnu\\0' || printf 'bsd\\0'
for name in ${PROBED.join(' ')}; do command -v $name >/dev/null 2>&1 && printf '%s\\0' $name; done`;

export async function probeFacts(shell: Shell, hostKey: string): Promise<Facts> {
  const { stdout } = await capture(shell, { text: PROBE });
  const [uid = '', home = '/', system = '', style, ...programs] = stdout.toString().split('\0');
  return {
    uid: /^\d+$/.test(uid) ? Number(uid) : -1,
    home,
    system,
    statStyle: style === 'gnu' ? 'gnu' : 'bsd',
    programs: new Set(programs),
    hostKey,
  };
}
