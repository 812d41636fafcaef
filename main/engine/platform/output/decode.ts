import { StringDecoder } from 'node:string_decoder';
import iconv from 'iconv-lite';
import { Refusal } from '../../../contract/refusal.ts';

interface ChunkDecoder {
  write(bytes: Buffer): string;
  end(): string | undefined;
}

const REPLACEMENT = '\ufffd';
const ASCII_SAMPLE = 'Az09 +=&-/\n';

/** Whether a server can be set to this encoding. UTF-16, base64 and the like cannot carry a shell's ASCII. */
export function isKnownEncoding(name: string): boolean {
  return iconv.encodingExists(name) && iconv.decode(Buffer.from(ASCII_SAMPLE), name) === ASCII_SAMPLE;
}

function occurrences(within: { indexOf(sought: string, from: number): number }): number {
  let count = 0;
  for (let at = within.indexOf(REPLACEMENT, 0); at >= 0; at = within.indexOf(REPLACEMENT, at + 1)) count++;
  return count;
}

/** iconv-lite loses half of a character beyond U+FFFF when its last byte arrives alone. */
function gb18030Decoder(): ChunkDecoder {
  const decoder = new TextDecoder('gb18030');
  return { write: (bytes) => decoder.decode(bytes, { stream: true }), end: () => decoder.decode() };
}

/** Decodes one stream, whose chunks may end inside a character, and counts what it could not decode. */
export class Decoder {
  readonly #decoder: ChunkDecoder;
  readonly #isUtf8: boolean;
  #lastBytes = Buffer.alloc(0);
  undecodable = 0;

  constructor(encoding: string) {
    this.#isUtf8 = /^utf-?8$/i.test(encoding);
    if (this.#isUtf8) this.#decoder = new StringDecoder('utf8');
    else if (/^gb-?18030$/i.test(encoding)) this.#decoder = gb18030Decoder();
    else if (iconv.encodingExists(encoding) && isKnownEncoding(encoding))
      this.#decoder = iconv.getDecoder(encoding);
    else throw new Refusal('invalid_arguments', `"${encoding}" is not an encoding that Gatehouse can read.`);
  }

  write(bytes: Uint8Array): string {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    const text = this.#decoder.write(buffer);
    const replaced = occurrences(text);
    // A U+FFFD that the server itself sent is no loss.
    const sent = replaced > 0 && this.#isUtf8 ? occurrences(Buffer.concat([this.#lastBytes, buffer])) : 0;
    this.undecodable += replaced - sent;
    this.#lastBytes = Buffer.concat([this.#lastBytes, buffer.subarray(-2)]).subarray(-2);
    return text;
  }

  end(): string {
    const text = this.#decoder.end() ?? '';
    this.undecodable += occurrences(text);
    return text;
  }
}
