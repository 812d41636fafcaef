import { hazard, type Hazard } from '../../../../contract/hazards.ts';
import { serviceCall, type Invocation } from './invocation.ts';
import { WIPES_DATABASE } from './modes.ts';

export const DANGERS = {
  power: 'Restarts or shuts down the server.',
  firewall: 'Changes the firewall, which can shut everyone out.',
  network: 'Changes the network, which can cut the connection.',
  storage: 'Destroys or reshapes a storage volume.',
  database: 'Deletes a database or the whole of a table.',
  volumes: 'Deletes container volumes and the data in them.',
  erase: 'Erases a disk or partition.',
  partitions: 'Changes the partitions of a disk.',
  boot: 'Changes how the server starts.',
  login_service: 'Stops a service that logging in depends on.',
  accounts: 'Changes who can log in or act as root.',
  login_process: 'Ends a process that logging in depends on.',
  all_processes: 'Ends the first process, or all of them.',
  login_package: 'Removes a package that logging in depends on.',
  crontab: 'Deletes all scheduled jobs of an account.',
  cluster: 'Deletes a namespace, node or volume of the cluster.',
};

/** Applies to a call that is not a recognised inspection. */
export interface Tripwire {
  programs: RegExp;
  /** Searched in the operands, joined by spaces, with a service's action first. */
  operands?: RegExp;
  /** Searched in all the arguments and the here-document. */
  line?: RegExp;
  unless?: RegExp;
  danger: keyof typeof DANGERS;
  locksOut?: true;
  examples: string[];
}

const ACCESS_UNITS = String.raw`(sshd?|dropbear|network(ing)?|NetworkManager|systemd-(networkd|logind)|tailscaled|wg-quick@\S+)`;
const FIREWALL_UNITS = '(ufw|firewalld|nftables|iptables|netfilter-persistent)';
const unit = (names: string) => String.raw` ${names}(\.service|\.socket)?( |$)`;
const SERVICE_TOOLS = /^(systemctl|service|rc-service)$/;

