import { EventEmitter, once } from 'node:events';
import type { Client, SFTPWrapper } from 'ssh2';
import { SFTP } from 'ssh2/lib/protocol/SFTP.js';
import SftpClient from 'ssh2-sftp-client';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { unlessAborted } from '../../async/signals.ts';
import { ConnectionLost, NoSftp, type Channel, type SftpChannel, type Transport } from '../transport.ts';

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

/** The same client over the streams of an SFTP subsystem that another program has opened. */
export async function sftpOver(channel: Channel, transport: Transport): Promise<SftpChannel> {
  const protocol = {
    channelData: (_id: number, data: Buffer) => channel.stdin.write(data),
    channelClose: () => channel.close(),
  };
  const outgoing = { id: 0, state: 'open', window: Infinity, packetSize: Infinity };
  const sftp = new SFTP({ _protocol: protocol }, { type: 'sftp', incoming: {}, outgoing });
  const closed = new AbortController();
  channel.stderr.resume();
  channel.stdout.on('data', (chunk: Buffer) => sftp.push(chunk));
  channel.events.on('close', () => {
    outgoing.state = 'closed';
    sftp.push(null);
    sftp.emit('close');
    closed.abort();
  });
  const opened = sftpChannel(new EventEmitter(), sftp, transport);
  sftp._init();
  await once(sftp, 'ready', {
    signal: AbortSignal.any([closed.signal, AbortSignal.timeout(START_MS)]),
  }).catch(() => {
    channel.close();
    throw new NoSftp();
  });
  useLinkOrderOfServer(sftp);
  return opened;
}

function hasPosixRename(sftp: SFTPWrapper): boolean {
  const extensions: unknown = Reflect.get(sftp, '_extensions');
  return typeof extensions === 'object' && extensions !== null && 'posix-rename@openssh.com' in extensions;
}

/** OpenSSH takes the two paths of a new link in reverse. ssh2 knows it by its greeting, which the system's ssh keeps. */
function useLinkOrderOfServer(sftp: SFTPWrapper): void {
  if (hasPosixRename(sftp)) Object.assign(sftp, { _isOpenSSH: true });
}

function sftpChannel(ssh: EventEmitter, sftp: SFTPWrapper, transport: Transport): SftpChannel {
  const client = clientOver(ssh, sftp);
  const close = () => sftp.end();
  useLinkOrderOfServer(sftp);
  return {
    events: sftp,
    client,
    requests: sftp,
    get hasPosixRename() {
      return hasPosixRename(sftp);
    },
    close,
    download: (...args) => download(client, transport, ...args).finally(close),
  };
}

/** ssh2-sftp-client would log in by itself. Given these two fields, it works over a connection that is open. */
function clientOver(ssh: EventEmitter, sftp: SFTPWrapper): SftpClient {
  const quiet = () => undefined;
  const client = new SftpClient('gatehouse', { error: quiet, end: quiet, close: quiet });
  sftp.on('error', () => sftp.end());
  ssh.setMaxListeners(0);
  return Object.assign(client, { client: ssh, sftp });
}

async function download(
  client: SftpClient,
  transport: Transport,
  ...[files, progress, signal]: Parameters<SftpChannel['download']>
): Promise<void> {
  const queue = files.values();
  const options = { step: (_total: number, bytes: number) => progress(bytes) };
  const work = async () => {
    for (const { local, remote } of queue) {
      signal.throwIfAborted();
      await client.fastGet(remote, local, options);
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
    throw new Refusal('file_failed', `Nothing was changed. The transfer failed: ${messageOf(error)}`);
  }
}
