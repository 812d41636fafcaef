import { connect } from 'node:net';
import ssh2, { type AnyAuthMethod, type AuthenticationType } from 'ssh2';
import { codeOf, messageOf, Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { LoginRefused } from '../host.ts';
import { Connection, KEEPALIVE_MS } from './connection.ts';
import type { Credential } from './credential.ts';
import { fingerprint, hostKeyOf } from './known-hosts.ts';
import type { Verifier } from './trust.ts';

const CONNECT_MS = 15_000;
const MISSED_KEEPALIVES = 10;

const CAUSES: Record<string, string> = {
  ENOTFOUND: 'that name is not known; check its spelling',
  EAI_AGAIN: 'the name could not be looked up; check that this computer is online',
  ECONNREFUSED: 'nothing listens on that port; check the port and that the SSH service runs',
  ETIMEDOUT: 'no answer came; the server may be off or behind a firewall',
  EHOSTUNREACH: 'there is no route to it from this computer',
  ENETUNREACH: 'there is no route to it from this computer',
  ECONNRESET: 'it closed the connection before the login was done',
};

/** The one way to offer the credential among those that the server allows. */
function attempt(
  username: string,
  credential: Credential,
  allowed: AuthenticationType[],
): AnyAuthMethod | undefined {
  if ('key' in credential) {
    return allowed.includes('publickey') ? { type: 'publickey', username, key: credential.key } : undefined;
  }
  if (allowed.includes('password')) return { type: 'password', username, password: credential.password };
  if (!allowed.includes('keyboard-interactive')) return undefined;
  let given = false;
  return {
    type: 'keyboard-interactive',
    username,
    prompt: (_name, _instructions, _language, prompts, finish) => {
      finish(
        prompts.map(({ prompt, echo }) => {
          if (given || echo || !/password/i.test(prompt) || /one.time|new/i.test(prompt)) return '';
          given = true;
          return credential.password;
        }),
      );
    },
  };
}

export function dial(server: Server, credential: Credential, verifier: Verifier): Promise<Connection> {
  const client = new ssh2.Client();
  const socket = connect({ host: server.address, port: server.port, noDelay: true });
  const what = 'key' in credential ? 'key' : 'password';
  let hostKey = '';
  let offers = 0;
  let timer: NodeJS.Timeout | undefined;

  return new Promise<Connection>((resolve, reject) => {
    const unreachable = (cause: string) =>
      reject(
        new Refusal(
          'ssh_failed',
          `No SSH to ${server.address} port ${server.port}: ${cause}. The owner can look into it with "Test connection" in Gatehouse.`,
        ),
      );
    const refused = (cause: string) =>
      reject(
        new LoginRefused(
          'ssh_failed',
          `${cause} Gatehouse will not try again until the owner saves the server, tests the connection or switches access on again.`,
        ),
      );
    const turnedDown = () => refused(`The server did not accept the ${what} of "${server.user}".`);
    const broke = (error?: unknown) => {
      if (offers > 1 && /authentication/i.test(messageOf(error))) turnedDown();
      else unreachable(CAUSES[String(error ? codeOf(error) : 'ECONNRESET')] ?? messageOf(error));
    };
    timer = setTimeout(() => unreachable(CAUSES.ETIMEDOUT ?? ''), CONNECT_MS);
    socket.on('error', broke).on('close', () => broke());
    client.on('error', broke);
    client.on('change password', () => refused(`The password of "${server.user}" has expired.`));
    client.on('ready', () => resolve(new Connection(client, socket, hostKey)));
    socket.once('connect', () => {
      client.connect({
        sock: socket,
        username: server.user,
        readyTimeout: 0,
        keepaliveInterval: KEEPALIVE_MS,
        keepaliveCountMax: MISSED_KEEPALIVES,
        algorithms: { serverHostKey: verifier.algorithms },
        hostVerifier: (blob: Buffer, accept: (accepted: boolean) => void) => {
          const key = hostKeyOf(blob);
          // Keys are exchanged again during a long connection.
          if (hostKey) {
            accept(hostKey === fingerprint(key));
            return;
          }
          verifier.verify(key).then(() => {
            hostKey = fingerprint(key);
            accept(true);
          }, reject);
        },
        authHandler: (allowed, partly, next) => {
          offers++;
          if (offers === 1) {
            next({ type: 'none', username: server.user });
            return;
          }
          if (partly) {
            refused(`The server wants a second step after the ${what}, which Gatehouse cannot give.`);
            return;
          }
          if (offers > 2) {
            turnedDown();
            return;
          }
          const method = attempt(server.user, credential, allowed);
          if (method) next(method);
          else
            refused(`The server takes no login by ${what}; it allows: ${allowed.join(', ') || 'nothing'}.`);
        },
      });
    });
  })
    .catch((error: unknown) => {
      socket.destroy();
      throw error;
    })
    .finally(() => clearTimeout(timer));
}
