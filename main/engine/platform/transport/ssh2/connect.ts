import ssh2 from 'ssh2';
import { messageOf } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { onAbort } from '../../async/signals.ts';
import { passwordExpired } from '../answers.ts';
import { attemptLogin, closedDuring } from '../attempt.ts';
import { Handshake } from '../handshake.ts';
import { fingerprint, hostKeyOf } from '../host-keys/known-hosts.ts';
import { negotiationFailure } from '../negotiation.ts';
import { unreachable } from '../routes.ts';
import type { ConnectOptions, Transport } from '../transport.ts';
import { algorithmsFor } from './algorithms.ts';
import type { Credential } from './credential.ts';
import { Login } from './login.ts';
import { KEEPALIVE_MS, MISSED_KEEPALIVES, Ssh2Transport } from './ssh2-transport.ts';

export function connect(server: Server, credential: Credential, options: ConnectOptions): Promise<Transport> {
  const { verifier, openStream, forwardedAgent } = options;
  return attemptLogin(server, options, async (attempt) => {
    const { fail } = attempt;
    const login = new Login(server, credential, attempt);
    const { answers } = login;
    const opened = await openStream(attempt.failed);
    const { stream } = opened;
    const client = new ssh2.Client();
    const handshake = new Handshake();
    const ready = Promise.withResolvers<Transport>();
    let hostKey = '';
    let askedForMethods = false;
    const onFailure = (error?: Error & { level?: string }) => {
      // ssh2 goes on to the next key by itself.
      if (error?.level === 'agent') return;
      const { step } = attempt;
      const message = error?.message ?? '';
      const cause = /ECONNRESET|Connection lost|^$/.test(message) ? closedDuring(step) : messageOf(error);
      fail(
        (/authentication/i.test(message) ? answers.refusal : answers.refusalOnClose) ??
          negotiationFailure(server, message, handshake) ??
          unreachable(server, step, opened.closeReason?.() ?? cause),
      );
    };
    onAbort(attempt.failed, () => stream.destroy());
    stream.on('close', () => onFailure());
    client.on('error', onFailure);
    client.on('change password', () => fail(passwordExpired(server)));
    client.on('ready', () => {
      client.off('error', onFailure);
      ready.resolve(new Ssh2Transport(client, stream, hostKey, answers.askedOwner));
    });
    // Paused, so that no byte passes before ssh2 listens too.
    stream.pause().on('data', function watch(chunk: Buffer) {
      handshake.push(chunk);
      if (handshake.isOver) stream.off('data', watch);
    });
    client.connect({
      sock: stream,
      username: server.user,
      readyTimeout: 0,
      keepaliveInterval: KEEPALIVE_MS,
      keepaliveCountMax: MISSED_KEEPALIVES,
      algorithms: algorithmsFor(verifier.pinnedKeyTypes, server.oldAlgorithms),
      ...(forwardedAgent && { agent: forwardedAgent, agentForward: true }),
      hostVerifier: (blob: Buffer, accept: (accepted: boolean) => void) => {
        const key = hostKeyOf(blob);
        // Keys are exchanged again during a long connection.
        if (hostKey) {
          accept(hostKey === fingerprint(key));
          return;
        }
        attempt.step = 'host key';
        verifier.verify(key).then(() => {
          [hostKey, attempt.step] = [fingerprint(key), 'login'];
          accept(true);
        }, fail);
      },
      authHandler: (allowed, partialSuccess, next) => {
        if (askedForMethods) {
          attempt.allowTime();
          login.next(allowed, partialSuccess).then(next).catch(fail);
        } else next({ type: 'none', username: server.user });
        askedForMethods = true;
      },
    });
    return ready.promise;
  });
}
