import { execFileSync } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { busyBoxWithSu } from '../../scripts/setup/busybox-su.mjs';
import { makeKey } from './sshd-keys.ts';
import { SYSTEM_PATH } from './sshd-namespace.ts';

const SHELLS = {
  bash: { path: '/bin/bash', startUp: '.bashrc' },
  zsh: { path: '/usr/bin/zsh', startUp: '.zshenv' },
  fish: { path: '/usr/bin/fish', startUp: '.config/fish/config.fish' },
  busybox: { path: '/bin/sh', startUp: '.profile' },
};

const SUDO_RULES = {
  password: 'deploy ALL=(ALL:ALL) ALL',
  nopasswd: 'deploy ALL=(ALL:ALL) NOPASSWD: ALL',
  requiretty: 'Defaults requiretty\ndeploy ALL=(ALL:ALL) ALL',
  none: '',
};

// `nodelay` spares the tests two seconds for each wrong password.
const PAM = 'auth required pam_unix.so nodelay\naccount required pam_unix.so\nsession required pam_unix.so\n';
const GREET = 'cat /etc/greeting; cat /etc/greeting >&2\n';

export interface AccountOptions {
  /** The login shell of the user and of root. With `busybox` the server has only BusyBox and sudo. */
  shell?: keyof typeof SHELLS;
  /** Printed to stdout and stderr by the shell's start-up file, also when a command or SFTP is asked for. */
  greeting?: string;
  /** The user's rule. With `none`, sudo is installed but does not know the user. */
  sudo?: keyof typeof SUDO_RULES;
  /** The user's rule in doas.conf, such as `permit deploy`. Without it the server has no doas. */
  doas?: string;
  /** Whose su it has. Debian's BusyBox has none of its own. */
  su?: 'util-linux' | 'busybox';
}

export interface Accounts {
  user: string;
  uid: number;
  gid: number;
  password: string;
  rootPassword: string;
  /** An unencrypted private key that is authorised for `user`. */
  keyFile: string;
  /** The same path inside and outside the server. What a test creates there belongs to root. */
  home: string;
}

function writeTree(root: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** The machine's service accounts, which sshd and nginx need, without root and without people. */
function serviceLines(file: string): string[] {
  return readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => {
      const id = Number(line.split(':')[2]);
      return (id > 0 && id < 1000) || id === 65534;
    });
}

function shadowLine(name: string, password: string): string {
  const hash = execFileSync('openssl', ['passwd', '-6', '-stdin'], { input: password, encoding: 'utf8' });
  return `${name}:${hash.trim()}:19000:0:99999:7:::`;
}

const lines = (...all: string[]) => all.join('\n') + '\n';

/** Writes the user's home, and under `folder/files` what sshd-init.sh copies over /etc and /root. */
export function writeAccounts(folder: string, options: AccountOptions): Accounts {
  const { shell = 'bash', sudo = 'password', greeting } = options;
  const user = 'deploy';
  // Servers share /tmp, so each gets an id of its own.
  const uid = randomInt(20_000, 60_000);
  const password = randomBytes(12).toString('hex');
  const rootPassword = randomBytes(12).toString('hex');
  const home = join(folder, 'home');
  const keyFile = join(folder, 'id_ed25519');

  // BusyBox reads no start-up file before a command, so there the login shell itself greets.
  const wrapped = shell === 'busybox' && greeting !== undefined;
  const loginShell = wrapped ? '/etc/greeting-sh' : SHELLS[shell].path;
  const startUp = {
    [SHELLS[shell].startUp]: greeting === undefined || wrapped ? '' : GREET,
    // Without these, zsh opens its first-run menu and fish indexes every manual page.
    ...(shell === 'zsh' && { '.zshrc': '' }),
    ...(shell === 'fish' && { '.local/share/fish/generated_completions/.keep': '' }),
  };

  writeTree(join(folder, 'files/etc'), {
    passwd: lines(
      `root:x:0:0:root:/root:${loginShell}`,
      ...serviceLines('/etc/passwd'),
      `${user}:x:${uid}:${uid}::${home}:${loginShell}`,
    ),
    group: lines('root:x:0:', ...serviceLines('/etc/group'), `${user}:x:${uid}:`),
    shadow: lines(
      shadowLine('root', rootPassword),
      ...serviceLines('/etc/passwd').map((line) => line.replace(/:.*/, ':*:19000:0:99999:7:::')),
      shadowLine(user, password),
    ),
    sudoers: lines(
      `Defaults env_reset, use_pty, !fqdn, !syslog, logfile=/var/log/sudo.log, secure_path="${SYSTEM_PATH}"`,
      'root ALL=(ALL:ALL) ALL',
      SUDO_RULES[sudo],
      '@includedir /etc/sudoers.d',
    ),
    shells: lines(loginShell),
    hosts: lines('127.0.0.1 localhost testserver', '::1 localhost'),
    hostname: lines('testserver'),
    'bash.bashrc': lines(String.raw`[ -z "$PS1" ] || PS1='\u@\h:\w\$ '`),
    'pam.d/sshd': PAM,
    'pam.d/sudo': PAM,
    'pam.d/sudo-i': PAM,
    'pam.d/doas': PAM,
    'pam.d/su': `auth sufficient pam_rootok.so\n${PAM}`,
    ...(options.doas !== undefined && { 'doas.conf': lines(options.doas) }),
    ...(greeting !== undefined && { greeting: greeting.endsWith('\n') ? greeting : lines(greeting) }),
    ...(wrapped && { 'greeting-sh': `#!/bin/sh\n${GREET}exec /bin/sh "$@"\n` }),
  });
  writeTree(join(folder, 'files/root'), startUp);
  if (options.su === 'busybox') copyFileSync(busyBoxWithSu(), join(folder, 'files/su'));
  writeTree(home, { ...startUp, '.ssh/authorized_keys': lines(makeKey(keyFile, 'ed25519')) });
  execFileSync('chown', ['-R', `${uid}:${uid}`, home]);

  return { user, uid, gid: uid, password, rootPassword, keyFile, home };
}
