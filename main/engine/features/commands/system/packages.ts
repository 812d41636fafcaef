/** Which packages are installed, and how two such lists differ. */
import { z } from 'zod';
import type { PackageStep } from './wording.ts';

export const managerName = z.enum(['apt', 'dnf', 'apk']);
export type ManagerName = z.infer<typeof managerName>;

/** A version is null where the package is not installed. `hadSettings`: dpkg still knew it from an earlier time. */
export const packageChange = z.object({
  name: z.string(),
  arch: z.string(),
  before: z.string().nullable(),
  after: z.string().nullable(),
  hadSettings: z.boolean(),
});
export type PackageChange = z.infer<typeof packageChange>;

/**
 * `$stamp` changes with the package database and costs one `stat`. `packages` prints the stamp, the manager,
 * a line for each package, and "end" if the list is whole.
 */
export const PACKAGES = String.raw`manager=
if [ -s /var/lib/dpkg/status ]; then manager=apt; set -- /var/lib/dpkg/status /var/lib/dpkg/updates
elif [ -s /lib/apk/db/installed ]; then manager=apk; set -- /lib/apk/db/installed
else
  set --
  for file in /var/lib/rpm/* /usr/lib/sysimage/rpm/*; do
    case $file in */Packages* | *.sqlite | *.sqlite-wal) [ -s "$file" ] && manager=dnf && set -- "$@" "$file" ;; esac
  done
fi
stamp=none
[ -z "$manager" ] || stamp=$(set -f; echo $(stat -c '%i %s %y' "$@"))
packages() {
  printf '%s\n' "$stamp" "$manager"
  case $manager in
    apt) dpkg-query -W -f '${'${Package} ${Architecture} ${Version} ${db:Status-Status}'}\n' ;;
    dnf) timeout 20 rpm -qa --qf '%{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE} installed\n' ;;
    apk) awk '/^P:/ { name = substr($0, 3) } /^V:/ { print name, "-", substr($0, 3), "installed" }' /lib/apk/db/installed ;;
  esac && echo end
}`;

/** Runs in a watch's folder. The list is shared between watches, so it is replaced and never written to. */
export const NOTE_PACKAGES = `${PACKAGES}
{ ln "$area/packages" packages && read -r noted <packages; } 2>/dev/null && [ "$noted" = "$stamp" ] ||
  { rm -f packages; packages >packages && ln packages listed && mv -f listed "$area/packages"; }`;

/** Prints nothing where the database is as it was, and otherwise both lists with a NUL between them. */
export const COMPARE_PACKAGES = `${PACKAGES}
read -r noted <packages || exit
[ "$noted" = "$stamp" ] || { cat packages && printf '\\0' && packages; }`;

export interface Installed {
  name: string;
  arch: string;
  version: string;
}

export interface PackageList {
  manager: ManagerName;
  installed: Installed[];
  /** The names of removed packages whose settings dpkg still tracks. */
  withSettings: Set<string>;
}

/** Undefined where the list is not whole. */
export function readPackages(text: string): PackageList | undefined {
  const [, name, ...lines] = text.trimEnd().split('\n');
  const manager = managerName.safeParse(name).data;
  if (!manager || lines.pop() !== 'end') return undefined;
  const list: PackageList = { manager, installed: [], withSettings: new Set() };
  for (const line of lines) {
    const [name = '', arch = '', version = '', state] = line.split(' ');
    if (state === 'config-files') list.withSettings.add(name);
    // rpm lists its signing keys as packages.
    else if (state !== 'not-installed' && name !== 'gpg-pubkey') list.installed.push({ name, arch, version });
  }
  return list;
}

/** A name can be installed several times: for two architectures, or as several kernels. */
export function packageChanges(before: PackageList, after: PackageList): PackageChange[] {
  const keyOf = ({ name, arch, version }: Installed) => `${name} ${arch} ${version}`;
  const onlyIn = (one: PackageList, other: PackageList) => {
    const keys = new Set(other.installed.map(keyOf));
    return one.installed.filter((item) => !keys.has(keyOf(item)));
  };
  const gone = onlyIn(before, after);
  const isForAny = (arch: string) => arch === 'all' || arch === 'noarch';
  const changes = onlyIn(after, before).map(({ name, arch, version }): PackageChange => {
    const at = gone.findIndex(
      (old) => old.name === name && (old.arch === arch || [old.arch, arch].some(isForAny)),
    );
    const old = at < 0 ? undefined : gone.splice(at, 1)[0];
    return {
      name,
      arch,
      before: old?.version ?? null,
      after: version,
      hadSettings: before.withSettings.has(name),
    };
  });
  return [
    ...changes,
    ...gone.map(({ name, arch, version }) => ({
      name,
      arch,
      before: version,
      after: null,
      hadSettings: false,
    })),
  ];
}

/** Debian's order, which also fits rpm's and Alpine's usual versions. It only chooses a word on a card. */
function sortKey(version: string): string {
  const full = (version.includes(':') ? version : `0:${version}`).replace(/_(?=alpha|beta|pre|rc)/, '~');
  const padded = full.replace(/\d+/g, (digits) => `#${digits.padStart(20, '0')}`);
  return `${padded
    .replace(/-(?=[^-]*$)/, '"')
    .replace(/[+.-]/g, '{$&')
    .replaceAll('~', ' ')}!`;
}

export function stepOf(
  name: string,
  from: string | null | undefined,
  to: string | null | undefined,
): PackageStep {
  if (!to) return { action: 'remove', name, from: from ?? undefined };
  if (!from || from === to) return { action: 'install', name, to };
  return { action: sortKey(to) < sortKey(from) ? 'downgrade' : 'upgrade', name, from, to };
}
