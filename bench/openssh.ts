/** OpenSSH's clients and rsync, with settings that know no server but the benchmark's. */
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { firstLine } from '../test/support/child.ts';
import { freePort, LOOPBACK } from '../test/support/loopback.ts';
import type { Lifetime } from './lifetime.ts';
import { run, type Link, type Site } from './site.ts';

export type Direction = 'up' | 'down';

export interface OpenSsh {
  ssh: (command: string) => Promise<string>;
  sftp: (direction: Direction, local: string, remote: string) => Promise<unknown>;
  rsync: (direction: Direction, local: string, remote: string, flags?: string[]) => Promise<unknown>;
}

/** `plain` logs in each time, and `shared` uses the open connection of a ControlMaster. */
export async function openOpenSsh(site: Site, lifetime: Lifetime, link: Link) {
  const { address, user, keyFile, hostKeys } = site.server;
  const folder = site.folder(lifetime);
  const [config, knownHosts] = [join(folder, 'config'), join(folder, 'known_hosts')];
  const settings = [
    'Host shared',
    `ControlPath ${join(folder, 'master')}`,
    'Host *',
    `HostName ${address}`,
    `Port ${link.port}`,
    `User ${user}`,
    `IdentityFile ${keyFile}`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    'BatchMode yes',
    'HostKeyAlias bench',
    `UserKnownHostsFile ${knownHosts}`,
    'GlobalKnownHostsFile none',
    'UpdateHostKeys no',
  ];
  writeFileSync(config, settings.join('\n'));
  writeFileSync(knownHosts, hostKeys.map((key) => `bench ${key}\n`).join(''));
  const options = { env: { PATH: process.env.PATH, HOME: folder } };
  const master = spawn('ssh', ['-F', config, '-M', 'shared', 'echo ready; cat'], options);
  lifetime.atEnd(() => master.kill());
  await firstLine(master, "OpenSSH's master connection");

  const to = (host: string): OpenSsh => ({
    ssh: async (command) => (await run('ssh', ['-F', config, '-n', host, command], options)).stdout,
    sftp(direction, local, remote) {
      const running = run('sftp', ['-F', config, '-q', '-b', '-', host], options);
      running.child.stdin?.end(direction === 'up' ? `put ${local} ${remote}\n` : `get ${remote} ${local}\n`);
      return running;
    },
    rsync(direction, local, remote, flags = []) {
      const ends = [`${local}/`, `${host}:${remote}/`];
      const args = [
        '-a',
        ...flags,
        '-e',
        `ssh -F ${config}`,
        ...(direction === 'up' ? ends : ends.toReversed()),
      ];
      return run('rsync', args, options);
    },
  });

  /** Starts `ssh -L` to that host and port, and returns the local port. */
  async function forward(remote: string): Promise<number> {
    const port = await freePort();
    const args = ['-F', config, '-L', `${LOOPBACK}:${port}:${remote}`, 'plain', 'echo ready; cat'];
    const client = spawn('ssh', args, options);
    lifetime.atEnd(() => client.kill());
    await firstLine(client, "OpenSSH's tunnel");
    return port;
  }
  return { plain: to('plain'), shared: to('shared'), forward };
}
