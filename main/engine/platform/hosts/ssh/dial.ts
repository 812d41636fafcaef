import ssh2 from 'ssh2';
import type { LoginStep } from '../../../../contract/fleet.ts';
import { messageOf } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { onAbort, unlessAborted } from '../../async/signals.ts';
import { algorithmsFor, mismatchOf } from './algorithms.ts';
import { Connection, KEEPALIVE_MS } from './connection.ts';
import type { Credential } from './credential.ts';
import { fingerprint, hostKeyOf } from './known-hosts.ts';
import { Login, passwordExpired, type AskOwner } from './login.ts';
import type { Verifier } from './trust.ts';
import { NO_ANSWER, unreachable, type TransportStream } from './transport-stream.ts';

const CONNECT_MS = 15_000;
/** A proxy command may open a browser, an agent may want a fingerprint, and a server may send a push message. */
const PATIENT_MS = 90_000;
const MISSED_KEEPALIVES = 10;

export interface Dialling {
  server: Server;
  credential: Credential;
  verifier: Verifier;
  way: (signal: AbortSignal) => Promise<TransportStream>;
  askOwner: (question: Parameters<AskOwner>[0], signal: AbortSignal) => Promise<string | null>;
  signal: AbortSignal;
}

export async function dial({
  server,
  credential,
  verifier,
  way,
  askOwner,
  signal,
}: Dialling): Promise<Connection> {
  const failed = new AbortController();
  const fail = (error: unknown) => failed.abort(error);
  const stopListening = onAbort(signal, fail);
  let step: LoginStep = 'port';
  let timer: NodeJS.Timeout | undefined;
  const allow = (milliseconds: number) => {
    clearTimeout(timer);
    timer = setTimeout(() => fail(unreachable(server, step, NO_ANSWER)), milliseconds);
  };
  const ask: AskOwner = (question) => {
    clearTimeout(timer);
    return askOwner(question, failed.signal).finally(() => failed.signal.aborted || allow(PATIENT_MS));
  };
  const login = new Login(server, credential, ask, fail);

  async function logIn(): Promise<Connection> {
    const opened = await way(failed.signal);
    const { stream } = opened;
    const client = new ssh2.Client();
    const ready = Promise.withResolvers<Connection>();
    let hostKey = '';
    let greeted = false;
    const broke = (error?: Error & { level?: string }) => {
      // ssh2 goes on to the next key by itself.
      if (error?.level === 'agent') return;
      const message = error?.message ?? '';
      const cause = mismatchOf(message, server.oldAlgorithms) ?? opened.complaint();
      const closed =
        step === 'port'
          ? 'what answers there closed the connection, or is no SSH service'
          : 'it closed the connection during the login';
      const refusal = /authentication/i.test(message) ? login.turnedDown : login.hungUp;
      fail(
        refusal ??
          unreachable(
            server,
            step,
            cause || (/ECONNRESET|Connection lost|^$/.test(message) ? closed : messageOf(error)),
          ),
      );
    };
    onAbort(failed.signal, () => stream.destroy());
    stream.on('close', () => broke());
    client.on('error', broke);
    client.on('change password', () => fail(passwordExpired(server)));
    client.on('ready', () => {
      client.off('error', broke);
      ready.resolve(new Connection(client, stream, hostKey, login.askedOwner));
    });
    client.connect({
      sock: stream,
      username: server.user,
      readyTimeout: 0,
      keepaliveInterval: KEEPALIVE_MS,
      keepaliveCountMax: MISSED_KEEPALIVES,
      algorithms: algorithmsFor(verifier.algorithms, server.oldAlgorithms),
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
      authHandler: (allowed, partly, next) => {
        if (greeted) {
          allow(PATIENT_MS);
          login.next(allowed, partly).then(next).catch(fail);
        } else next({ type: 'none', username: server.user });
        greeted = true;
      },
    });
    return ready.promise;
  }

  allow(server.proxyCommand ? PATIENT_MS : CONNECT_MS);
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
