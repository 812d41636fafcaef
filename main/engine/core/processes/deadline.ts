import { Refusal } from '../../../contract/refusal.ts';

/** A short timeout_s is meant for the command, and must leave the time to log in. */
const LEAST_SECONDS = 5;

const TOO_LATE = {
  owner: 'The server did not answer in time. Nothing ran.',
  assistant: 'The server did not answer within timeout_s. Nothing ran.',
};

/** Holds a step on the way to the server, such as logging in, to a call's timeout_s if it has one. */
export async function reachInTime<Result>(
  seconds: number | undefined,
  signal: AbortSignal,
  reach: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  if (seconds === undefined) return reach(signal);
  const late = new AbortController();
  const refuse = () => late.abort(new Refusal('ssh_failed', TOO_LATE));
  const timer = setTimeout(refuse, Math.max(seconds, LEAST_SECONDS) * 1000);
  return reach(AbortSignal.any([signal, late.signal])).finally(() => clearTimeout(timer));
}
