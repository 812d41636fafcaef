import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from './child.ts';
import { type KeyType, makeKey } from './sshd-keys.ts';
import type { Namespace } from './sshd-namespace.ts';

export interface DaemonOptions {
  /** Dropbear has no SFTP and does not read `config`. OpenSSH 10 is conda-forge's build, which has no PAM. */
  daemon?: 'openssh' | 'openssh10' | 'dropbear';
  sftp?: boolean;
  /** Lines of sshd_config that win over the defaults. `Match` blocks work. */
  config?: string | string[];
  hostKeyTypes?: KeyType[];
}

/** Where sshd-init.sh mounts OpenSSH 10, whose own folder may be hidden inside. */
const OPENSSH_10 = '/run/openssh';

export function daemonFiles(folder: string) {
  return {
    configFile: join(folder, 'sshd_config'),
    pidFile: join(folder, 'sshd.pid'),
    logFile: join(folder, 'sshd.log'),
    keyFolder: join(folder, 'host-keys'),
    keyList: join(folder, 'host-keys.conf'),
  };
}

export function writeConfig(folder: string, port: number, options: DaemonOptions) {
  const { configFile, pidFile, keyList } = daemonFiles(folder);
  const extra = [options.config ?? []].flat().join('\n');
  // The first value wins, so the extra lines lead. A Match block would swallow the defaults, so it trails.
  const [leading = '', ...blocks] = extra.split(/^(?=\s*match\s)/im);
  const opensWithBlock = /^\s*match\s/i.test(leading);
  const sftp = options.sftp !== false && !/^\s*subsystem\s+sftp/im.test(extra);
  // From OpenSSH 9.8 a few failed logins would shut out the whole of loopback.
  const isTen = options.daemon === 'openssh10';
  const sftpServer = `${isTen ? `${OPENSSH_10}/libexec` : '/usr/lib/openssh'}/sftp-server`;
  const penalises = isTen || readFileSync('/usr/sbin/sshd').includes('persourcepenalties');
  const lines = [
    opensWithBlock ? '' : leading,
    `ListenAddress 127.0.0.1:${port}`,
    `PidFile ${pidFile}`,
    `Include ${keyList}`,
    'LogLevel VERBOSE',
    ...(isTen
      ? [`SshdSessionPath ${OPENSSH_10}/libexec/sshd-session`, `SshdAuthPath ${OPENSSH_10}/libexec/sshd-auth`]
      : ['UsePAM yes']),
    'PasswordAuthentication yes',
    'KbdInteractiveAuthentication no',
    'PermitRootLogin yes',
    'PrintMotd no',
    'PrintLastLog no',
    'AcceptEnv LANG LC_*',
    // That build's PATH lacks /usr/local/bin, where tests put their stand-ins.
    isTen ? 'SetEnv PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin' : '',
    penalises ? 'PerSourcePenalties no' : '',
    // As on Debian it starts through the login shell, so a greeting gets into the SFTP stream.
    sftp ? `Subsystem sftp ${sftpServer}` : '',
    opensWithBlock ? leading : '',
    ...blocks,
  ];
  writeFileSync(configFile, lines.filter(Boolean).join('\n') + '\n');
}

/** Makes the keys that are missing, and returns the public lines of `types`. */
export function writeHostKeys(folder: string, types: KeyType[]): string[] {
  const { keyFolder, keyList } = daemonFiles(folder);
  mkdirSync(keyFolder, { recursive: true });
  writeFileSync(keyList, types.map((type) => `HostKey ${join(keyFolder, type)}\n`).join(''));
  return types.map((type) => makeKey(join(keyFolder, type), type));
}

function dropbearCommand(folder: string, port: number, types: KeyType[]): string {
  const { keyFolder, pidFile } = daemonFiles(folder);
  const keys = types.map((type) => {
    const key = join(keyFolder, type);
    execFileSync('dropbearconvert', ['openssh', 'dropbear', key, `${key}.dropbear`], { stdio: 'pipe' });
    return `-r ${key}.dropbear`;
  });
  return `/usr/sbin/dropbear -F -E -m -p 127.0.0.1:${port} -P ${pidFile} ${keys.join(' ')}`;
}

const daemonIds = (namespace: Namespace) =>
  namespace
    .processes()
    .filter(({ name }) => /^(sshd|dropbear)/.test(name))
    .map(({ pid }) => pid);

export async function startDaemon(
  namespace: Namespace,
  folder: string,
  settings: { port: number; daemon: DaemonOptions['daemon']; hostKeyTypes: KeyType[] },
) {
  const { configFile, pidFile, logFile } = daemonFiles(folder);
  const sshd = settings.daemon === 'openssh10' ? `${OPENSSH_10}/bin/sshd` : '/usr/sbin/sshd';
  const command =
    settings.daemon === 'dropbear'
      ? dropbearCommand(folder, settings.port, settings.hostKeyTypes)
      : `${sshd} -D -f ${configFile} -E ${logFile}`;
  rmSync(pidFile, { force: true });
  const { stdout } = await namespace.run(`umask 022; ${command} >>${logFile} 2>&1 & echo $!`);
  // Both daemons write this file once they listen.
  await until('the SSH daemon to listen', () => {
    if (existsSync(pidFile)) return true;
    if (existsSync(namespace.inside(`/proc/${stdout.trim()}`))) return false;
    throw new Error(`The SSH daemon did not start: ${readFileSync(logFile, 'utf8')}`);
  });
}

/** Ends the listener and its connections. What they started lives on. */
export async function stopDaemon(namespace: Namespace) {
  await until('the SSH daemon to end', async () => {
    const ids = daemonIds(namespace);
    if (ids.length > 0) await namespace.run(`kill -9 ${ids.join(' ')}`);
    return ids.length === 0;
  });
}
