/** The log for finding faults. It takes names, numbers and codes, and never a message, which may quote a secret. */
import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';

const FILE_BYTES = 1_000_000;
const OLDER_FILES = 2;

export type Log = (
  event: string,
  fields?: Record<string, string | number | boolean | null | undefined>,
) => void;

export const logFolder = (dataFolder: string) => join(dataFolder, 'logs');

/** Main and the engine each open it. No file is held open, so either can rotate it. */
export function openLog(dataFolder: string): Log {
  const folder = logFolder(dataFolder);
  const pathOf = (age: number) => join(folder, age === 0 ? 'gatehouse.log' : `gatehouse.${age}.log`);
  const current = pathOf(0);

  function rotate(): void {
    for (let age = OLDER_FILES; age > 0; age -= 1) {
      if (existsSync(pathOf(age - 1))) renameSync(pathOf(age - 1), pathOf(age));
    }
  }

  return (event, fields = {}) => {
    const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
    const pairs = given.map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
    try {
      const size = statSync(current, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(folder, { recursive: true, mode: 0o700 });
      else if (size >= FILE_BYTES) rotate();
      appendFileSync(current, `${new Date().toISOString()} ${event}${pairs.join('')}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not stop the owner from turning a switch off.
    }
  };
}

/** The kind of an error and where it arose. */
export function originOf(error: unknown): { error: string; at?: string } {
  if (!(error instanceof Error)) return { error: typeof error };
  // A message of several lines may have some that look like frames, so they are counted off.
  const lines = (error.stack ?? '').split('\n').slice(error.message.split('\n').length);
  const frames = lines.flatMap((line) => /^ +at .*?([\w.-]+:\d+:\d+)\)?$/.exec(line)?.[1] ?? []);
  return { error: error.name, at: frames.join(' ') };
}

export function logCrashes(log: Log, part: string): void {
  process.on('uncaughtExceptionMonitor', (error) => {
    log('uncaught error', { part, ...originOf(error) });
  });
}
