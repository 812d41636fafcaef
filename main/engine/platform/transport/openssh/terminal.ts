/** A terminal through an ssh whose own input is a pipe, and which therefore tells the server no size. */
import { PassThrough, Transform } from 'node:stream';
import PQueue from 'p-queue';
import type { Channel, PtyChannel, Size } from '../transport.ts';

const sizing = ({ cols, rows }: Size) => `stty rows ${Math.trunc(rows)} cols ${Math.trunc(cols)}`;
const DEVICE = /gatehouse-tty=(\/dev\/[\w/]+);/;

export const terminalCommand = (command: string | undefined, size: Size) =>
  `sh -c '${sizing(size)}; printf "gatehouse-tty=%s;" $(tty)'; ${command ?? `exec sh -c 'exec "$SHELL" -l'`}`;

/** `shell` opens another shell of the same account, from which the terminal's device is resized. */
export function terminalOver(channel: Channel, shell: () => Promise<Channel>): PtyChannel {
  const device = Promise.withResolvers<string>();
  let isKnown = false;
  const stdout = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = isKnown ? '' : chunk.toString('latin1');
      const path = DEVICE.exec(text)?.[1];
      if (path) device.resolve(path);
      isKnown ||= path !== undefined;
      done(null, path ? Buffer.from(text.replace(DEVICE, ''), 'latin1') : chunk);
    },
  });
  // It holds only ssh's own farewell.
  channel.stderr.resume();
  const resizes = new PQueue({ concurrency: 1 });
  async function resize(size: Size) {
    const path = await device.promise;
    const helper = await shell();
    helper.stderr.resume();
    helper.stdin.write(`${sizing(size)} <${path}\n`);
    helper.markIdle?.();
    helper.close();
  }
  return {
    ...channel,
    stdout: channel.stdout.pipe(stdout),
    stderr: new PassThrough(),
    resize(size) {
      resizes.clear();
      resizes.add(() => resize(size)).catch(() => undefined);
    },
  };
}
