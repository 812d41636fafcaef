/** Stands in for node-pty, whose ConPTY does not start under Wine: the program gets pipes, and typing is echoed. */
import { spawn as start } from 'node:child_process';

export function spawn(program: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
  const child = start(program, args, { cwd: options.cwd, env: options.env });
  child.stdin.on('error', () => undefined);
  return {
    onData(listener: (data: Buffer) => void) {
      for (const stream of [child.stdout, child.stderr]) stream.on('data', listener);
    },
    onExit: (listener: (end: { exitCode: number | null }) => void) =>
      child.on('close', (exitCode) => listener({ exitCode })),
    write(data: string | Buffer) {
      const typed = data.toString().replaceAll('\r', '\r\n');
      child.stdout.emit('data', Buffer.from(typed));
      child.stdin.write(typed);
    },
    resize() {},
    pause: () => child.stdout.pause(),
    resume: () => child.stdout.resume(),
    kill: () => child.kill(),
  };
}
