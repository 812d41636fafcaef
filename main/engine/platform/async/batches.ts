import { CHUNK_BYTES } from '../../../contract/link.ts';

const IN_FLIGHT = 4;

/** Observed at once, so that one which fails while an earlier one is awaited is not an unhandled rejection. */
export function observed<T>(request: Promise<T>): Promise<T> {
  request.catch(() => undefined);
  return request;
}

/**
 * Gathers chunks, which come as small as a packet, and keeps a few batches on their way. A batch's memory
 * serves again once it is answered: in Electron, a new buffer costs several times as much as the copy.
 */
export class Batches {
  readonly #send: (batch: Buffer) => Promise<unknown>;
  readonly #sent: Promise<Buffer>[] = [];
  #buffer: Buffer | undefined;
  #filled = 0;

  constructor(send: (batch: Buffer) => Promise<unknown>) {
    this.#send = send;
  }

  async push(chunk: Buffer): Promise<void> {
    for (let at = 0; at < chunk.length;) {
      this.#buffer ??=
        (this.#sent.length >= IN_FLIGHT ? await this.#sent.shift() : undefined) ??
        Buffer.allocUnsafe(CHUNK_BYTES);
      const copied = chunk.copy(this.#buffer, this.#filled, at);
      at += copied;
      this.#filled += copied;
      if (this.#filled === CHUNK_BYTES) this.#flush();
    }
  }

  async end(): Promise<void> {
    this.#flush();
    await Promise.all(this.#sent);
  }

  #flush(): void {
    const buffer = this.#buffer;
    if (buffer) this.#sent.push(observed(this.#send(buffer.subarray(0, this.#filled)).then(() => buffer)));
    this.#buffer = undefined;
    this.#filled = 0;
  }
}
