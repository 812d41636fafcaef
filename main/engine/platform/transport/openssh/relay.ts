/**
 * ssh reaches the server through this process. So it takes Gatehouse's own routes, its host key is judged by
 * Gatehouse's own pins, and it ends with this process however that ends.
 */
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Transform, type Duplex } from 'node:stream';
import type { Handshake } from '../handshake.ts';

/**
 * Gives a loopback port that takes one connection. The server's host key is held back until `admit` has
 * resolved, and without it ssh cannot begin to log in.
 */
export async function relay(
  stream: Duplex,
  handshake: Handshake,
  admit: (hostKey: Buffer) => Promise<void>,
): Promise<number> {
  const gate = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const wasOver = handshake.isOver;
      handshake.push(chunk);
      if (wasOver || !handshake.hostKey) done(null, chunk);
      else
        admit(handshake.hostKey).then(
          () => done(null, chunk),
          () => stream.destroy(),
        );
    },
  });
  const listener = createServer({ noDelay: true }, (socket) => {
    listener.close();
    socket.on('error', () => undefined).on('close', () => stream.destroy());
    gate.pipe(socket).pipe(stream);
  });
  listener.maxConnections = 1;
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const { port } = listener.address() as AddressInfo;
  const end = () => {
    listener.close();
    gate.end();
  };
  if (stream.destroyed) end();
  else stream.on('close', end).pipe(gate);
  return port;
}