export const TRIPWIRES: Tripwire[] = [
  { programs: /^(reboot|shutdown|poweroff|halt|kexec)$/, danger: 'power', examples: ['shutdown -r now'] },
  { programs: /^(tel)?init$/, operands: /^[016sS]$/, danger: 'power', examples: ['init 0'] },
  {
    programs: /^systemctl$/,
    operands:
      /^((soft-)?reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency|isolate)\b|^start (reboot|poweroff)\.target/,
    danger: 'power',
    examples: ['systemctl reboot'],
  },
  {
    programs: /^(mkfs(\..+)?|mke2fs|mkswap|mkdosfs|wipefs|blkdiscard)$/,
    danger: 'erase',
    examples: ['mkfs.xfs /dev/sdb'],
  },
  {
    programs: /^([sc]?fdisk|s?gdisk|parted)$/,
    unless: /^\S+ print( free)?$/,
    danger: 'partitions',
    examples: ['parted /dev/sda rm 1'],
  },
  {
    programs: /^((lv|vg|pv)remove|lv(reduce|resize)|pvcreate)$/,
    danger: 'storage',
    examples: ['lvremove vg/a'],
  },
  {
    programs: /^(zfs|zpool|cryptsetup|btrfs)$/,
    operands: /\b(destroy|rollback|luksFormat|luksErase|erase|delete)\b/,
    danger: 'storage',
    examples: ['zfs destroy a'],
  },
  {
    programs: /^mdadm$/,
    line: /--(create|stop|zero-superblock|fail|remove)|(^| )-[CS]\b/,
    danger: 'storage',
    examples: ['mdadm -S /dev/md0'],
  },
  {
    programs: /^(grub2?-install|efibootmgr)$/,
    danger: 'boot',
    examples: ['grub-install /dev/sda'],
  },
  {
    programs: /^ufw$/,
    unless: /^(status|show|--dry-run)/,
    danger: 'firewall',
    locksOut: true,
    examples: ['ufw enable'],
  },
  {
    programs: /^ip6?tables(-legacy|-nft)?$/,
    line: /(^| )(-[a-z]*[AIDRFXP]|--(append|insert|delete|replace|flush|policy))/,
    danger: 'firewall',
    locksOut: true,
    examples: ['iptables -P INPUT DROP'],
  },
  {
    programs: /^(ip6?tables(-legacy|-nft)?-restore|nft|firewall-cmd)$/,
    unless: /^list [\w -]+$/,
    danger: 'firewall',
    locksOut: true,
    examples: ['nft flush ruleset'],
  },
  {
    programs: SERVICE_TOOLS,
    operands: new RegExp(`^(start|stop|restart|enable|disable|mask)\\b.*${unit(FIREWALL_UNITS)}`),
    danger: 'firewall',
    locksOut: true,
    examples: ['systemctl start nftables'],
  },
  {
    programs: SERVICE_TOOLS,
    operands: new RegExp(`^(stop|disable|mask|kill)\\b.*${unit(ACCESS_UNITS)}`),
    danger: 'login_service',
    locksOut: true,
    examples: ['service ssh stop', '/etc/init.d/networking stop'],
  },
  {
    programs: /^ip$/,
    operands: /^(l\w* (s|se|set)|(l|a|r)\w* (del\w*|flush|replace|change)|r\w* add default)\b/,
    danger: 'network',
    locksOut: true,
    examples: ['ip link set eth0 down'],
  },
  {
    programs: /^(ifconfig|route|nmcli|netplan|wg-quick|tailscale)$/,
    operands: /\b(down|del|delete|off|disconnect|apply)\b/,
    danger: 'network',
    locksOut: true,
    examples: ['netplan apply'],
  },
  { programs: /^ifdown$/, danger: 'network', locksOut: true, examples: ['ifdown eth0'] },
  {
    programs: /^(passwd|chpasswd|userdel|deluser|visudo|vipw)$/,
    danger: 'accounts',
    locksOut: true,
    examples: ['passwd -l root'],
  },
  {
    programs: /^(usermod|chsh|chage|gpasswd|adduser|useradd)$/,
    line: /(^| )(-[LpE]|--lock)\b|\b(root|sudo|wheel)\b/,
    danger: 'accounts',
    locksOut: true,
    examples: ['usermod -aG sudo a'],
  },
  {
    programs: /^(pkill|killall)$/,
    operands: /\b(sshd?|dropbear|systemd|init)\b/,
    danger: 'login_process',
    locksOut: true,
    examples: ['pkill sshd'],
  },
  {
    programs: /^kill$/,
    line: /(^| )1$|. -1$/,
    danger: 'all_processes',
    locksOut: true,
    examples: ['kill -9 -1'],
  },
  {
    programs: /^(apt|apt-get|dnf|yum|apk)$/,
    operands:
      /^(remove|purge|erase|del)\b.* (openssh\S*|ssh|sudo|(open)?doas|systemd|libc6|bash|coreutils)( |$)/,
    danger: 'login_package',
    locksOut: true,
    examples: ['apt purge openssh-server'],
  },
  {
    programs: /^crontab$/,
    line: /(^| )-i?r/,
    danger: 'crontab',
    examples: ['crontab -r'],
  },
  {
    programs: /^(mysql|mariadb|psql|sqlite3|mongo(sh)?|clickhouse-client|wp)$/,
    line: /\b(drop\s+(database|schema|table)|truncate\s|dropDatabase|delete\s+from\s+[\w."`]+\s*(;|$))/i,
    danger: 'database',
    examples: ["psql -c 'DROP TABLE a'", 'mysql <<E\ndrop database a;\nE'],
  },
  { ...WIPES_DATABASE, danger: 'database' },
  { programs: /^(dropdb|pg_dropcluster)$/, danger: 'database', examples: ['dropdb a'] },
  {
    programs: /^(redis-cli|valkey-cli|mysqladmin)$/,
    operands: /\b(flushall|flushdb|drop)\b/i,
    danger: 'database',
    examples: ['redis-cli FLUSHALL'],
  },
  {
    programs: /^(docker|podman)$/,
    line: /\bvolume (rm|remove|prune)\b|\bprune\b.*--volumes/,
    danger: 'volumes',
    examples: ['docker volume prune'],
  },
  {
    programs: /^docker-compose$/,
    line: /\bdown\b.* (-v|--volumes)\b/,
    danger: 'volumes',
    examples: ['docker compose down -v'],
  },
  {
    programs: /^kubectl$/,
    operands: /^delete (ns|namespaces?|pvc?|nodes?)\b/,
    danger: 'cluster',
    examples: ['kubectl delete ns a'],
  },
];

const ACCESS_PROGRAMS =
  /^(sshd|ip|ip6?tables.*|ifconfig|ifup|route|nmcli|netplan|networkctl|dhclient|wg-quick|usermod|chsh|chage|pam-auth-update|ssh-copy-id)$/;
const ACCESS_UNIT = new RegExp(unit(`(${ACCESS_UNITS}|${FIREWALL_UNITS}|fail2ban)`));

export function trippedBy(call: Invocation, input = ''): { hazards: Hazard[]; locksOut: boolean } {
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
    hazards: tripped.map(({ danger }) => hazard('dangerous_command', danger, DANGERS[danger])),
    locksOut: touchesAccess || tripped.some((wire) => wire.locksOut),
  };
}
