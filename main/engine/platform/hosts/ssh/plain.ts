import type { ClientChannel } from 'ssh2';
import { ConnectionLost, type Exit, type PlainCommand } from '../host.ts';
import { onAbort } from '../../async/signals.ts';
import type { Connection } from './connection.ts';

/** Until the server has opened a channel, the command has not been sent. */
const NOT_SENT = /Channel open failure|No response from server/;

/** A device may run the command and hang up before it confirms it, as for a reboot. */
export const startPlain = (connection: Connection, { text }: PlainCommand) =>
  new Promise<ClientChannel>((resolve, reject) => {
    connection.client.exec(text, (error, channel) => {
      if (!error) resolve(channel);
      else if (NOT_SENT.test(error.message)) reject(error);
      else reject(new ConnectionLost('The server did not confirm that it took the command.'));
    });
  });

/** Some devices close the channel without an exit code. The code is then null, never 0. */
export function finishPlain(
  [connection, channel]: [Connection, ClientChannel],
  command: PlainCommand,
): Promise<Exit> {
  return new Promise<Exit>((resolve, reject) => {
    const stopListening = onAbort(command.signal, (reason) => {
      if (connection.alive) channel.close();
      reject(reason);
    });
    channel.on('data', command.stdout).stderr.on('data', command.stderr);
    // The `exit` event of a quick command may have passed already; `close` repeats it.
    channel.on('error', reject).on('close', (code?: number | null, signal?: string) => {
      const exit: Exit = { code: code ?? null, signal: signal ?? null, note: '' };
      stopListening();
      if (connection.alive || exit.code !== null) setImmediate(() => resolve(exit));
      else reject(new ConnectionLost('The connection to the server was lost.'));
    });
    channel.end(command.stdin);
  });
}
