import { expect } from 'vitest';
import type { ServerOptions, TestServer } from './sshd.ts';

/** `deploy` is forced into SFTP. `jailed` is also shut into /srv/jail, and `noshell` has nologin for a shell. */
export const SFTP_ONLY: ServerOptions = {
  config: [
    'Subsystem sftp internal-sftp',
    'Match User deploy',
    'ForceCommand internal-sftp',
    'Match User jailed',
    'ForceCommand internal-sftp',
    'ChrootDirectory /srv/jail',
  ],
};

/** Both have the password and the ids of `deploy`. Returns the path by which a test reaches the jail's /www. */
export async function addSftpAccounts(server: TestServer): Promise<string> {
  const { uid, gid, home } = server;
  const made = await server.run(`set -e
echo 'jailed:x:${uid}:${gid}::/www:/usr/sbin/nologin' >>/etc/passwd
echo 'noshell:x:${uid}:${gid}::${home}:/usr/sbin/nologin' >>/etc/passwd
line=$(grep ^deploy: /etc/shadow)
printf '%s\\n' "jailed\${line#deploy}" "noshell\${line#deploy}" >>/etc/shadow
mkdir -p /srv/jail/www && chmod 755 /srv /srv/jail && chown ${uid}:${gid} /srv/jail/www`);
  expect(made).toMatchObject({ code: 0, stderr: '' });
  return server.inside('/srv/jail/www');
}
