/** The three ways to a server's SSH port, each as a stream. */
import { spawn } from 'node:child_process';
import { Duplex, PassThrough } from 'node:stream';
import type { LoginStep } from '../../../../contract/fleet.ts';
import { codeOf, messageOf, Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { onAbort } from '../../async/signals.ts';
import { BatchingSocket } from './batching-socket.ts';
import type { Connection } from './connection.ts';

export interface TransportStream {
  stream: Duplex;
  /** Why it may have closed early. */
  complaint(): string;
}

export function unreachable(server: Server, step: LoginStep, cause: string): Refusal {
  return new Refusal(
    'ssh_failed',
    `No SSH to ${server.address} port ${server.port}: ${cause}. The owner can look into it with "Test connection" in Gatehouse.`,
    { step },
  );
}

export const NO_ANSWER = 'no answer came; the server may be off or behind a firewall';

const CAUSES: Record<string, [LoginStep, string]> = {
  ENOTFOUND: ['name', 'that name is not known; check its spelling'],
  EAI_AGAIN: ['name', 'the name could not be looked up; check that this computer is online'],
  ECONNREFUSED: ['port', 'nothing listens on that port; check the port and that the SSH service runs'],
  ETIMEDOUT: ['port', NO_ANSWER],
  EHOSTUNREACH: ['port', 'there is no route to it from this computer'],
  ENETUNREACH: ['port', 'there is no route to it from this computer'],
};

function connectFailure(server: Server, error: unknown): Refusal {
  return unreachable(server, ...(CAUSES[String(codeOf(error))] ?? ['port', messageOf(error)]));
}

export function directly(server: Server, signal: AbortSignal): Promise<TransportStream> {
  return new Promise((resolve, reject) => {
    const stream = new BatchingSocket().setNoDelay().connect({ host: server.address, port: server.port });
    const stopListening = onAbort(signal, () => stream.destroy());
    stream.on('error', (error) => reject(connectFailure(server, error)));
    stream.once('connect', () => {
      stopListening();
      resolve({ stream, complaint: () => '' });
    });
  });
}

/** A stream whose `destroy` is heard at once, which a channel on a frozen link does not promise. */
function over(readable: NodeJS.ReadableStream, writable: NodeJS.WritableStream, close: () => void): Duplex {
  const [incoming, outgoing] = [new PassThrough(), new PassThrough()];
  const stream = Duplex.from({ readable: incoming, writable: outgoing });
  readable.on('error', () => stream.destroy()).pipe(incoming);
  outgoing.pipe(writable).on('error', () => stream.destroy());
  return stream
    .on('error', () => undefined)
    .on('end', () => stream.destroy())
    .on('close', close);
}

export function throughJump(server: Server, jump: Server, connection: Connection): Promise<TransportStream> {
  const answered = connection.expectAnswer();
  return new Promise<TransportStream>((resolve, reject) => {
    connection.client.forwardOut('127.0.0.1', 0, server.address, server.port, (error, channel) => {
      if (!error) {
        const stream = over(channel, channel, () => connection.alive && channel.close());
        resolve({ stream, complaint: () => '' });
        return;
      }
      const said = error.message.replace(/^\(SSH\) Channel open failure: /, '');
      const cause = 'reason' in error && error.reason === 1 ? 'it does not allow forwarding' : said;
      reject(
        unreachable(
          server,
          /not known|resol/i.test(said) ? 'name' : 'port',
          `the jump host ${jump.name} cannot reach it (${cause})`,
        ),
      );
    });
  }).finally(answered);
}

/** An app that is started from the desktop lacks the places where tsh, aws and cloudflared are installed. */
const USUAL_PLACES = ['/usr/local/bin', '/opt/homebrew/bin', '/snap/bin'];

export function throughCommand(server: Server, home: string): TransportStream {
  const values: Record<string, string> = {
    h: server.address,
    p: String(server.port),
    r: server.user,
    n: server.name,
  };
  const command = server.proxyCommand.replace(/%(.)/g, (token, letter: string) => {
    if (letter === '%') return letter;
    const value = values[letter];
    // It is pasted into the owner's shell text, and an assistant may have proposed it.
    if (value !== undefined && /^[\p{L}\p{N}_][\p{L}\p{N}._:@+-]*$|^::[0-9a-f:.]*$/iu.test(value))
      return value;
    const fault =
      value === undefined ? 'is none of %h, %p, %r and %n' : 'would hold characters that a shell acts on';
    throw unreachable(server, 'port', `${token} in its proxy command ${fault}`);
  });
  const windows = process.platform === 'win32';
  const PATH = windows
    ? process.env.PATH
    : [process.env.PATH, `${home}/.local/bin`, ...USUAL_PLACES].join(':');
  const env = { ...process.env, PATH, HOME: home, ELECTRON_RUN_AS_NODE: undefined };
  const child = spawn(windows ? command : `exec ${command}`, {
    shell: true,
    cwd: home,
    env,
    windowsHide: true,
  });
  let said = '';
  // At once, because a child that could not be started may have no streams.
  child.on('error', (error) => (said = error.message));
  if (child.pid === undefined) throw unreachable(server, 'port', 'its proxy command could not be started');
  child.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-400)));
  // It ends with the process rather than with its output, so that its last words are known by then.
  const output = child.stdout.pipe(new PassThrough(), { end: false });
  child.stdin.on('error', () => undefined);
  const input = new PassThrough();
  input.pipe(child.stdin);
  child.on('close', () => output.end());
  return {
    stream: over(output, input, () => {
      // A program that it started in turn may hold the other ends.
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      child.kill();
    }),
    complaint: () => `the proxy command ended${said.trim() ? `, saying: ${said.trim()}` : ''}`,
  };
}
