import { errorOf } from '../../../contract/refusal.ts';

/** Why a signal was aborted, as something to throw. */
export function reasonOf(signal: AbortSignal): Error {
  return errorOf(signal.reason);
}

/** Calls back when the signal is, or already was, aborted. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: (reason: Error) => void): () => void {
  if (!signal) return () => undefined;
  const heard = () => listener(reasonOf(signal));
  if (signal.aborted) heard();
  else signal.addEventListener('abort', heard, { once: true });
  return () => signal.removeEventListener('abort', heard);
}

/** Stops waiting for work that others may share. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, reject);
    work.then(resolve, reject).finally(stopListening);
  });
}

/** Resolves after the time, or sooner when the signal aborts. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    let stopListening: () => void = () => undefined;
    const timer = setTimeout(() => {
      stopListening();
      resolve();
    }, milliseconds);
    stopListening = onAbort(signal, () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

export const whenAborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => onAbort(signal, () => resolve()));
