import type { ClientChannel } from 'ssh2';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Pty, PtyRequest } from '../pty.ts';
import { quote } from '../../shell/quote.ts';
import type { Connection } from './connection.ts';

/** What fish or csh would read differently inside single quotes. */
const UNPORTABLE = /['\\!\n]/;

export function startPty(connection: Connection, { size, run }: PtyRequest): Promise<ClientChannel> {
  const odd = run?.find((word) => UNPORTABLE.test(word));
  if (odd !== undefined) {
    throw new Refusal(
      'invalid_arguments',
      `A terminal cannot be started with ${odd}: it holds ', \\, ! or a line break.`,
    );
  }
  const pty = { ...size, term: 'xterm-256color' };
  return new Promise((resolve, reject) => {
    const opened = (error: Error | undefined, channel: ClientChannel) =>
      error ? reject(error) : resolve(channel);
    if (run) connection.client.exec(`exec ${run.map(quote).join(' ')}`, { pty }, opened);
    else connection.client.shell(pty, opened);
  });
}

export function ptyOver(channel: ClientChannel, { output, ended }: PtyRequest): Pty {
  let end = { code: null as number | null, signal: null as string | null, lost: true };
  let open = true;
  const finish = () => {
    if (open) ended(end);
    open = false;
  };
  channel.on('data', output).stderr.on('data', output);
  channel.on(
    'exit',
    (code: number | null, signal?: string) => (end = { code, signal: signal ?? null, lost: false }),
  );
  channel.on('error', finish).on('close', (code?: number | null) => {
    // The `exit` event of a program that ends at once may have passed already.
    if (typeof code === 'number') end = { code, signal: null, lost: false };
    finish();
  });
  return {
    write(data) {
      if (open) channel.write(data);
    },
    resize: ({ cols, rows }) => {
      if (open) channel.setWindow(rows, cols, 0, 0);
    },
    pause: () => void channel.pause(),
    resume: () => void channel.resume(),
    close() {
      end.lost = false;
      channel.resume().close();
      finish();
    },
  };
}
