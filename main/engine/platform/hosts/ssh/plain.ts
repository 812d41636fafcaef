import { onAbort } from '../../async/signals.ts';
import { ExecUnconfirmed, type Channel, type Transport } from '../../transport/transport.ts';
import { ConnectionLost, type Exit, type PlainCommand } from '../host.ts';

/** A device may run the command and hang up before it confirms it, as for a reboot. */
export const startPlain = (connection: Transport, { text }: PlainCommand) =>
  connection.exec(text).catch((error: unknown) => {
    if (!(error instanceof ExecUnconfirmed)) throw error;
    throw new ConnectionLost('The server did not confirm that it took the command.');
  });

/** Some devices close the channel without an exit code. The code is then null, never 0. */
export function finishPlain(
  [connection, channel]: [Transport, Channel],
  command: PlainCommand,
): Promise<Exit> {
  return new Promise<Exit>((resolve, reject) => {
    const stopListening = onAbort(command.signal, (reason) => {
      if (connection.alive) channel.close();
      reject(reason);
    });
    channel.stdout.on('data', command.stdout);
    channel.stderr.on('data', command.stderr);
    // The `exit` event of a quick command may have passed already; `close` repeats it.
    channel.events.on('error', reject).on('close', (code?: number | null, signal?: string) => {
      const exit: Exit = { code: code ?? null, signal: signal ?? null, note: '' };
      stopListening();
      // A channel with a login of its own ends in just the same way when that is lost.
      const isClosedByServer = connection.alive && !connection.loginPerChannel;
      if (isClosedByServer || exit.code !== null || exit.signal) setImmediate(() => resolve(exit));
      else reject(new ConnectionLost('The connection to the server was lost.'));
    });
    channel.stdin.end(command.stdin);
  });
}
