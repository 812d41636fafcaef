import { readSync, writeSync } from 'node:fs';

/**
 * On Windows the bridge's executable is also the askpass program of the system's ssh. It does what the script in
 * main/engine/platform/transport/openssh/askpass.ts does elsewhere, and gives its exit code.
 */
export function askpass(mark: string, prompt: string, kind = 'ask'): number {
  writeSync(2, `${mark} ${kind} ${prompt}${mark}`);
  if (kind === 'none') return 0;
  const answer: Buffer[] = [];
  // A byte at a time, since what follows the line belongs to ssh.
  for (let byte; answer.at(-1)?.[0] !== 10; answer.push(byte)) {
    byte = Buffer.alloc(1);
    if (readSync(0, byte) === 0) return 1;
  }
  writeSync(1, Buffer.concat(answer));
  return 0;
}
