import type { Client, SFTPWrapper } from 'ssh2';
import SftpClient from 'ssh2-sftp-client';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { unlessAborted } from '../../async/signals.ts';
import { ConnectionLost, NoSftp, type SftpChannel, type Transport } from '../transport.ts';

const FILES_IN_FLIGHT = 64;
const START_MS = 5000;

export function openSftp(ssh: Client, transport: Transport): Promise<SftpChannel> {
  return new Promise((resolve, reject) => {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      reject(new NoSftp());
    }, START_MS);
    ssh.sftp((error, sftp) => {
      clearTimeout(timer);
      if (!error && late) sftp.end();
      else if (!error) resolve(sftpChannel(ssh, sftp, transport));
      // A refused channel has a reason, and means that the connection is full.
      else if ('reason' in error || !transport.alive) reject(error);
      else reject(new NoSftp());
    });
  });
}

function sftpChannel(ssh: Client, sftp: SFTPWrapper, transport: Transport): SftpChannel {
  const client = clientOver(ssh, sftp);
  const close = () => sftp.end();
  return { events: sftp, client, close, copy: (...args) => copy(client, transport, ...args).finally(close) };
}

/** ssh2-sftp-client would log in by itself. Given these two fields, it works over a connection that is open. */
function clientOver(ssh: Client, sftp: SFTPWrapper): SftpClient {
  const quiet = () => undefined;
  const client = new SftpClient('gatehouse', { error: quiet, end: quiet, close: quiet });
  sftp.on('error', () => sftp.end());
  ssh.setMaxListeners(0);
  return Object.assign(client, { client: ssh, sftp });
}

async function copy(
  client: SftpClient,
  transport: Transport,
  ...[direction, files, progress, signal]: Parameters<SftpChannel['copy']>
): Promise<void> {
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
  const lost = transport.closed.then(() => Promise.reject(new ConnectionLost()));
  try {
    await unlessAborted(
      Promise.race([Promise.all(Array.from({ length: FILES_IN_FLIGHT }, work)), lost]),
      signal,
    );
  } catch (error) {
    signal.throwIfAborted();
    if (
      !transport.alive ||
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
  }
}
