/** Channels that each have an ssh process to themselves. */
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { Channel } from '../transport.ts';
import type { SshProcess } from './process.ts';

const HANDED_BACK = 97;
const HAND_BACK_MS = 3000;
const READY = `ready-${randomUUID()}`;

/**
 * Starts one `sh` after another, so that a login serves more than one command. Each writes through two `cat`s,
 * which last as long as anything holds that output: what a command leaves running can never write into the next
 * one's. It has nothing that fish or csh would read differently inside single quotes.
 */
export const SHELL_LOOP =
  `exec sh -c 'while :; do s=$( { { { sh 2>&1 >&3 3>&- 4>&- 5>&-; echo $? >&4; } | cat >&2; } 3>&1 | cat >&5; } 4>&1 ); ` +
  `[ "$s" = ${HANDED_BACK} ] || exit "\${s:-1}"; echo ${READY}; done 5>&1'`;

/** ssh exits with 255 for its own errors too, and does not name a signal. Undefined if the server reported no end. */
export function exitOf(log: string): [number | null, string?] | undefined {
  const code = /^debug1: Exit status (\d+)/m.exec(log)?.[1];
  if (log.includes('rtype exit-status') && code !== undefined) return [Number(code)];
  return log.includes('rtype exit-signal') ? [null, 'unknown'] : undefined;
}

async function nextShell(ssh: SshProcess): Promise<void> {
  const signal = AbortSignal.timeout(HAND_BACK_MS);
  ssh.stderr.resume();
  ssh.stdin.write(`exit ${HANDED_BACK}\n`);
  for (let heard = ''; !heard.includes(`${READY}\n`);) {
    const chunk = ssh.stdout.read() as Buffer | null;
    if (chunk) heard = heard.slice(-100) + chunk.toString();
    else await once(ssh.stdout, 'readable', { signal });
  }
}

/** With `reuse`, the process runs `SHELL_LOOP`, and is handed back once its next shell waits. */
export function channelOver(ssh: SshProcess, reuse?: () => void): Channel {
  const events = new EventEmitter();
  const [stdout, stderr] = [ssh.stdout.pipe(new PassThrough()), ssh.stderr.pipe(new PassThrough())];
  let state: 'open' | 'idle' | 'closed' = 'open';
  const finish = (exit?: ReturnType<typeof exitOf>) => {
    if (state === 'closed') return;
    state = 'closed';
    if (exit) events.emit('exit', ...exit);
    events.emit('close', ...(exit ?? []));
  };
  stdout.on('end', () => void ssh.ended.then((log) => setImmediate(finish, exitOf(log))));
  return {
    stdin: ssh.stdin,
    stdout,
    stderr,
    events,
    markIdle() {
      if (state === 'open') state = 'idle';
    },
    close() {
      if (state === 'closed') return;
      ssh.stdout.unpipe();
      ssh.stderr.unpipe();
      const discard = () => {
        ssh.stream.destroy();
        ssh.stdout.resume();
        ssh.stderr.resume();
      };
      if (state === 'idle' && reuse) nextShell(ssh).then(reuse, discard);
      else discard();
      state = 'closed';
      queueMicrotask(() => events.emit('close'));
    },
  };
}
