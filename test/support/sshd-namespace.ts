import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { firstLine } from './child.ts';

export interface RunResult {
  stdout: string;
  stderr: string;
  /** Null when a signal ended the script. */
  code: number | null;
}

export interface Namespace {
  inside(path: string): string;
  run(script: string): Promise<RunResult>;
  processes(): { pid: number; name: string; commandLine: string }[];
  stop(): Promise<void>;
}

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Opens the private machine of a test server, laid out from `folder` by sshd-init.sh. */
export async function openNamespace(
  folder: string,
  hide: string[],
  busybox: boolean,
  openSsh10 = '',
  userland = '',
): Promise<Namespace> {
  const kinds = ['--mount', '--pid', '--uts', '--ipc'];
  const script = join(import.meta.dirname, 'sshd-init.sh');
  // Without --norc, bash may take its stdin, a socket, for a remote login and read the real .bashrc.
  const command = ['bash', '--norc', script];
  const holder = spawn('unshare', [...kinds, '--fork', '--kill-child', '--mount-proc', ...command], {
    cwd: '/',
    env: {
      PATH: SYSTEM_PATH,
      FOLDER: folder,
      HIDE: hide.join(' '),
      BUSYBOX: busybox ? 'yes' : '',
      OPENSSH: openSsh10,
      USERLAND: userland,
    },
  });
  await firstLine(holder, "The test server's namespace");
  const ended = once(holder, 'exit');
  const init = readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, 'utf8').trim();

  function running() {
    // Once it has ended, the id may belong to a process of the real machine.
    if (holder.exitCode !== null || holder.signalCode !== null)
      throw new Error('The test server has stopped.');
    return init;
  }
  const inside = (path: string) => join(`/proc/${running()}/root`, path);

  return {
    inside,
    async run(source) {
      const child = spawn('nsenter', ['--target', running(), ...kinds, '/bin/sh', '-c', source], {
        env: { PATH: userland ? `/run/gnu:${SYSTEM_PATH}` : SYSTEM_PATH, HOME: '/root' },
        stdio: ['ignore', 'pipe', 'pipe'],
      });
      const [stdout, stderr] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, 'close'),
      ]);
      return { stdout, stderr, code: child.exitCode };
    },
    processes() {
      const ids = readdirSync(inside('/proc')).filter((entry) => /^\d+$/.test(entry));
      return ids.flatMap((id) => {
        try {
          const name = readFileSync(inside(`/proc/${id}/comm`), 'utf8').trim();
          const words = readFileSync(inside(`/proc/${id}/cmdline`), 'utf8');
          return [{ pid: Number(id), name, commandLine: words.replaceAll('\0', ' ').trim() || `[${name}]` }];
        } catch {
          return []; // It ended between the listing and the read.
        }
      });
    },
    async stop() {
      holder.stdin.destroy();
      await ended;
    },
  };
}
