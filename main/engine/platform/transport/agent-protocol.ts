/** The SSH agent's protocol, for agents that live in this process and for one question to a real one. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fields, WireReader } from './ssh2/keys/wire.ts';

export const AGENT = { failure: 5, list: 11, listed: 12, sign: 13, signed: 14, extension: 27 };
const MAX_MESSAGE_BYTES = 256 * 1024;
const LIST_MS = 2000;

export interface ServedAgent {
  socket: string;
  /** Also ends the connections that are open. */
  close: () => void;
}

async function* messagesOf(socket: Socket): AsyncGenerator<Buffer, undefined> {
  let rest = Buffer.alloc(0);
  for await (const chunk of socket) {
    rest = Buffer.concat([rest, chunk as Buffer]);
    for (
      let end;
      rest.length >= 4 && (end = 4 + rest.readUInt32BE()) <= rest.length;
      rest = rest.subarray(end)
    )
      yield rest.subarray(4, end);
    if (rest.length > MAX_MESSAGE_BYTES) break;
  }
  return undefined;
}

/** Undefined stands for the agent's "failure". */
type Reply = (request: Buffer) => Promise<Buffer | undefined> | Buffer | undefined;

/** Listens where only this account can connect. `open` is called for each client. */
export async function serveAgent(open: (client: Socket) => Reply): Promise<ServedAgent> {
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-'));
  const socket =
    process.platform === 'win32' ? `\\\\.\\pipe\\gatehouse-${randomUUID()}` : join(folder, 'agent');
  const clients = new Set<Socket>();
  async function serve(client: Socket) {
    const reply = open(client);
    for await (const request of messagesOf(client))
      client.write(fields((await reply(request)) ?? Buffer.of(AGENT.failure)));
  }
  const server = createServer((client) => {
    clients.add(client.on('error', () => undefined).on('close', () => clients.delete(client)));
    serve(client).catch(() => client.destroy());
  });
  await once(server.listen(socket), 'listening');
  return {
    socket,
    close() {
      server.close();
      for (const client of clients) client.destroy();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Lets its clients list the agent's keys and have them sign, but not add, remove or lock any. */
export const lendAgent = (path: string) =>
  serveAgent((client) => {
    const agent = connect(path).on('error', () => client.destroy());
    client.on('close', () => agent.destroy());
    const replies = messagesOf(agent);
    return async (request) => {
      // A key that is restricted to certain hosts needs to hear which ones the request has passed.
      const binds =
        request[0] === AGENT.extension && request.indexOf(fields('session-bind@openssh.com')) === 1;
      if (request[0] !== AGENT.list && request[0] !== AGENT.sign && !binds) return undefined;
      agent.write(fields(request));
      return (await replies.next()).value;
    };
  });

/** The agent's public keys, those that ssh2 leaves out included. None if it does not answer. */
export async function agentKeys(path: string): Promise<Buffer[]> {
  const agent = connect({ path, signal: AbortSignal.timeout(LIST_MS) }).on('error', () => undefined);
  try {
    agent.write(fields(Buffer.of(AGENT.list)));
    const reply = new WireReader((await messagesOf(agent).next()).value?.subarray(1) ?? Buffer.alloc(0));
    return Array.from({ length: Math.min(reply.uint32(), 1000) }, () => {
      const blob = reply.field();
      reply.field();
      return blob;
    });
  } catch {
    return [];
  } finally {
    agent.destroy();
  }
}
