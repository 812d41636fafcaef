/** What processes use, as Linux reports it. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TICK_MS = 10;

/** With that of the children which have ended. */
export function processorMs(pids: number[], proc = '/proc'): number {
  let ticks = 0;
  for (const pid of pids) {
    try {
      const fields = readFileSync(join(proc, `${pid}/stat`), 'utf8').replace(/^.*\) /s, '');
      for (const field of fields.split(' ').slice(11, 15)) ticks += Number(field);
    } catch {
      // It has ended, and its parent now counts it.
    }
  }
  return ticks * TICK_MS;
}

export const processesIn = (proc: string) => readdirSync(proc).map(Number).filter(Number.isInteger);

export function forgetPeak(pid: number): void {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

/** The most resident memory since `forgetPeak`, in millions of bytes. */
export function peakMegabytes(pid: number): number {
  const kibibytes = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return Math.round((Number(kibibytes) * 1024) / 1e6);
}
