import PQueue from 'p-queue';
import { onAbort } from './signals.ts';

/** The signal ends only the wait for a place. Work that has begun keeps its place until it is done. */
export function enqueue<T>(queue: PQueue, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const waiting = new AbortController();
  const stopListening = onAbort(signal, (reason) => waiting.abort(reason));
  return queue.add(() => (stopListening(), work()), { signal: waiting.signal });
}

/** Runs work with the same key one at a time, in the order of arrival. */
export class KeyedMutex {
  readonly #queues = new Map<string, PQueue>();

  run<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const queue =
      this.#queues.get(key) ?? new PQueue({ concurrency: 1 }).once('idle', () => this.#queues.delete(key));
    this.#queues.set(key, queue);
    return enqueue(queue, signal, work);
  }
}
