import { posix } from 'node:path';
import { hazard, type Hazard } from '../../../../contract/hazards.ts';
import { excerpt } from '../wording.ts';

/** Stands for the home folder, whose real path the policy does not know. */
export const HOME = '/home/~';
/** Linux refuses a longer path, so longer text names no file. */
export const MAX_PATH_LENGTH = 4096;

/** An absolute path without `.`, `..` or doubled slashes. Links are not followed. */
export function resolvePath(path: string, cwd = HOME): string {
  const expanded = path.replace(/^~([^/]*)/, (_, user: string) =>
    user === '' ? HOME : user === 'root' ? '/root' : `/home/${user}`,
  );
  return posix.resolve(cwd, expanded).replace(/^(\/proc\/[^/]+\/root)+(\/|$)/, '/');
}

export const showPath = (resolved: string): string => excerpt(resolved.replace(HOME, '~'));

const HARMLESS_DEVICE = /^\/dev\/(null|zero|u?random|std(in|out|err)|tty|fd\/\d+|shm(\/.*)?)$/;

/** Opening these is more than a read: it can arm a watchdog, drain a log or open a network connection. */
const isDevice = (resolved: string): boolean =>
  /^\/(dev\/|inet[46]?\/|proc\/kmsg$|sys\/.*\/trace_pipe(_raw)?$)/.test(resolved) &&
  !HARMLESS_DEVICE.test(resolved);

/** A device, or input that has no end. */
export const isUnsafeToOpen = (resolved: string): boolean =>
  isDevice(resolved) || /^\/(dev\/(zero|u?random|tty)|proc\/(kcore|.*\/pagemap))$/.test(resolved);

export const discardsOutput = (resolved: string): boolean =>
  HARMLESS_DEVICE.test(resolved) && !resolved.startsWith('/dev/shm');

const LOGIN_AND_NETWORK = new RegExp(
  `^/etc/(${[
    'ssh|dropbear|pam\\.d|pam\\.conf|security|sudoers|sudoers\\.d|doas\\.(conf|d)|g?shadow|passwd|group|nologin',
    'login\\.defs|shells|nsswitch\\.conf|hosts\\.(allow|deny)|fail2ban|ufw|iptables|nftables(\\.conf|\\.d)?',
    'firewalld|network|netplan|NetworkManager|wireguard|dhcpcd\\.conf|systemd/network',
    'default/(ssh|ufw|dropbear)|sysconfig/(network[^/]*|ip6?tables|sshd)|systemd/system/sshd?\\.[^/]+',
  ].join('|')})(/|$)|/(\\.ssh$|authorized_keys2?$|sshd_config$)`,
  'i',
);

export const pathMayLockOut = (path: string): boolean => LOGIN_AND_NETWORK.test(resolvePath(path));

const CRITICAL_FILES: [RegExp, string][] = [
  [/^\/etc\/(passwd|group|g?shadow)$/, 'defines the accounts on the server'],
  [/^\/etc\/(sudoers(\.d(\/.*)?)?|doas\.conf|doas\.d(\/.*)?)$/, 'decides who may act as root'],
  [/^\/etc\/(pam\.d(\/|$)|pam\.conf$|nologin$)|^\/etc\/ssh(\/sshd_config.*)?$/, 'decides who may log in'],
  [/\/(\.ssh|authorized_keys2?)$/, 'decides which keys may log in'],
  [
    /^\/etc\/(fstab|crypttab|inittab|default\/grub)$|^\/(boot|efi)(\/|$)/,
    'the server needs in order to start',
  ],
  [/^\/etc\/ld\.so\.preload$/, 'is loaded into every program'],
  [/^\/proc\/sysrq-trigger$/, 'can halt the server at once'],
  [/\/\.gatehouse(\/|$)|^\/var\/tmp\/gatehouse-\d+(\/|$)/, 'holds the copies that Undo needs'],
];

/** Why writing to, moving or deleting a path needs the owner's approval at every level. */
export function pathHazards(path: string): Hazard[] {
  const resolved = resolvePath(path);
  const reasons = CRITICAL_FILES.filter(([pattern]) => pattern.test(resolved)).map(([, reason]) => reason);
  if (/^\/dev\/(tcp|udp)\//.test(resolved)) reasons.push('is a connection to another machine');
  else if (resolved.startsWith('/dev/') && isDevice(resolved))
    reasons.push('is a device, such as a whole disk');
  return reasons.map((reason) =>
    hazard('critical_path', `${resolved} ${reason}`, `Changes ${showPath(resolved)}, which ${reason}.`),
  );
}

const VITAL_FOLDER =
  /^\/([^/]*[*?[][^/]*|bin|boot|dev|etc|home(\/[^/]+)?|lib(32|64)?|opt|proc|root|run|sbin|srv|sys|usr(\/(s?bin|lib|lib64|local|share))?|var(\/(www|log|backups|lib(\/(mysql|postgresql|docker(\/volumes)?|dpkg|mongodb))?))?)?$/;

/** A folder that the server or its data cannot do without, or everything in one. */
export const isVitalFolder = (resolved: string): boolean =>
  VITAL_FOLDER.test(resolved) || VITAL_FOLDER.test(resolved.replace(/\/\.?\*$/, ''));
