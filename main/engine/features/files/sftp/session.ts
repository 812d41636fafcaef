/** What all work over SFTP shares. */
import { createHash } from 'node:crypto';
import { ConnectionLost, type Remote } from '../../../platform/hosts/host.ts';
import { SftpError, type SftpSession } from '../../../platform/hosts/ssh/sftp-session.ts';
import { fileError } from '../server/errors.ts';

const AT_ONCE = 16;

/** Throws the first failure, once nothing is under way any more. */
export async function forEach<Thing>(things: Iterable<Thing>, work: (thing: Thing) => Promise<unknown>) {
  const queue = [...things].values();
  const failures: unknown[] = [];
  const worker = async () => {
    for (const thing of queue) {
      if (failures.length > 0) return;
      await work(thing).catch((error: unknown) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  if (failures.length > 0) throw failures[0];
}

/** For work that is safe to do twice: a connection that turns out to be dead is replaced once. */
export async function reading<Result>(
  remote: Remote,
  what: string,
  work: (sftp: SftpSession) => Promise<Result>,
): Promise<Result> {
  const attempt = async () => work(await remote.host.sftp(remote.access));
  try {
    return await attempt().catch((error: unknown) => {
      if (!(error instanceof ConnectionLost)) throw error;
      return attempt();
    });
  } catch (error) {
    throw error instanceof SftpError ? fileError(remote, what, error.message) : error;
  }
}

/** Gives the server's no as a value. A lost connection is still thrown. */
export function refusal(error: unknown): SftpError {
  if (error instanceof SftpError) return error;
  throw error;
}

export async function hashOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}
