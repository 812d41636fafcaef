import type { ClientChannel } from 'ssh2';
import { ConnectionLost, type Exit, type PlainCommand } from '../host.ts';
import { onAbort } from '../waiting.ts';
import type { Connection } from './connection.ts';

export const startPlain = (connection: Connection, { text }: PlainCommand) =>
  new Promise<ClientChannel>((resolve, reject) => {
    connection.client.exec(text, (error, channel) => (error ? reject(error) : resolve(channel)));
  });

/** Some devices close the channel without an exit code. The code is then null, never 0. */
export function finishPlain(
  [connection, channel]: [Connection, ClientChannel],
  command: PlainCommand,
): Promise<Exit> {
  let exit: Exit = { code: null, signal: null, note: '' };
  return new Promise<Exit>((resolve, reject) => {
    const stopListening = onAbort(command.signal, (reason) => {
      if (connection.alive) channel.close();
      reject(reason);
    });
    channel.on('data', command.stdout).stderr.on('data', command.stderr);
    channel.on(
      'exit',
      (code: number | null, signal?: string) => (exit = { code, signal: signal ?? null, note: '' }),
    );
    channel.on('error', reject).on('close', () => {
      stopListening();
      if (connection.alive || exit.code !== null) setImmediate(() => resolve(exit));
      else reject(new ConnectionLost('The connection to the server was lost.'));
    });
    channel.end(command.stdin);
  });
}
