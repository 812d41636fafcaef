/**
 * ssh2's channels over a login that the system's ssh has made. In its proxy mode (OpenSSH's PROTOCOL.mux), a
 * control socket carries SSH's own packets without encryption. No process is started for a channel, and exit
 * signals, window sizes and the causes of refused channels arrive as they do on ssh2's own connections.
 */
import { once } from 'node:events';
import ssh2, { type Client } from 'ssh2';
import { BatchingSocket } from '../batching-socket.ts';
import { fields, uint32 } from './keys/wire.ts';

const [HELLO, VERSION, ASK_PROXY, IS_PROXY] = [1, 4, 0x1000000f, 0x8000000f];

/** The parts of ssh2's `Protocol` that are replaced, so that it skips the handshake and the login. */
interface Protocol {
  start(): void;
  parse(chunk: Buffer): void;
  _onPayload(payload: Buffer): void;
  _remoteIdentRaw: Buffer;
  _cipher: { allocPacket(length: number): Buffer; encrypt(packet: Buffer): void; free(): void };
}

export async function clientOverControlSocket(
  path: string,
  serverVersion: string,
  forwardedAgent: string | undefined,
): Promise<Client> {
  const socket = new BatchingSocket().connect(path);
  await once(socket, 'connect');
  const client = new ssh2.Client().on('error', () => socket.destroy());
  client.connect({
    sock: socket,
    username: '-',
    readyTimeout: 0,
    strictVendor: false,
    ...(forwardedAgent && { agent: forwardedAgent, agentForward: true }),
  });
  const protocol = (client as Client & { _protocol: Protocol })._protocol;
  const isProxy = Promise.withResolvers<Client>();
  let handle = (message: Buffer) => {
    if (message.readUInt32BE() === HELLO) return;
    if (message.readUInt32BE() !== IS_PROXY) socket.destroy();
    else {
      handle = (packet) => protocol._onPayload(packet.subarray(1));
      isProxy.resolve(client);
    }
  };
  let rest: Buffer = Buffer.alloc(0);
  protocol._remoteIdentRaw = Buffer.from(serverVersion, 'latin1');
  protocol.start = () => {
    const message = (...numbers: number[]) => fields(Buffer.concat(numbers.map(uint32)));
    socket.write(Buffer.concat([message(HELLO, VERSION), message(ASK_PROXY, 0)]));
  };
  protocol.parse = (chunk) => {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    for (let end; rest.length >= 4 && (end = 4 + rest.readUInt32BE()) <= rest.length;) {
      const message = rest.subarray(4, end);
      rest = rest.subarray(end);
      handle(message);
    }
  };
  protocol._cipher = {
    allocPacket(length) {
      const packet = Buffer.allocUnsafe(5 + length);
      packet.writeUInt32BE(1 + length);
      packet[4] = 0;
      return packet;
    },
    encrypt: (packet) => {
      if (socket.writable) socket.write(packet);
    },
    free: () => undefined,
  };
  socket.on('close', () => isProxy.reject(new Error("The system's ssh did not share its connection.")));
  return isProxy.promise;
}
