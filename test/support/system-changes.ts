/** A Debian test server with a repository of its own, whose packages the test builds. Nothing comes from the network. */
import { expect } from 'vitest';
import type { TestServer } from './sshd.ts';

export async function onServer(server: TestServer, script: string): Promise<string> {
  const { code, stdout, stderr } = await server.run(`set -e; umask 022\n${script}`);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** A line for each path of /etc and the crontabs, with its mode, owner and target, and one for each file's hash. */
export async function settingsOf(server: TestServer): Promise<string[]> {
  const find = 'find /etc /var/spool/cron ! -name .pwd.lock';
  const script = `${find} -exec stat -c '%A %u:%g %N' {} +; ${find} -type f -exec sha256sum {} +`;
  return (await onServer(server, script)).split('\n').sort();
}

export interface TestPackage {
  name: string;
  version?: string;
  depends?: string;
  /** By path in the package. Those in `etc/` become conffiles, and those that begin with `#!` programs. */
  files?: Record<string, string>;
}

const write = (path: string, text: string) =>
  `mkdir -p "$(dirname ${path})"; cat >${path} <<'END'\n${text}\nEND\n${text.startsWith('#!') ? `chmod 755 ${path}` : ''}`;

function build({ name, version = '1.0', depends, files = {} }: TestPackage): string {
  const fields = [
    `Package: ${name}`,
    `Version: ${version}`,
    'Architecture: all',
    'Maintainer: Test <test@example.org>',
  ];
  const control = [...fields, ...(depends ? [`Depends: ${depends}`] : []), 'Description: For a test'].join(
    '\n',
  );
  const conffiles = Object.keys(files).filter((path) => path.startsWith('etc/'));
  const all = {
    ...files,
    'DEBIAN/control': control,
    ...(conffiles.length > 0 && { 'DEBIAN/conffiles': conffiles.map((path) => `/${path}`).join('\n') }),
  };
  const file = `${name}_${version}.deb`;
  return `${Object.entries(all)
    .map(([path, text]) => write(`tree/${path}`, text))
    .join('\n')}
dpkg-deb -Znone --build tree ${file}
{ cat tree/DEBIAN/control; printf 'Filename: ./${file}\\nSize: %s\\nSHA256: %.64s\\n\\n' $(stat -c %s ${file}) "$(sha256sum ${file})"; } >>Packages
rm -r tree`;
}

/** dpkg forgets the machine's packages but for itself, which makes apt many times faster. */
export const offerPackages = (server: TestServer, packages: TestPackage[]) =>
  onServer(
    server,
    `mkdir -p /srv/packages; cd /srv/packages
${packages.map(build).join('\n')}
dpkg-query -W -f 'Package: dpkg\\nEssential: yes\\nStatus: install ok installed\\nArchitecture: \${Architecture}\\nVersion: \${Version}\\nMaintainer: Test\\nDescription: dpkg\\n' dpkg >status
mv status /var/lib/dpkg/status
rm -rf /usr/sbin/policy-rc.d /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/* /var/lib/dpkg/triggers/* /var/lib/dpkg/statoverride
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe
echo 'deb [trusted=yes] file:/srv/packages ./' >/etc/apt/sources.list
apt-get -qq update`,
  );

/** A service with an account, a conffile and an init script, which depends on `shop-common`. */
export const SHOP_DAEMON: TestPackage = {
  name: 'shopd',
  depends: 'shop-common',
  files: {
    'etc/shopd/shopd.conf': 'port = 7000',
    'etc/init.d/shopd': `#!/bin/sh
case $1 in
  start) start-stop-daemon --start --oknodo --background --make-pidfile --pidfile /run/shopd.pid --chuid shopd --exec /usr/bin/sleep -- 7000 ;;
  stop) start-stop-daemon --stop --oknodo --retry 5 --remove-pidfile --pidfile /run/shopd.pid ;;
esac`,
    'usr/lib/systemd/system/shopd.service':
      '[Service]\nExecStart=/usr/bin/sleep 7000\n[Install]\nWantedBy=multi-user.target',
    'DEBIAN/postinst': `#!/bin/sh -e
getent passwd shopd >/dev/null || useradd --system --create-home --home-dir /var/lib/shopd shopd
dpkg-statoverride --list /var/lib/shopd || dpkg-statoverride --update --add shopd shopd 750 /var/lib/shopd
echo installed >>/etc/shop-registry
deb-systemd-helper unmask shopd.service
! deb-systemd-helper --quiet was-enabled shopd.service || deb-systemd-helper enable shopd.service
/etc/init.d/shopd start`,
    'DEBIAN/postrm': `#!/bin/sh -e
if [ "$1" = remove ]; then
  echo removed >>/etc/shop-registry
  deb-systemd-helper mask 'shopd.service' >/dev/null || true
elif [ "$1" = purge ]; then
  rm -rf /var/lib/shopd
  deb-systemd-helper purge 'shopd.service' >/dev/null || true
fi`,
  },
};
