/** Tells a damaged database from one that is only inaccessible, and sets it aside. */
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { datedName } from './data-files.ts';

const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;
/** A larger file is read through only after it has shown damage, so that its size does not slow the start. */
const ALWAYS_CHECKED_BYTES = 4 * 1024 * 1024;

class DamageError extends Error {}

const sqliteError = z.object({ errcode: z.number() });
export const sqliteCodeOf = (error: unknown) => sqliteError.safeParse(error).data?.errcode ?? 0;

/** A file that is locked, forbidden or on a full disk is not damaged. */
export const isDamage = (error: unknown) =>
  error instanceof DamageError || [SQLITE_CORRUPT, SQLITE_NOTADB].includes(sqliteCodeOf(error) & 0xff);

const markerOf = (file: string) => `${file}.suspect`;

/** Has the whole file checked at the next start. */
export function markForCheck(file: string): void {
  writeFileSync(markerOf(file), '', { mode: 0o600 });
}

export function clearCheckMarker(file: string): void {
  rmSync(markerOf(file), { force: true });
}

export function checkIntegrity(database: DatabaseSync, file: string): void {
  if (statSync(file).size > ALWAYS_CHECKED_BYTES && !existsSync(markerOf(file))) return;
  if (database.prepare('PRAGMA integrity_check(1)').get()?.integrity_check !== 'ok')
    throw new DamageError('it fails the check of its structure');
}

/** For stored text that the check of the structure does not look into. */
export function requireReadable(read: () => unknown): void {
  try {
    read();
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof z.ZodError)
      throw new DamageError('a record cannot be read');
    throw error;
  }
}

/** The log goes along, since it may hold the newest entries. Gives the new name. */
export function setAside(file: string): string {
  const name = datedName(file, 'damaged');
  for (const side of ['-wal', '-shm', '-journal', '']) {
    if (existsSync(file + side)) renameSync(file + side, join(dirname(file), name + side));
  }
  return name;
}
