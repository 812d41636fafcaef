import { Duplex, PassThrough } from 'node:stream';

/** One stream whose `destroy` takes effect at once, which a channel on a frozen link does not promise. */
export function joinStreams(
  readable: NodeJS.ReadableStream,
  writable: NodeJS.WritableStream,
  close: () => void,
): Duplex {
  const [incoming, outgoing] = [new PassThrough(), new PassThrough()];
  const stream = Duplex.from({ readable: incoming, writable: outgoing });
  readable.on('error', () => stream.destroy()).pipe(incoming);
  outgoing.pipe(writable).on('error', () => stream.destroy());
  return stream
    .on('error', () => undefined)
    .on('end', () => stream.destroy())
    .on('close', close);
}
