import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { ASIDE, Failure, IS_ROOT, run, say } from '../run.mjs';

const runtime = ['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1', 'libxss1'];
const app = [...runtime, 'libsecret-1-0', 'fonts-dejavu-core'];
const desktop = ['xvfb', 'xauth', 'dbus-x11', 'gnome-keyring', 'libsecret-tools'];
const demo = [...app, ...desktop, 'openssh-server', 'openssh-client', 'openssl', 'sudo', 'procps'];
const databases = ['mariadb-server', 'postgresql'];
const tests = [
  ...demo,
  'dropbear-bin',
  'busybox',
  'opendoas',
  'fish',
  'zsh',
  'nginx-light',
  'php-fpm',
  'php-mysql',
  'curl',
  'tmux',
  'screen',
  'vim-tiny',
  'less',
  'python3',
  'iproute2',
  'putty-tools',
  'libpam-google-authenticator',
  'acl',
  'attr',
  'libarchive-tools',
  'rust-coreutils',
  'cron',
  'rsync',
  'zip',
  'unzip',
  'bzip2',
  'xz-utils',
  'zstd',
  'wget',
  'sqlite3',
  ...databases,
];
const dist = [...app, 'dpkg-dev'];
const installed = [
  ...demo,
  ...dist,
  'git',
  'at-spi2-core',
  'python3-pyatspi',
  'xdotool',
  'desktop-file-utils',
];
const compiler = ['libsecret-1-dev', 'pkg-config', 'g++', 'make', 'python3'];

/** Debian's names, by purpose. */
export const PACKAGES = {
  runtime,
  app,
  demo,
  tests,
  userlands: [...tests, 'patchelf'],
  bench: [...demo, 'rsync', ...databases],
  start: [...app, 'xvfb'],
  windows: [...demo, 'wine64'],
  dist,
  installed,
  compiler,
};

/** The packages that bring a service, which nothing here uses: tests start their own. */
const SERVICES = new Map([
  ['openssh-server', 'ssh'],
  ['nginx-light', 'nginx'],
  ['cron', 'cron'],
  ['mariadb-server', 'mariadb'],
  ['postgresql', 'postgresql'],
]);
/** PHP's service has the distribution's version in its name. */
const phpServices = () =>
  existsSync('/etc/init.d') ? readdirSync('/etc/init.d').filter((name) => /^php.*-fpm$/.test(name)) : [];
const START_POLICY = '/usr/sbin/policy-rc.d';

/** The names that installed packages have or provide, or nothing where there is no dpkg. */
function installedNames() {
  const format = '${db:Status-Status},${Package},${Provides}\n';
  const { status, stdout } = spawnSync('dpkg-query', ['--show', '--showformat', format], {
    encoding: 'utf8',
  });
  if (status !== 0) return undefined;
  const present = stdout.split('\n').filter((line) => line.startsWith('installed,'));
  return new Set(present.flatMap((line) => line.split(',').map((name) => name.trim().split(' ')[0])));
}

/**
 * Debian 13 and Ubuntu 24.04 gave some libraries the suffix "t64".
 * @param {string} name
 */
function currentName(name) {
  const renamed = runtime.includes(name) && spawnSync('apt-cache', ['show', `${name}t64`]).status === 0;
  return renamed ? `${name}t64` : name;
}

/** @param {string[]} names */
async function install(names) {
  const options = { stdio: ASIDE, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  const apt = ['-qq', '-o', 'DPkg::Lock::Timeout=120', '-o', 'Dpkg::Use-Pty=0'];
  // One dead source fails the update, while the others may well have everything.
  await run('apt-get', [...apt, 'update'], options).catch(() => say('Some package lists were not updated.'));

  // A policy that is there already is the administrator's own, and stays in force.
  const ownPolicy = !existsSync(START_POLICY);
  if (ownPolicy) writeFileSync(START_POLICY, '#!/bin/sh\nexit 101\n', { mode: 0o755 });
  try {
    await run(
      'apt-get',
      [...apt, 'install', '-y', '--no-install-recommends', ...names.map(currentName)],
      options,
    );
  } finally {
    if (ownPolicy) rmSync(START_POLICY, { force: true });
  }
}

/**
 * Where there is no dpkg, nothing counts as missing.
 * @param {string[]} names
 */
function missingOf(names) {
  const present = process.platform === 'linux' ? installedNames() : undefined;
  const packages = present ? names.filter((name) => !present.has(name)) : [];
  const services = packages.flatMap((name) => SERVICES.get(name) ?? []);
  return { packages, newServices: services.filter((service) => !existsSync(`/etc/init.d/${service}`)) };
}

/**
 * The command with which a user installs those that are missing, if any are.
 * @param {string[]} names
 */
export function commandToInstall(names) {
  const { packages, newServices } = missingOf(names);
  if (packages.length === 0) return undefined;
  return [
    `sudo apt-get install --no-install-recommends ${packages.map(currentName).join(' ')}`,
    ...(newServices.length > 0 ? [`sudo systemctl disable --now ${newServices.join(' ')}`] : []),
  ].join(' && ');
}

/**
 * Installs what is missing when root on Debian. Anyone else gets the command to run.
 * @param {string[]} names
 */
export async function installSystemPackages(names) {
  const { packages, newServices } = missingOf(names);
  if (packages.length === 0) return;
  if (!IS_ROOT) {
    throw new Failure(
      `Some system packages are missing. Run this, then try again:\n\n  ${commandToInstall(names) ?? ''}\n`,
    );
  }
  say(`Installing system packages: ${packages.join(' ')}`);
  const before = phpServices();
  await install(packages);
  newServices.push(...phpServices().filter((name) => !before.includes(name)));
  // Otherwise they would start with the next boot.
  for (const service of newServices)
    await run('/usr/sbin/update-rc.d', [service, 'disable'], { stdio: ASIDE });
}
