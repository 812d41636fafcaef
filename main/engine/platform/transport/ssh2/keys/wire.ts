// SSH's binary encoding (RFC 4251, section 5), which ssh2 does not export.
import { damaged } from './problem.ts';

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Each value behind its length. */
export const fields = (...values: (Buffer | string)[]): Buffer =>
  Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));

export class WireReader {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get isAtEnd(): boolean {
    return this.#rest.length === 0;
  }

  take(length: number): Buffer {
    if (length > this.#rest.length) throw damaged();
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  uint32(): number {
    return this.take(4).readUInt32BE();
  }

  field(): Buffer {
    return this.take(this.uint32());
  }
}

export const typeOfBlob = (blob: Buffer): string => new WireReader(blob).field().toString();
