import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../../contract/refusal.ts';
import { unreachable } from '../routes.ts';
import { clientOverControlSocket } from '../ssh2/over-control-socket.ts';
import { Ssh2Transport } from '../ssh2/ssh2-transport.ts';
import type { Transport } from '../transport.ts';
import { asOptions, pathValue } from './options.ts';
import { startSsh, type SshLogin } from './process.ts';
import { SeparateLogins } from './separate-logins.ts';

/** One ssh logs in, and all channels share its connection. */
async function connectShared(login: SshLogin): Promise<Transport> {
  const { forwardedAgent } = login.options;
  const ssh = await startSsh(login, {
    args: (folder) => [
      '-N',
      ...asOptions([
        'ControlMaster=yes',
        `ControlPath=${pathValue(join(folder, 'control'))}`,
        forwardedAgent && `ForwardAgent=${pathValue(forwardedAgent)}`,
      ]),
    ],
  });
  ssh.stderr.resume();
  try {
    const client = await clientOverControlSocket(
      join(ssh.folder, 'control'),
      ssh.serverVersion,
      forwardedAgent,
    );
    if (ssh.stream.destroyed) throw new Error('it closed the connection');
    return new Ssh2Transport(client, ssh.stream, ssh.hostKey, ssh.neededOwner);
  } catch (error) {
    ssh.stream.destroy();
    throw unreachable(login.server, 'shell', `the login worked, but could not be used (${messageOf(error)})`);
  } finally {
    // While the socket has a name, any program of this account could use the login, the assistant included.
    rmSync(ssh.folder, { recursive: true, force: true });
  }
}

/** Windows' ssh cannot share a connection. */
export const connectWithOpenSsh = (login: SshLogin): Promise<Transport> =>
  process.platform === 'win32' || login.env.GATEHOUSE_SSH_SHARING === 'off'
    ? SeparateLogins.connect(login)
    : connectShared(login);
