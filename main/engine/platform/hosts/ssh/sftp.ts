import type { SFTPWrapper } from 'ssh2';
import SftpClient from 'ssh2-sftp-client';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { ConnectionLost, type FilePair } from '../host.ts';
import { unlessAborted } from '../../async/signals.ts';
import type { Connection } from './connection.ts';

const FILES_IN_FLIGHT = 64;
const START_MS = 5000;

/** The server has no SFTP, or a start-up file's greeting garbles it. */
export class NoSftp extends Refusal {}

export function startSftp(connection: Connection): Promise<SFTPWrapper> {
  return new Promise((resolve, reject) => {
    const none = () => reject(new NoSftp('ssh_failed', 'The server offers no SFTP.'));
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      none();
    }, START_MS);
    connection.client.sftp((error, sftp) => {
      clearTimeout(timer);
      if (!error && late) sftp.end();
      else if (!error) resolve(sftp);
      // A refused channel has a reason, and means that the connection is full.
      else if ('reason' in error || !connection.alive) reject(error);
      else none();
    });
  });
}

/** ssh2-sftp-client would log in by itself. Given these two fields, it works over a connection that is open. */
function clientOver(connection: Connection, sftp: SFTPWrapper): SftpClient {
  const quiet = () => undefined;
  const client = new SftpClient('gatehouse', { error: quiet, end: quiet, close: quiet });
  connection.client.setMaxListeners(0);
  return Object.assign(client, { client: connection.client, sftp });
}

export async function copyBySftp(
  [connection, sftp]: [Connection, SFTPWrapper],
  direction: 'up' | 'down',
  files: FilePair[],
  progress: (bytes: number) => void,
  signal: AbortSignal,
): Promise<void> {
  const client = clientOver(connection, sftp);
  const queue = files.values();
  const options = { step: (_total: number, bytes: number) => progress(bytes) };
  const work = async () => {
    for (const { local, remote } of queue) {
      signal.throwIfAborted();
      await (direction === 'up'
        ? client.fastPut(local, remote, options)
        : client.fastGet(remote, local, options));
    }
  };
  const lost = connection.closed.then(() => Promise.reject(new ConnectionLost()));
  sftp.on('error', () => sftp.end());
  try {
    await unlessAborted(
      Promise.race([Promise.all(Array.from({ length: FILES_IN_FLIGHT }, work)), lost]),
      signal,
    );
  } catch (error) {
    signal.throwIfAborted();
    if (
      !connection.alive ||
      /No response from server|Unexpected (end|close) event|ECONNRESET|EPIPE/.test(messageOf(error))
    ) {
      throw new ConnectionLost('The connection to the server was lost.');
    }
    // SFTP has no code for a full disk.
    const cause = messageOf(error).replace(
      /\bFailure\b.*/s,
      'the server could not write it; is its disk full?',
    );
    throw new Refusal('file_failed', `Nothing was changed. The transfer failed: ${cause}`);
  } finally {
    sftp.end();
  }
}
