/** Keeps a message that is too long to hold from the MCP transport, which would close on it. */
import { Transform } from 'node:stream';
import { z } from 'zod';

const [NEWLINE, QUOTE, BACKSLASH] = Buffer.from('\n"\\');
const [OPENING, CLOSING] = [[...Buffer.from('{[')], [...Buffer.from('}]')]];
const ENVELOPE_BYTES = 4096;

const envelope = z.object({ id: z.union([z.string(), z.number()]), method: z.string() });
export type RequestEnvelope = z.infer<typeof envelope>;

/** Reads a JSON object in pieces, and keeps only its top level. Some clients write `id` after the arguments. */
class EnvelopeScanner {
  readonly #kept: number[] = [];
  #depth = 0;
  #inString = false;
  #escaped = false;

  push(piece: Buffer): void {
    for (const byte of piece) {
      const depth = this.#depth;
      if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (OPENING.includes(byte)) this.#depth++;
      else if (CLOSING.includes(byte)) this.#depth--;
      if (Math.min(depth, this.#depth) <= 1 && this.#kept.length < ENVELOPE_BYTES) this.#kept.push(byte);
    }
  }

  /** Undefined if the message is no request, and so awaits no answer. */
  request(): RequestEnvelope | undefined {
    try {
      return envelope.parse(JSON.parse(Buffer.from(this.#kept).toString()));
    } catch {
      return undefined;
    }
  }
}

/** Passes on whole lines of up to `mostBytes`, one at a time. A longer one is dropped and reported. */
export function limitMessages(
  maxBytes: number,
  onTooLong: (request: RequestEnvelope | undefined) => void,
): Transform {
  const held: Buffer[] = [];
  let bytes = 0;
  let scanner: EnvelopeScanner | undefined;
  return new Transform({
    readableObjectMode: true,
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0; start < chunk.length;) {
        const piece = chunk.subarray(start, chunk.indexOf('\n', start) + 1 || chunk.length);
        start += piece.length;
        bytes += piece.length;
        held.push(piece);
        if (bytes > maxBytes) {
          scanner ??= new EnvelopeScanner();
          for (const dropped of held.splice(0)) scanner.push(dropped);
        }
        if (piece.at(-1) !== NEWLINE) continue;
        if (scanner) onTooLong(scanner.request());
        else this.push(Buffer.concat(held.splice(0)));
        [bytes, scanner] = [0, undefined];
      }
      done();
    },
  });
}
