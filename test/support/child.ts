import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';

/** The line with which a program says that it is ready, or an error with what it printed instead. */
export function firstLine(child: ChildProcessWithoutNullStreams, what: string): Promise<string> {
  let complaints = '';
  child.stderr.on('data', (chunk) => (complaints += String(chunk)));
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).once('line', resolve);
    child.once('error', reject);
    child.once('close', () => reject(new Error(`${what} did not start: ${complaints.trim()}`)));
  });
}

/** Waits for a condition without Vitest, so that the fixtures also work outside a test. */
export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 30_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Waited 30 s in vain for ${what}.`);
    await pause(10);
  }
}
