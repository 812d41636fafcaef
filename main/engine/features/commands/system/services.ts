/** Which services run, and the commands that start and stop them. */
import { z } from 'zod';
import type { Effect } from '../../../../contract/effects.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { firstFew } from './wording.ts';

const initName = z.enum(['systemd', 'openrc', 'sysvinit']);
type InitName = z.infer<typeof initName>;

export const serviceChanges = z.object({
  init: initName,
  started: z.array(z.string()),
  stopped: z.array(z.string()),
});
export type ServiceChanges = z.infer<typeof serviceChanges>;

/** `services` prints the init system, a line for each running service, and "end". Only systemd costs a process. */
export const SERVICES = `services() {
  if [ -d /run/systemd/system ]; then
    echo systemd
    units=$(timeout 5 systemctl list-units --type=service --state=running,reloading --no-legend --plain --full) || return
    printf '%s\\n' "$units" | while read -r unit rest; do printf '%s\\n' "$unit"; done
  elif [ -d /run/openrc/started ]; then
    echo openrc
    for link in /run/openrc/started/*; do [ -L "$link" ] && printf '%s\\n' "\${link##*/}"; done
  else
    echo sysvinit
    for script in /etc/init.d/*; do
      unit=\${script##*/}
      for file in "/run/$unit.pid" "/run/\${unit}d.pid" "/run/$unit"/*.pid; do
        pid=; [ -f "$file" ] && read -r pid <"$file"
        [ -n "$pid" ] && [ -d "/proc/$pid" ] && printf '%s\\n' "$unit" && break
      done
    done
  fi
  echo end
}`;

export const NOTE_SERVICES = `${SERVICES}\nservices >services`;

/** Prints both lists, and what systemd knows of the units that differ, with a NUL between the three. */
export const COMPARE_SERVICES = `${SERVICES}
old=$(cat services) && now=$(services) || exit
printf '%s\\0' "$old" "$now"
[ "$old" != "$now" ] && [ -d /run/systemd/system ] || exit 0
printf '%s\\n' "$old" "$now" | sort | uniq -u | tr '\\n' '\\0' |
  xargs -0 timeout 5 systemctl show -p Id -p Transient -p TriggeredBy -p UnitFileState --
exit 0`;

/** Undefined where the list is not whole. */
export function readServices(text: string) {
  const [name, ...lines] = text.split('\n').filter(Boolean);
  const init = initName.safeParse(name).data;
  return init && lines.pop() === 'end' ? { init, running: new Set(lines) } : undefined;
}

/** Logins and connections, which come and go by themselves. */
const SESSION =
  /^(user@|user-runtime-dir@|session-|run-|(serial-|container-)?getty@|autovt@|sshd?@|systemd-coredump@)/;

/** A job of a timer, a unit made on the fly, or one that the system starts on demand and cannot be enabled. */
const ON_DEMAND = /^(Transient=yes|TriggeredBy=.*\.timer\b.*|UnitFileState=(static|transient))$/m;

export function readServiceChanges(output: string): ServiceChanges | undefined {
  const [first = '', second = '', shown = ''] = output.split('\0');
  const [old, now] = [readServices(first), readServices(second)];
  if (!old || old.init !== now?.init) return undefined;
  const onDemand = shown
    .split('\n\n')
    .flatMap((unit) => (ON_DEMAND.test(unit) && /^Id=(.*)/m.exec(unit)?.[1]) || []);
  const onlyIn = (one: Set<string>, other: Set<string>) =>
    [...one].filter((name) => !other.has(name) && !SESSION.test(name) && !onDemand.includes(name));
  return {
    init: now.init,
    started: onlyIn(now.running, old.running),
    stopped: onlyIn(old.running, now.running),
  };
}

const serviceLabel = (name: string) => name.replace(/\.service$/, '');

/** Stopping one of these could cut the owner off from the server. */
export const carriesAccess = (name: string) =>
  /^(ssh|sshd|dropbear|network|networking|NetworkManager|net\..*|systemd-.*|dbus.*|dhcpcd|dhclient|ifup|wpa_supplicant|iwd|connman|wicked.*|tailscaled?|openvpn.*|wg-quick.*|strongswan.*|ipsec|zerotier-one|cloudflared|netbird)(@.*)?$/.test(
    serviceLabel(name),
  );

export function keptRunning(started: string[]): string[] {
  const names = started.filter(carriesAccess).map(serviceLabel);
  return names.length > 0 ? [`Left running, so that the server stays reachable: ${firstFew(names)}.`] : [];
}

export const serviceEffects = (action: 'start' | 'stop', names: string[] = []) =>
  names.map((name): Effect => ({ kind: 'service', action, name: serviceLabel(name) }));

export function serviceCommand(init: InitName, action: 'start' | 'stop', name: string): string {
  if (init === 'systemd') return `systemctl ${action} -- ${quote(name)}`;
  return init === 'openrc'
    ? `rc-service ${quote(name)} ${action}`
    : `${quote(`/etc/init.d/${name}`)} ${action}`;
}
