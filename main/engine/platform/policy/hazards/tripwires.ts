import { serviceCall } from './effects.ts';
import type { Invocation } from './invocation.ts';

/** Applies to a call that is not a recognised inspection. */
export interface Tripwire {
  programs: RegExp;
  /** Searched in the operands, joined by spaces, with a service's action first. */
  operands?: RegExp;
  /** Searched in all the arguments and the here-document. */
  line?: RegExp;
  unless?: RegExp;
  warning: string;
  locksOut?: true;
  examples: string[];
}

const ACCESS_UNITS = String.raw`(sshd?|dropbear|network(ing)?|NetworkManager|systemd-(networkd|logind)|tailscaled|wg-quick@\S+)`;
const FIREWALL_UNITS = '(ufw|firewalld|nftables|iptables|netfilter-persistent)';
const unit = (names: string) => String.raw` ${names}(\.service|\.socket)?( |$)`;
const SERVICE_TOOLS = /^(systemctl|service|rc-service)$/;
const POWER = 'Restarts or shuts down the server.';
const FIREWALL = 'Changes the firewall, which can shut everyone out.';
const NETWORK = 'Changes the network, which can cut the connection.';
const STORAGE = 'Destroys or reshapes a storage volume.';
const DATABASE = 'Deletes a database or the whole of a table.';
const VOLUMES = 'Deletes container volumes and the data in them.';

