import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { Refusal } from '../../../../contract/refusal.ts';

interface FileText {
  /** With its byte order mark and line ends as they are. */
  text: string;
  encoding: string;
}

function encodingsFor(bytes: Buffer, serverEncoding: string): string[] {
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe' || mark === 'feff') return [mark === 'fffe' ? 'utf-16le' : 'utf-16be'];
  if (bytes.includes(0)) return [];
  if (isUtf8(bytes)) return ['utf-8'];
  const controls = bytes.subarray(0, 8192).filter((byte) => byte < 7 || (byte > 13 && byte < 27)).length;
  return controls > Math.min(bytes.length, 8192) / 50 ? [] : [serverEncoding, 'latin1'];
}

/** Decodes only in a way that gives the same bytes back, which Latin-1 always does. Undefined for binary data. */
export function decodeFile(bytes: Buffer, serverEncoding: string): FileText | undefined {
  for (const encoding of encodingsFor(bytes, serverEncoding)) {
    const text = iconv.decode(bytes, encoding, { stripBOM: false });
    if (iconv.encode(text, encoding).equals(bytes)) return { text, encoding };
  }
  return undefined;
}

/** For the start of a longer file, whose last character may be cut. */
export function decodeStart(bytes: Buffer, serverEncoding: string): FileText | undefined {
  const cuts = (bytes.at(-1) ?? 0) < 0x80 ? [] : [0, 1, 2, 3];
  const readings = cuts.map((cut) => bytes.subarray(0, bytes.length - cut));
  return decodeFile(readings.find((reading) => isUtf8(reading)) ?? bytes, serverEncoding);
}

export function encodeFile({ text, encoding }: FileText): Buffer {
  const bytes = iconv.encode(text, encoding);
  const back = iconv.decode(bytes, encoding, { stripBOM: false });
  if (back !== text) {
    const held = new Set(back);
    const lacking = [...new Set(text)]
      .filter((one) => !held.has(one))
      .slice(0, 5)
      .join(' ');
    throw new Refusal(
      'invalid_arguments',
      `The file is in ${encoding}, which lacks a character of the new text: ${lacking}`,
    );
  }
  return bytes;
}
