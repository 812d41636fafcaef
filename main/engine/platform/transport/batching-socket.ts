import { Socket } from 'node:net';

type Written = (error?: Error | null) => void;

/**
 * ssh2 writes each packet in three parts. With Nagle's algorithm off, each would cost a system call and a
 * TCP segment, so what is written in one go leaves in one go.
 */
export class BatchingSocket extends Socket {
  /** Use this and not `connect`, which hides the `write` below behind Node's own. */
  connectTo(host: string, port: number): this {
    Reflect.deleteProperty(this.setNoDelay().connect({ host, port }), 'write');
    return this;
  }

  override write(chunk: Uint8Array | string, encoding?: BufferEncoding | Written, done?: Written): boolean {
    if (this.writableCorked === 0) {
      this.cork();
      queueMicrotask(() => this.uncork());
    }
    return typeof encoding === 'function' ? super.write(chunk, encoding) : super.write(chunk, encoding, done);
  }
}
