import { createHash } from 'node:crypto';

/** Passes the chunks on, and returns their SHA-256. */
export async function* hashChunks(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
  return hash.digest('hex');
}
