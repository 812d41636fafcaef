/** What every login has, whichever client makes it: its deadlines, and one way to fail. */
import type { LoginStep } from '../../../contract/servers.ts';
import type { Server } from '../../../contract/settings.ts';
import { onAbort, unlessAborted } from '../async/signals.ts';
import { NO_ANSWER, unreachable } from './routes.ts';
import type { ConnectOptions, LoginQuestion } from './transport.ts';

const CONNECT_MS = 15_000;
/** A proxy command may open a browser, an agent may want a fingerprint, and a server may send a push message. */
const INTERACTIVE_MS = 90_000;

export interface Attempt {
  step: LoginStep;
  /** Aborts when the login fails, and never after it has worked. */
  failed: AbortSignal;
  fail: (error: unknown) => void;
  /** The next step may wait for a person. */
  allowTime: () => void;
  /** No deadline runs while the owner is asked. */
  ask: (question: LoginQuestion, signal?: AbortSignal) => Promise<string | null>;
}

export async function attemptLogin<Result>(
  server: Server,
  { askOwner, signal }: ConnectOptions,
  logIn: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  const failed = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let isOver = false;
  const fail = (error: unknown) => {
    if (!isOver) failed.abort(error);
  };
  const setDeadline = (milliseconds: number) => {
    clearTimeout(timer);
    if (!isOver) timer = setTimeout(() => fail(unreachable(server, attempt.step, NO_ANSWER)), milliseconds);
  };
  const attempt: Attempt = {
    step: 'port',
    failed: failed.signal,
    fail,
    allowTime: () => setDeadline(INTERACTIVE_MS),
    ask(question, needed = failed.signal) {
      clearTimeout(timer);
      return askOwner(question, AbortSignal.any([failed.signal, needed])).finally(attempt.allowTime);
    },
  };
  const stopListening = onAbort(signal, fail);
  setDeadline(server.proxyCommand ? INTERACTIVE_MS : CONNECT_MS);
  try {
    return await unlessAborted(logIn(attempt), failed.signal);
  } catch (error) {
    fail(error);
    throw error;
  } finally {
    isOver = true;
    clearTimeout(timer);
    stopListening();
  }
}

/** For a connection that ended before the login, without saying why. */
export const closedDuring = (step: LoginStep) =>
  step === 'port'
    ? 'what answers there closed the connection, or is no SSH service'
    : 'it closed the connection during the login';
