import { createHash } from 'node:crypto';
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Batches } from '../../../platform/async/batches.ts';

/** From here on, hashing takes longer than starting a thread for it. */
const THREAD_BYTES = 12 * 1024 * 1024;

/** Answers each batch with null, and null with the digest. It is text so that the bundle needs no second entry. */
const THREAD = `const { parentPort } = process.getBuiltinModule('worker_threads');
const hash = process.getBuiltinModule('crypto').createHash('sha256');
parentPort.on('message', (batch) => {
  if (batch) hash.update(batch);
  parentPort.postMessage(batch ? null : hash.digest('hex'));
});`;

type HashedChunks = AsyncGenerator<Buffer, string>;

async function* hashHere(chunks: AsyncIterable<Buffer>): HashedChunks {
  const hash = createHash('sha256');
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
  return hash.digest('hex');
}

async function* hashInThread(chunks: AsyncIterable<Buffer>): HashedChunks {
  const thread = new Worker(THREAD, { eval: true, execArgv: [] });
  const answers: AsyncIterator<unknown[]> = on(thread, 'message', { close: ['exit'] });
  async function ask(batch: Buffer | null) {
    thread.postMessage(batch);
    const answer = await answers.next();
    if (answer.done) throw new Error('The thread that hashes the file has ended');
    return answer.value[0];
  }
  try {
    const batches = new Batches(ask, (bytes) => Buffer.from(new SharedArrayBuffer(bytes)));
    for await (const chunk of chunks) {
      await batches.push(chunk);
      yield chunk;
    }
    await batches.end();
    return String(await ask(null));
  } finally {
    void thread.terminate();
  }
}

/** Passes the chunks on, and returns their SHA-256. For a large file, that is half of the engine's work. */
export const hashChunks = (chunks: AsyncIterable<Buffer>, expectedBytes: number): HashedChunks =>
  expectedBytes < THREAD_BYTES ? hashHere(chunks) : hashInThread(chunks);
