// Packs the app's folder with tar and dpkg-deb. electron-builder would download a program for each.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, readdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT, run } from '../run.mjs';
import { BRIDGE_NAME, BUILDER_OUTPUT, DIST, manifestIn, SOURCES, WORK } from './places.mjs';

const TREE = join(WORK, 'deb');
const APP = join(TREE, 'opt/Gatehouse');

/** @type {(program: string, ...args: string[]) => string} */
const outputOf = (program, ...args) =>
  execFileSync(program, args, { cwd: WORK, encoding: 'utf8', stdio: 'pipe' }).trim();

/** @param {string} path A path of the installed system, whose folder is made in the package's tree. */
function inTree(path) {
  mkdirSync(dirname(join(TREE, path)), { recursive: true });
  return join(TREE, path);
}

function layOut() {
  const folder = process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`;
  renameSync(join(BUILDER_OUTPUT, folder), inTree('/opt/Gatehouse'));
  const icon = join(ROOT, 'main/electron/icon.png');
  const entry = join(SOURCES, 'gatehouse.desktop');
  cpSync(icon, join(APP, 'gatehouse.png'));
  cpSync(entry, join(APP, 'gatehouse.desktop'));
  cpSync(icon, inTree('/usr/share/icons/hicolor/256x256/apps/gatehouse.png'));
  cpSync(join(SOURCES, 'icon.svg'), inTree('/usr/share/icons/hicolor/scalable/apps/gatehouse.svg'));
  cpSync(entry, inTree('/usr/share/applications/gatehouse.desktop'));
  cpSync(join(ROOT, 'LICENSE'), inTree('/usr/share/doc/gatehouse/copyright'));
  symlinkSync('/opt/Gatehouse/resources/licenses', inTree('/usr/share/doc/gatehouse/licenses'));
  for (const name of ['gatehouse', BRIDGE_NAME]) {
    symlinkSync(`/opt/Gatehouse/${name}`, inTree(`/usr/bin/${name}`));
  }
}

/** The packages, with versions, that hold the libraries which these very binaries link to. */
function linkedPackages() {
  const addons = readdirSync(APP, { recursive: true, encoding: 'utf8' }).filter((p) => p.endsWith('.node'));
  const binaries = ['gatehouse', BRIDGE_NAME, ...addons].map((path) => join(APP, path));
  // dpkg-shlibdeps insists on the control file of a source package.
  mkdirSync(join(WORK, 'debian'));
  writeFileSync(join(WORK, 'debian/control'), '');
  const line = outputOf('dpkg-shlibdeps', '-O', '--ignore-missing-info', `-l${APP}`, ...binaries);
  return line.replace('shlibs:Depends=', '');
}

/** @param {boolean} fast */
export async function packLinux(fast) {
  const { version, description } = manifestIn(ROOT);
  layOut();
  const control = inTree('/DEBIAN/control');
  const fields = {
    Package: 'gatehouse',
    // To dpkg, only a tilde makes a version come before its release.
    Version: version.replace('-', '~'),
    Architecture: outputOf('dpkg', '--print-architecture'),
    Maintainer: process.env.GATEHOUSE_MAINTAINER || 'Gatehouse contributors',
    'Installed-Size': parseInt(outputOf('du', '-sk', '--apparent-size', TREE)),
    Depends: linkedPackages(),
    Recommends: 'gnome-keyring | kwalletmanager | keepassxc, libnotify4, xdg-utils',
    Section: 'net',
    Priority: 'optional',
    Description: `SSH gate for AI assistants\n ${description}`,
  };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\n`);
  writeFileSync(control, lines.join(''));
  await run('chmod', ['-R', 'u+w,go=u-w', TREE]);

  const archive = join(DIST, `gatehouse-${version}-linux-${process.arch}.tar.gz`);
  const packing = [
    '--owner=0',
    '--group=0',
    '--numeric-owner',
    '--sort=name',
    '-I',
    `gzip -n${fast ? 1 : 9}`,
  ];
  await run('tar', [...packing, '-cf', archive, '-C', dirname(APP), 'Gatehouse']);

  // Where users may not make namespaces, Chromium builds its sandbox with this helper, which must be root's.
  chmodSync(join(APP, 'chrome-sandbox'), 0o4755);
  const deb = join(DIST, `gatehouse_${version}_${fields.Architecture}.deb`);
  await run('dpkg-deb', [
    '--root-owner-group',
    ...(fast ? ['-Zgzip', '-z1'] : ['-Zxz']),
    '--build',
    TREE,
    deb,
  ]);
}
