import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSsh10Folder } from '../../scripts/setup/openssh.mjs';
import { freePort, LOOPBACK } from './loopback.ts';
import { type AccountOptions, type Accounts, writeAccounts } from './sshd-accounts.ts';
import {
  daemonFiles,
  type DaemonOptions,
  startDaemon,
  stopDaemon,
  writeConfig,
  writeHostKeys,
} from './sshd-daemon.ts';
import type { KeyType } from './sshd-keys.ts';
import { openNamespace, type RunResult } from './sshd-namespace.ts';
import { DEFAULT_USERLAND, programsOf, type Userland } from './userlands.ts';

export interface ServerOptions extends AccountOptions, DaemonOptions {
  /** Programs that the server lacks. */
  hide?: string[];
  /** Whose coreutils or tar it has, unless it has only BusyBox. */
  userland?: Userland;
}

/**
 * A real SSH server on loopback. It has its own processes, accounts, /etc, /usr, /var, /opt, /srv, /run,
 * /root and /home. It shares /tmp and the network with this machine.
 */
export interface TestServer extends Accounts {
  address: string;
  port: number;
  /** The same path inside and outside, as is `pidFile`. The id in that file is only valid inside. */
  configFile: string;
  pidFile: string;
  /** The public lines of the current host keys: the type, a space, the base64. */
  hostKeys: string[];
  log(): string;
  /** Runs `sh` as root inside, without SSH. */
  run(script: string): Promise<RunResult>;
  /** The command line of every process inside. */
  processes(): string[];
  /**
   * The path by which `node:fs` reaches a private file of the server, such as /etc/hosts. An absolute
   * link on the way leads back to the real machine, so write through `run` where there may be one.
   */
  inside(path: string): string;
  /** Mounts a disk of that size for the user. From outside, reach it through `inside`. */
  smallDisk(bytes: number): Promise<string>;
  /** Drops every connection and listens again on the same port. Other processes and files stay. */
  restart(changes?: { newHostKey?: boolean; hostKeyTypes?: KeyType[] }): Promise<void>;
  stop(): Promise<void>;
}

const DEFAULT_DAEMON: DaemonOptions = process.env.GATEHOUSE_OPENSSH_10 ? { daemon: 'openssh10' } : {};

function serverFolder(): string {
  // The server hides most of the machine, so its folder has to be under /tmp.
  const parent = /^\/tmp\/[\w/-]+$/.test(tmpdir()) ? tmpdir() : '/tmp';
  const folder = mkdtempSync(join(parent, 'sshd-'));
  chmodSync(folder, 0o755);
  return folder;
}

async function listenOnFreePort(start: (port: number) => Promise<void>, triesLeft = 3): Promise<number> {
  const port = await freePort();
  try {
    await start(port);
    return port;
  } catch (error) {
    // Another process may take the port between the look and the listen.
    if (triesLeft === 0 || !String(error).includes('Address already in use')) throw error;
    return listenOnFreePort(start, triesLeft - 1);
  }
}

async function serve(folder: string, options: ServerOptions, undo: (() => Promise<void>)[]) {
  const { configFile, pidFile, logFile, keyFolder } = daemonFiles(folder);
  const { daemon } = options;
  const accounts = writeAccounts(folder, options);
  const withoutSftp = daemon === 'dropbear' || options.sftp === false;
  const hide = [...(options.hide ?? []), ...(withoutSftp ? ['sftp-server'] : [])];
  const openSsh10 = daemon === 'openssh10' ? openSsh10Folder() : '';
  const { shell, userland = DEFAULT_USERLAND } = options;
  const programs = shell === 'busybox' || userland === 'gnu' ? '' : programsOf(userland);
  const namespace = await openNamespace(folder, hide, shell === 'busybox', openSsh10, programs);
  undo.unshift(() => namespace.stop());

  let hostKeyTypes = options.hostKeyTypes ?? ['ed25519'];
  const hostKeys = writeHostKeys(folder, hostKeyTypes);
  const port = await listenOnFreePort((candidate) => {
    writeConfig(folder, candidate, options);
    return startDaemon(namespace, folder, { port: candidate, daemon, hostKeyTypes });
  });

  const server: Omit<TestServer, 'stop'> = {
    ...accounts,
    address: LOOPBACK,
    port,
    configFile,
    pidFile,
    hostKeys,
    log: () => readFileSync(logFile, 'utf8'),
    run: (script) => namespace.run(script),
    inside: (path) => namespace.inside(path),
    processes: () => namespace.processes().map(({ commandLine }) => commandLine),
    async smallDisk(bytes) {
      const path = mkdtempSync(join(folder, 'disk-'));
      const settings = `size=${bytes},uid=${accounts.uid},gid=${accounts.gid},mode=755`;
      const { code, stderr } = await namespace.run(`mount -t tmpfs -o ${settings} disk ${path}`);
      if (code !== 0) throw new Error(`The small disk was not mounted: ${stderr}`);
      return path;
    },
    async restart(changes = {}) {
      await stopDaemon(namespace);
      if (changes.newHostKey) rmSync(keyFolder, { recursive: true });
      hostKeyTypes = changes.hostKeyTypes ?? hostKeyTypes;
      server.hostKeys = writeHostKeys(folder, hostKeyTypes);
      await startDaemon(namespace, folder, { port, daemon, hostKeyTypes });
    },
  };
  return server;
}

export async function startServer(options: ServerOptions = {}): Promise<TestServer> {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) {
    throw new Error('A test server needs root on Linux, for its namespaces. Run: sudo -v && npm test');
  }
  const folder = serverFolder();
  const undo = [() => rm(folder, { recursive: true, force: true })];
  async function stop() {
    for (const step of undo) await step();
  }
  try {
    return Object.assign(await serve(folder, { ...DEFAULT_DAEMON, ...options }, undo), { stop });
  } catch (error) {
    await stop();
    throw error;
  }
}
