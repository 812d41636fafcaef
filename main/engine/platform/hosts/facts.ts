import { oneLine } from '../../../contract/result.ts';
import { capture } from '../shell/capture.ts';
import { ConnectionLost, type Facts, type Shell } from './host.ts';
import { NoShell, noShell, OUT_OF_RESOURCES } from './no-shell.ts';

const HASHERS = ['sha256sum', 'shasum', 'sha256'];
const FOR_REHEARSALS = ['unshare', 'setpriv', 'findmnt', 'perl', 'python3'];
const PROBED = ['bash', 'tar', 'gzip', 'sudo', 'doas', 'su', ...HASHERS, ...FOR_REHEARSALS];
const RECHECK_MS = 1000;

const PROBE = `system=$(sed -n 's/^PRETTY_NAME="*\\([^"]*\\).*/\\1/p' /etc/os-release)
machine=$(cat /etc/machine-id || cat /var/lib/dbus/machine-id || cat /etc/hostid)
printf '%s\\0' "$(id -u)" "\${HOME:-/}" "\${system:-$(uname -sr)}" "$(uname -n)" "$machine"
account=$(id -un)
printf '%s\\0' "$account" "$(id -G "$account")"
stat -c %f / >/dev/null && printf 'gnu\\0' || printf 'bsd\\0'
dd iflag=fullblock conv=notrunc status=none </dev/null && printf 'dd\\0'
for name in ${PROBED.join(' ')}; do command -v $name >/dev/null && printf '%s\\0' $name; done; :`;

/** A probe that was hindered throws, since whatever it missed would be taken for a lack of the server's. */
export async function probeFacts(shell: Shell, hostKey: string): Promise<Facts> {
  const probe = { began: false, stderr: '' };
  const answer = await capture(shell, {
    text: PROBE,
    began: () => (probe.began = true),
    stderr: (chunk) => (probe.stderr = (probe.stderr + chunk.toString()).slice(-500)),
  }).catch((error: unknown) => {
    if (!probe.began || !(error instanceof ConnectionLost)) throw error;
  });
  const shortage = probe.stderr.split('\n').find((line) => OUT_OF_RESOURCES.test(line));
  if (shortage) throw noShell(shortage);
  if (answer?.code !== 0) throw new NoShell('The login worked, but the shell ended at once. Try again.');
  const fields = answer.stdout.toString().split('\0');
  const [uid = '', home = '/', system = '', hostName = '', machine = '', account, ids, style, ...programs] =
    fields;
  return {
    posix: true,
    uid: /^\d+$/.test(uid) ? Number(uid) : -1,
    ...(uid !== '0' && account && ids && { groups: { account, ids } }),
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

export const sftpOnlyFacts = (hostKey: string, home: string): Facts => ({
  ...plainFacts(hostKey, ''),
  sftpOnly: true,
  home,
});

function cacheMs({ posix, sftpOnly, programs }: Facts): number {
  if (sftpOnly) return Infinity;
  if (!posix) return 0;
  const lacks = !programs.has('tar') || !HASHERS.some((name) => programs.has(name));
  return lacks ? RECHECK_MS : Infinity;
}

/** Keeps what a server has. What it lacks is looked for again, and a failure is never kept. */
export class FactsCache {
  readonly #probe: () => Promise<Facts>;
  #probing: Promise<Facts> | undefined;
  #cached: { facts: Facts; until: number } | undefined;

  constructor(probe: () => Promise<Facts>) {
    this.#probe = probe;
  }

  get(): Promise<Facts> {
    if (this.#cached && performance.now() < this.#cached.until) return Promise.resolve(this.#cached.facts);
    return (this.#probing ??= this.#probe()
      .then((facts) => {
        this.#cached = { facts, until: performance.now() + cacheMs(facts) };
        return facts;
      })
      .finally(() => (this.#probing = undefined)));
  }

  forget(): void {
    this.#cached = undefined;
  }
}
