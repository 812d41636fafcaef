import { Refusal } from '../../../../contract/refusal.ts';
import type { Pty, PtyRequest } from '../pty.ts';
import { quote } from '../../shell/quote.ts';
import type { PtyChannel, Transport } from '../../transport/transport.ts';

/** What fish or csh would read differently inside single quotes. */
const UNPORTABLE = /['\\!\n]/;

export function startPty(connection: Transport, { size, run }: PtyRequest): Promise<PtyChannel> {
  const unportable = run?.find((word) => UNPORTABLE.test(word));
  if (unportable !== undefined) {
    throw new Refusal(
      'invalid_arguments',
      `A terminal cannot be started with ${unportable}: it holds ', \\, ! or a line break.`,
    );
  }
  return connection.pty(run && `exec ${run.map(quote).join(' ')}`, { ...size, term: 'xterm-256color' });
}

export function ptyOver(channel: PtyChannel, { output, ended }: PtyRequest): Pty {
  let end = { code: null as number | null, signal: null as string | null, lost: true };
  let open = true;
  const finish = () => {
    if (open) ended(end);
    open = false;
  };
  channel.stdout.on('data', output);
  channel.stderr.on('data', output);
  channel.events.on(
    'exit',
    (code: number | null, signal?: string) => (end = { code, signal: signal ?? null, lost: false }),
  );
  channel.events.on('error', finish).on('close', (code?: number | null) => {
    // The `exit` event of a program that ends at once may have passed already.
    if (typeof code === 'number') end = { code, signal: null, lost: false };
    finish();
  });
  return {
    write(data) {
      if (open) channel.stdin.write(data);
    },
    resize: (size) => {
      if (open) channel.resize(size);
    },
    pause: () => void channel.stdout.pause(),
    resume: () => void channel.stdout.resume(),
    close() {
      end.lost = false;
      channel.stdout.resume();
      channel.close();
      finish();
    },
  };
}
