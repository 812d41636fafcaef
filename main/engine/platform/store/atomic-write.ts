import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { writeFile } from 'atomically';

/** Outlasts a virus scanner that holds the file open on Windows. The library retries every EACCES this long. */
const RETRY_MS = 1000;

/** Replaces a file that only the owner may read. After a crash or on a full disk it is whole, old or new. */
export async function writePrivateFile(file: string, data: string | Buffer): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  // As a stream: given a buffer, atomically takes the short write of a nearly full disk for a whole one.
  await writeFile(file, Readable.from(data), { mode: 0o600, timeout: RETRY_MS });
}
