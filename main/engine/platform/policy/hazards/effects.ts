import { SHELLS } from '../shell/wrappers.ts';
import { excerpt, listed, nameSet } from '../wording.ts';
import { serviceCall, type Invocation } from './invocation.ts';
import { modeOf } from './modes.ts';

const byName = <T>(table: Record<string, T>) =>
  new Map(
    Object.entries(table).flatMap(([names, value]) =>
      [...nameSet(names)].map((name) => [name, value] as const),
    ),
  );

/** In each phrase, `%` stands for the operands that follow the subcommand. */
const SERVICE = {
  start: 'starts %',
  stop: 'stops %',
  'restart try-restart reload-or-restart': 'restarts %',
  'reload force-reload': 'reloads %',
  enable: 'makes % start at boot',
  disable: 'keeps % from starting at boot',
  mask: 'blocks % from starting',
  kill: 'kills %',
  'daemon-reload': "reloads systemd's configuration",
};
const COMPOSE = {
  up: 'creates or replaces the containers of a Compose project',
  down: 'stops and removes the containers of a Compose project',
  'start stop restart': 'starts or stops containers of a Compose project',
  'pull build': 'fetches or builds the images of a Compose project',
};
const SUBCOMMANDS = byName({
  'systemctl service rc-service supervisorctl pm2': byName(SERVICE),
  'apt apt-get aptitude dnf yum zypper apk snap pip pip3 npm gem composer': byName({
    'install add reinstall ci require': 'installs %',
    'remove erase del uninstall': 'removes %',
    purge: 'removes %, with the settings and perhaps the data',
    'upgrade dist-upgrade full-upgrade refresh': 'upgrades %',
    update: 'updates packages or their lists',
    autoremove: 'removes packages that nothing needs',
  }),
  'docker podman': byName({
    start: 'starts the container %',
    'stop kill': 'stops the container %',
    restart: 'restarts the container %',
    rm: 'deletes the container %',
    rmi: 'deletes the image %',
    pull: 'downloads the image %',
    'run create': 'starts a new container',
    build: 'builds an image',
  }),
  'docker-compose': byName(COMPOSE),
  kubectl: byName({ delete: 'deletes % from the cluster', 'apply patch scale edit': 'changes the cluster' }),
  git: byName({
    'pull merge rebase checkout switch restore reset stash': 'changes the files of a Git working tree',
    clean: 'deletes untracked files from a Git working tree',
    push: 'pushes commits to another repository',
    'fetch clone': 'downloads from another repository',
    'add commit': 'records changes in a Git repository',
  }),
  certbot: byName({ 'renew certonly run': 'requests certificates' }),
});
const PROGRAMS = byName({
  'kill pkill killall': 'signals or ends the process %',
  'useradd adduser': 'adds the account %',
  'userdel deluser': 'deletes the account %',
  'usermod chage chsh': 'changes the account %',
  'passwd chpasswd': 'changes a password',
  reboot: 'restarts the server',
  'shutdown poweroff halt': 'shuts the server down',
  mount: 'mounts %',
  umount: 'unmounts %',
  crontab: 'changes scheduled jobs',
  'ufw iptables ip6tables nft firewall-cmd': 'changes the firewall',
  'ip ifconfig route netplan nmcli': 'changes the network settings',
  sysctl: 'changes kernel settings',
  'curl wget dig nslookup host ping traceroute mtr nc': 'makes a network request',
  'mysql mariadb psql sqlite3 mongosh redis-cli': 'sends commands to a database',
});
const INTERPRETER = /^(python[\d.]*|node(js)?|perl|ruby|php[\d.]*|lua|source|\.)$/;
const SYSTEM_FOLDER = /^\/(usr\/(local\/)?)?s?bin\/[^/]+$/;

export const isInterpreter = (program: string): boolean => SHELLS.has(program) || INTERPRETER.test(program);

const unseen = (script: string) => `runs ${excerpt(script)}, a script whose content Gatehouse cannot see`;

/** What a program does apart from changing the files that it names, or undefined when that is not known. */
export function describe(call: Invocation): string | undefined {
  const mode = modeOf(call);
  if (mode) return mode;
  const { program, operands } = serviceCall(call);
  const fill = (phrase: string, names: string[]) =>
    phrase.replace('%', () =>
      listed(names, /^(installs|upgrades|removes)/.test(phrase) ? 'packages' : undefined),
    );
  const action = SUBCOMMANDS.get(program)?.get(operands[0] ?? '');
  if (action) return fill(action, operands.slice(1));
  const phrase = PROGRAMS.get(program);
  if (phrase) return fill(phrase, operands);
  if (program === 'nginx' && call.has('s'))
    return operands[0] === 'reload' ? 'reloads nginx' : 'signals nginx';
  if (isInterpreter(program)) {
    if (call.args.some((arg) => /^-[a-z]*[cer]$/.test(arg)) && !SHELLS.has(program)) {
      return `runs ${program} code that Gatehouse does not analyse`;
    }
    if (program.startsWith('python') && call.args[0] === '-m' && operands[0])
      return `runs the Python module ${excerpt(operands[0])}`;
    return operands[0] ? unseen(operands[0]) : `runs ${program} code from its input`;
  }
  return call.path.includes('/') && !SYSTEM_FOLDER.test(call.path) ? unseen(call.path) : undefined;
}
