/** The throw-away surroundings of the demo: an SSH server and a screen. All of it lives in one folder. */
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { firstLine, until } from '../test/support/child.ts';
import { freePort, LOOPBACK } from '../test/support/loopback.ts';

export type Defer = (step: () => unknown) => void;

const SSHD = '/usr/sbin/sshd';

/** Ends the child with the demo, also when the demo exits without its orderly clean-up. */
function endWithDemo(child: ChildProcess, defer: Defer): void {
  process.once('exit', () => child.kill());
  defer(async () => {
    if (child.kill()) await once(child, 'exit');
  });
}

export function makeFolder(parent: string, name: string): string {
  const folder = join(parent, name);
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}

function makeKey(path: string): string {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'demo', '-f', path]);
  return path;
}

/** As root, sshd wants its empty jail, and without PAM it turns away an account whose password is locked. */
function prepareForRoot(): string[] {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) return [];
  mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  const standing = execFileSync('passwd', ['--status', 'root'], { encoding: 'utf8' });
  return standing.startsWith('root L') ? ['UsePAM yes'] : [];
}

/** OpenSSH on loopback. It admits only the current user, with a key that is made here. */
export async function startSshServer(folder: string, defer: Defer) {
  if (!existsSync(SSHD)) throw new Error(`The demo needs OpenSSH's server, and there is none at ${SSHD}.`);
  const home = makeFolder(folder, 'server');
  const keyFile = makeKey(join(folder, 'login-key'));
  const user = userInfo().username;
  const port = await freePort();
  const config = join(folder, 'sshd_config');
  const lines = [
    `ListenAddress ${LOOPBACK}:${port}`,
    `HostKey "${makeKey(join(folder, 'host-key'))}"`,
    `AuthorizedKeysFile "${keyFile}.pub"`,
    `AllowUsers ${user}`,
    'AuthenticationMethods publickey',
    'PidFile none',
    'StrictModes no',
    'PermitUserRC no',
    'DisableForwarding yes',
    // Gatehouse keeps its backups below HOME, which must not be the real one.
    `SetEnv "HOME=${home}"`,
    'Subsystem sftp internal-sftp',
    ...prepareForRoot(),
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);

  const sshd = spawn(SSHD, ['-D', '-e', '-f', config], { stdio: ['ignore', 'ignore', 'pipe'] });
  endWithDemo(sshd, defer);
  let log = '';
  sshd.stderr.on('data', (chunk) => (log += String(chunk)));
  await until('sshd to listen', () => {
    if (sshd.exitCode !== null) throw new Error(`sshd did not start: ${log}`);
    return log.includes('Server listening');
  });
  return { address: LOOPBACK, port, user, keyFile, home };
}

async function findScreen(defer: Defer): Promise<Record<string, string>> {
  const { DISPLAY, WAYLAND_DISPLAY, XAUTHORITY, XDG_RUNTIME_DIR } = process.env;
  if (process.platform !== 'linux') return {};
  if (DISPLAY) return { DISPLAY, XAUTHORITY: XAUTHORITY ?? join(homedir(), '.Xauthority') };
  if (WAYLAND_DISPLAY && XDG_RUNTIME_DIR)
    return { WAYLAND_DISPLAY, XDG_RUNTIME_DIR, XDG_SESSION_TYPE: 'wayland' };
  const xvfb = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1400x900x24', '-nolisten', 'tcp']);
  endWithDemo(xvfb, defer);
  return { DISPLAY: `:${await firstLine(xvfb, 'Xvfb')}` };
}

/** The app's whole environment. It leads to neither the real home nor the session's keyring. */
export async function appEnvironment(folder: string, defer: Defer): Promise<Record<string, string>> {
  return {
    PATH: process.env.PATH ?? '/usr/bin:/bin',
    TMPDIR: tmpdir(),
    HOME: makeFolder(folder, 'home'),
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    ...(await findScreen(defer)),
  };
}
