/**
 * How a message of the link becomes bytes. It is JSON, except that a chunk of a file, the `data` of its
 * params or result, follows the JSON as it is, after a NUL. As base64 it would cost more than encrypting it.
 */
import { z } from 'zod';

const PLACES = ['params', 'result'] as const;

export const chunk = z.custom<Uint8Array>((value) => value instanceof Uint8Array, 'Expected bytes');

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

const isMessage = (value: unknown): value is { jsonrpc: string } & Record<string, unknown> =>
  isObject(value) && typeof value.jsonrpc === 'string';

/** In parts, so that a chunk is not copied. */
export function encodeMessage(message: object): Uint8Array[] {
  const fields: Record<string, unknown> = { ...message };
  for (const place of PLACES) {
    const holder = fields[place];
    if (!isObject(holder) || !(holder.data instanceof Uint8Array)) continue;
    const json = JSON.stringify({ ...fields, [place]: { ...holder, data: undefined } });
    return [Buffer.from(`${json}\0`), holder.data];
  }
  return [Buffer.from(JSON.stringify(message))];
}

export function decodeMessage(bytes: Uint8Array): { jsonrpc: string } {
  const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // JSON holds no NUL of its own.
  const end = all.indexOf(0);
  const message: unknown = JSON.parse(all.toString('utf8', 0, end < 0 ? all.length : end));
  if (!isMessage(message)) throw new Error('It is no JSON-RPC message.');
  if (end < 0) return message;
  const holder = PLACES.map((place) => message[place]).find(isObject);
  if (!holder) throw new Error('A message has bytes, and no place for them.');
  holder.data = all.subarray(end + 1);
  return message;
}

/** The options for the reader of vscode-jsonrpc. */
export const LINK_CODEC = {
  contentTypeDecoder: {
    name: 'application/json',
    decode: (bytes: Uint8Array) => Promise.resolve(decodeMessage(bytes)),
  },
};

interface Sink {
  cork(): void;
  uncork(): void;
  write(bytes: Uint8Array | string, done?: (error?: Error | null) => void): unknown;
}

/** Has a writer of vscode-jsonrpc send each message in one system call. Its own way takes two, and a copy. */
export function linkWriter<Writer extends object>(writer: Writer, socket: Sink): Writer {
  const write = (message: object) =>
    new Promise<void>((resolve, reject) => {
      const parts = encodeMessage(message);
      socket.cork();
      socket.write(`Content-Length: ${parts.reduce((sum, { length }) => sum + length, 0)}\r\n\r\n`);
      for (const part of parts) socket.write(part);
      socket.write('', (error) => (error ? reject(error) : resolve()));
      socket.uncork();
    });
  return Object.assign(writer, { write });
}