export const TRIPWIRES: Tripwire[] = [
  { programs: /^(reboot|shutdown|poweroff|halt|kexec)$/, warning: POWER, examples: ['shutdown -r now'] },
  { programs: /^(tel)?init$/, operands: /^[016sS]$/, warning: POWER, examples: ['init 0'] },
  {
    programs: /^systemctl$/,
    operands:
      /^((soft-)?reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency|isolate)\b|^start (reboot|poweroff)\.target/,
    warning: POWER,
    examples: ['systemctl reboot'],
  },
  {
    programs: /^(mkfs(\..+)?|mke2fs|mkswap|mkdosfs|wipefs|blkdiscard)$/,
    warning: 'Erases a disk or partition.',
    examples: ['mkfs.xfs /dev/sdb'],
  },
  {
    programs: /^([sc]?fdisk|s?gdisk|parted)$/,
    unless: /^\S+ print( free)?$/,
    warning: 'Changes the partitions of a disk.',
    examples: ['parted /dev/sda rm 1'],
  },
  {
    programs: /^((lv|vg|pv)remove|lv(reduce|resize)|pvcreate)$/,
    warning: STORAGE,
    examples: ['lvremove vg/a'],
  },
  {
    programs: /^(zfs|zpool|cryptsetup|btrfs)$/,
    operands: /\b(destroy|rollback|luksFormat|luksErase|erase|delete)\b/,
    warning: STORAGE,
    examples: ['zfs destroy a'],
  },
  {
    programs: /^mdadm$/,
    line: /--(create|stop|zero-superblock|fail|remove)|(^| )-[CS]\b/,
    warning: STORAGE,
    examples: ['mdadm -S /dev/md0'],
  },
  {
    programs: /^(grub2?-install|efibootmgr)$/,
    warning: 'Changes how the server starts.',
    examples: ['grub-install /dev/sda'],
  },
  {
    programs: /^ufw$/,
    unless: /^(status|show|--dry-run)/,
    warning: FIREWALL,
    locksOut: true,
    examples: ['ufw enable'],
  },
  {
    programs: /^ip6?tables(-legacy|-nft)?$/,
    line: /(^| )(-[a-z]*[AIDRFXP]|--(append|insert|delete|replace|flush|policy))/,
    warning: FIREWALL,
    locksOut: true,
    examples: ['iptables -P INPUT DROP'],
  },
  {
    programs: /^(ip6?tables(-legacy|-nft)?-restore|nft|firewall-cmd)$/,
    unless: /^list [\w -]+$/,
    warning: FIREWALL,
    locksOut: true,
    examples: ['nft flush ruleset'],
  },
  {
    programs: SERVICE_TOOLS,
    operands: new RegExp(`^(start|stop|restart|enable|disable|mask)\\b.*${unit(FIREWALL_UNITS)}`),
    warning: FIREWALL,
    locksOut: true,
    examples: ['systemctl start nftables'],
  },
  {
    programs: SERVICE_TOOLS,
    operands: new RegExp(`^(stop|disable|mask|kill)\\b.*${unit(ACCESS_UNITS)}`),
    warning: 'Stops a service that logging in depends on.',
    locksOut: true,
    examples: ['service ssh stop', '/etc/init.d/networking stop'],
  },
  {
    programs: /^ip$/,
    operands: /^(l\w* (s|se|set)|(l|a|r)\w* (del\w*|flush|replace|change)|r\w* add default)\b/,
    warning: NETWORK,
    locksOut: true,
    examples: ['ip link set eth0 down'],
  },
  {
    programs: /^(ifconfig|route|nmcli|netplan|wg-quick|tailscale)$/,
    operands: /\b(down|del|delete|off|disconnect|apply)\b/,
    warning: NETWORK,
    locksOut: true,
    examples: ['netplan apply'],
  },
  { programs: /^ifdown$/, warning: NETWORK, locksOut: true, examples: ['ifdown eth0'] },
  {
    programs: /^(passwd|chpasswd|userdel|deluser|visudo|vipw)$/,
    warning: 'Changes who can log in or act as root.',
    locksOut: true,
    examples: ['passwd -l root'],
  },
  {
    programs: /^(usermod|chsh|chage|gpasswd|adduser|useradd)$/,
    line: /(^| )(-[LpE]|--lock)\b|\b(root|sudo|wheel)\b/,
    warning: 'Changes who can log in or act as root.',
    locksOut: true,
    examples: ['usermod -aG sudo a'],
  },
  {
    programs: /^(pkill|killall)$/,
    operands: /\b(sshd?|dropbear|systemd|init)\b/,
    warning: 'Ends a process that logging in depends on.',
    locksOut: true,
    examples: ['pkill sshd'],
  },
  {
    programs: /^kill$/,
    line: /(^| )1$|. -1$/,
    warning: 'Ends the first process, or all of them.',
    locksOut: true,
    examples: ['kill -9 -1'],
  },
  {
    programs: /^(apt|apt-get|dnf|yum|apk)$/,
    operands: /^(remove|purge|erase|del)\b.* (openssh\S*|ssh|sudo|systemd|libc6|bash|coreutils)( |$)/,
    warning: 'Removes a package that logging in depends on.',
    locksOut: true,
    examples: ['apt purge openssh-server'],
  },
  {
    programs: /^crontab$/,
    line: /(^| )-i?r/,
    warning: 'Deletes all scheduled jobs of an account.',
    examples: ['crontab -r'],
  },
  {
    programs: /^(mysql|mariadb|psql|sqlite3|mongo(sh)?|clickhouse-client)$/,
    line: /\b(drop\s+(database|schema|table)|truncate\s|dropDatabase|delete\s+from\s+[\w."`]+\s*(;|$))/i,
    warning: DATABASE,
    examples: ["psql -c 'DROP TABLE a'", 'mysql <<E\ndrop database a;\nE'],
  },
  { programs: /^(dropdb|pg_dropcluster)$/, warning: DATABASE, examples: ['dropdb a'] },
  {
    programs: /^(redis-cli|valkey-cli|mysqladmin)$/,
    operands: /\b(flushall|flushdb|drop)\b/i,
    warning: DATABASE,
    examples: ['redis-cli FLUSHALL'],
  },
  {
    programs: /^(docker|podman)$/,
    line: /\bvolume (rm|remove|prune)\b|\bprune\b.*--volumes/,
    warning: VOLUMES,
    examples: ['docker volume prune'],
  },
  {
    programs: /^docker-compose$/,
    line: /\bdown\b.* (-v|--volumes)\b/,
    warning: VOLUMES,
    examples: ['docker compose down -v'],
  },
  {
    programs: /^kubectl$/,
    operands: /^delete (ns|namespaces?|pvc?|nodes?)\b/,
    warning: 'Deletes a namespace, node or volume of the cluster.',
    examples: ['kubectl delete ns a'],
  },
];

const ACCESS_PROGRAMS =
  /^(sshd|ip|ip6?tables.*|ifconfig|ifup|route|nmcli|netplan|networkctl|dhclient|wg-quick|usermod|chsh|chage|pam-auth-update|ssh-copy-id)$/;
const ACCESS_UNIT = new RegExp(unit(`(${ACCESS_UNITS}|${FIREWALL_UNITS}|fail2ban)`));

export function trippedBy(call: Invocation, input = ''): { warnings: string[]; locksOut: boolean } {
  const { program, operands } = serviceCall(call);
  const joined = operands.join(' ').slice(0, 2000);
  const tripped = TRIPWIRES.filter(
    (wire) =>
      wire.programs.test(program) &&
      !/^--(help|version)$/.test(call.line) &&
      wire.operands?.test(joined) !== false &&
      (!wire.line || wire.line.test(call.line) || wire.line.test(input)) &&
      !wire.unless?.test(call.line),
  );
  const touchesAccess =
    ACCESS_PROGRAMS.test(program) || (SERVICE_TOOLS.test(program) && ACCESS_UNIT.test(joined));
  return {
    warnings: tripped.map((wire) => wire.warning),
    locksOut: touchesAccess || tripped.some((wire) => wire.locksOut),
  };
}
