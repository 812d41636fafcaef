/** The three routes to a server's SSH port, each as a stream. */
import { spawn } from 'node:child_process';
import { PassThrough } from 'node:stream';
import type { LoginStep } from '../../../contract/servers.ts';
import { codeOf, messageOf, Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { onAbort } from '../async/signals.ts';
import { BatchingSocket } from './batching-socket.ts';
import { joinStreams } from './join-streams.ts';
import { loginShellPath } from './login-shell-path.ts';
import type { Transport, TransportStream } from './transport.ts';

export function unreachable(server: Server, step: LoginStep, cause: string): Refusal {
  return new Refusal(
    'ssh_failed',
    withAdvice(
      `No SSH to ${server.address} port ${server.port}: ${cause}.`,
      'The owner can look into it with "Test connection" in Gatehouse.',
    ),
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

/** From version 15, macOS reports a missing permission with the same error as a missing route. */
const LOCAL_NETWORK =
  '; if it is on your own network, macOS may be blocking Gatehouse, so allow it in System Settings under Privacy & Security, Local Network';

export function connectFailure(server: Server, error: unknown): Refusal {
  const code = String(codeOf(error));
  const [step, cause] = CAUSES[code] ?? ['port', messageOf(error)];
  const mayBeBlocked = code === 'EHOSTUNREACH' && process.platform === 'darwin';
  return unreachable(server, step, mayBeBlocked ? cause + LOCAL_NETWORK : cause);
}

export function connectDirectly(server: Server, signal: AbortSignal): Promise<TransportStream> {
  return new Promise((resolve, reject) => {
    const stream = new BatchingSocket().connectTo(server.address, server.port);
    const stopListening = onAbort(signal, () => stream.destroy());
    stream.on('error', (error) => reject(connectFailure(server, error)));
    stream.once('connect', () => {
      stopListening();
      resolve({ stream });
    });
  });
}

export async function connectViaJump(server: Server, jump: Server, via: Transport): Promise<TransportStream> {
  try {
    return { stream: await via.forward({ host: server.address, port: server.port }) };
  } catch (error) {
    const cause = messageOf(error);
    const step = /not known|resol/i.test(cause) ? 'name' : 'port';
    throw unreachable(server, step, `the jump host ${jump.name} cannot reach it (${cause})`);
  }
}

export async function connectViaCommand(
  server: Server,
  home: string,
  signal: AbortSignal,
): Promise<TransportStream> {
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
    const problem =
      value === undefined ? 'is none of %h, %p, %r and %n' : 'would hold characters that a shell acts on';
    throw unreachable(server, 'port', `${token} in its proxy command ${problem}`);
  });
  const windows = process.platform === 'win32';
  const PATH = await loginShellPath();
  signal.throwIfAborted();
  const env = { ...process.env, PATH, HOME: home, ELECTRON_RUN_AS_NODE: undefined };
  const child = spawn(windows ? command : `exec ${command}`, {
    shell: true,
    cwd: home,
    env,
    windowsHide: true,
  });
  let stderr = '';
  // At once, because a child that could not be started may have no streams.
  child.on('error', (error) => (stderr = error.message));
  if (child.pid === undefined) throw unreachable(server, 'port', 'its proxy command could not be started');
  child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-400)));
  // It ends with the process rather than with its output, so that its error message is known by then.
  const output = child.stdout.pipe(new PassThrough(), { end: false });
  child.stdin.on('error', () => undefined);
  const input = new PassThrough();
  input.pipe(child.stdin);
  child.on('close', () => output.end());
  return {
    stream: joinStreams(output, input, () => {
      // A program that it started in turn may hold the other ends.
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      child.kill();
    }),
    closeReason: () => `the proxy command ended${stderr.trim() ? `, saying: ${stderr.trim()}` : ''}`,
  };
}
