import ssh2 from 'ssh2';
import type { LoginStep } from '../../../../contract/servers.ts';
import { messageOf } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { onAbort, unlessAborted } from '../../async/signals.ts';
import { fingerprint, hostKeyOf } from '../host-keys/known-hosts.ts';
import { NO_ANSWER, unreachable } from '../routes.ts';
import type { ConnectOptions, Transport } from '../transport.ts';
import { algorithmsFor, negotiationFailure } from './algorithms.ts';
import type { Credential } from './credential.ts';
import { Login, passwordExpired, type AskOwner } from './login.ts';
import { KEEPALIVE_MS, Ssh2Transport } from './ssh2-transport.ts';

const CONNECT_MS = 15_000;
/** A proxy command may open a browser, an agent may want a fingerprint, and a server may send a push message. */
const INTERACTIVE_MS = 90_000;
const MISSED_KEEPALIVES = 10;

export async function connect(
  server: Server,
  credential: Credential,
  { verifier, openStream, askOwner, signal }: ConnectOptions,
): Promise<Transport> {
  const failed = new AbortController();
  const fail = (error: unknown) => failed.abort(error);
  const stopListening = onAbort(signal, fail);
  let step: LoginStep = 'port';
  let timer: NodeJS.Timeout | undefined;
  const setDeadline = (milliseconds: number) => {
    clearTimeout(timer);
    timer = setTimeout(() => fail(unreachable(server, step, NO_ANSWER)), milliseconds);
  };
  const ask: AskOwner = (question) => {
    clearTimeout(timer);
    return askOwner(question, failed.signal).finally(
      () => failed.signal.aborted || setDeadline(INTERACTIVE_MS),
    );
  };
  const login = new Login(server, credential, ask, fail);

  async function logIn(): Promise<Transport> {
    const opened = await openStream(failed.signal);
    const { stream } = opened;
    const client = new ssh2.Client();
    const ready = Promise.withResolvers<Transport>();
    let hostKey = '';
    let askedForMethods = false;
    const onFailure = (error?: Error & { level?: string }) => {
      // ssh2 goes on to the next key by itself.
      if (error?.level === 'agent') return;
      const message = error?.message ?? '';
      const cause = negotiationFailure(message, server.oldAlgorithms) ?? opened.closeReason?.();
      const closed =
        step === 'port'
          ? 'what answers there closed the connection, or is no SSH service'
          : 'it closed the connection during the login';
      const refusal = /authentication/i.test(message) ? login.refusal : login.refusalOnClose;
      fail(
        refusal ??
          unreachable(
            server,
            step,
            cause ?? (/ECONNRESET|Connection lost|^$/.test(message) ? closed : messageOf(error)),
          ),
      );
    };
    onAbort(failed.signal, () => stream.destroy());
    stream.on('close', () => onFailure());
    client.on('error', onFailure);
    client.on('change password', () => fail(passwordExpired(server)));
    client.on('ready', () => {
      client.off('error', onFailure);
      ready.resolve(new Ssh2Transport(client, stream, hostKey, login.askedOwner));
    });
    client.connect({
      sock: stream,
      username: server.user,
      readyTimeout: 0,
      keepaliveInterval: KEEPALIVE_MS,
      keepaliveCountMax: MISSED_KEEPALIVES,
      algorithms: algorithmsFor(verifier.pinnedKeyTypes, server.oldAlgorithms),
      hostVerifier: (blob: Buffer, accept: (accepted: boolean) => void) => {
        const key = hostKeyOf(blob);
        // Keys are exchanged again during a long connection.
        if (hostKey) {
          accept(hostKey === fingerprint(key));
          return;
        }
        step = 'host key';
        verifier.verify(key).then(() => {
          [hostKey, step] = [fingerprint(key), 'login'];
          accept(true);
        }, fail);
      },
      authHandler: (allowed, partialSuccess, next) => {
        if (askedForMethods) {
          setDeadline(INTERACTIVE_MS);
          login.next(allowed, partialSuccess).then(next).catch(fail);
        } else next({ type: 'none', username: server.user });
        askedForMethods = true;
      },
    });
    return ready.promise;
  }

  setDeadline(server.proxyCommand ? INTERACTIVE_MS : CONNECT_MS);
  try {
    return await unlessAborted(logIn(), failed.signal);
  } catch (error) {
    fail(error);
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}
