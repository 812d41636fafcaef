/**
 * For doas, su, and sudo with `requiretty`. A terminal would merge the two streams and mangle bytes, so a second
 * channel only lends the program its terminal, while the data passes through pipes to the plain channel.
 */
import { onAbort } from '../async/signals.ts';
import { capture, query } from '../shell/capture.ts';
import type { FramedShell } from '../shell/framed-shell.ts';
import { quote } from '../shell/quote.ts';
import { NoTerminal } from '../transport/transport.ts';
import type { Host } from './host.ts';
import type { Pty, PtyRequest } from './pty.ts';

const GRACE_MS = 1000;
const TIDY_MS = 10_000;

export interface LentTerminal {
  type(text: string): void;
  /** Resolves after its last output, with whether its connection was lost. */
  ended: Promise<boolean>;
}

interface Start {
  line: string;
  output: (text: string) => void;
  /** Unless this shell condition holds, `StaleLogin` is thrown. */
  loginIsCurrent: string;
}

/** Dropbear may close a channel that has not begun when another one's command ends, which reads as a refusal. */
function openTerminal(host: Host, request: PtyRequest, signal: AbortSignal, triesLeft = 3): Promise<Pty> {
  return host.openPty(request, signal).catch((error: unknown) => {
    if (!(error instanceof NoTerminal) || triesLeft === 0) throw error;
    return openTerminal(host, request, signal, triesLeft - 1);
  });
}

/** Runs `line` on a terminal that does not echo, with `shell`'s streams as 3, 4 and 5. */
export async function startOnTerminal(
  host: Host,
  shell: FramedShell,
  { line, output, loginIsCurrent }: Start,
  signal: AbortSignal,
): Promise<LentTerminal> {
  if (loginIsCurrent !== ':') await shell.run({ text: ':', signal }, loginIsCurrent);
  const made = await capture(shell, {
    text: 'd=$(mktemp -d) && mkfifo "$d/s" "$d/i" "$d/o" "$d/e" && printf %s "$d"',
    signal,
  });
  if (made.code !== 0) throw new NoTerminal(`Its pipes could not be made: ${made.stderr}.`);
  const folder = made.stdout.toString();
  let isStarting = true;
  const pipes = quote(folder);
  // After a lost connection, what waits for the line gets an empty one.
  onAbort(shell.ended, () => {
    if (shell.connection.alive || !isStarting) return;
    const access = { signal: AbortSignal.timeout(TIDY_MS), reserve: true };
    const text = `[ ! -p ${pipes}/s ] || { exec 3<>${pipes}/s; rm -r ${pipes}; }`;
    void query(host, access, text).catch(() => undefined);
  });
  const { promise: ended, resolve } = Promise.withResolvers<boolean>();
  const terminal = await openTerminal(
    host,
    {
      size: { cols: 80, rows: 24 },
      // The line comes through a pipe too: typed, it would be cut short or land in a history file.
      run: ['sh', '-c', 'eval "$(cat "$0/s")"', folder],
      output: (chunk) => output(chunk.toString()),
      ended: ({ code, lost }) => {
        resolve(lost);
        // After a clean exit the relay ends by itself, once a slow line has taken all the output.
        if (code !== 0) setTimeout(() => shell.close(), GRACE_MS).unref();
      },
    },
    signal,
  ).catch(async (error: unknown) => {
    await capture(shell, { text: `rm -r ${pipes}`, signal }).catch(() => undefined);
    throw error;
  });
  // The new shell gets a moment to see the end of its input and tidy up before it is hung up on.
  onAbort(shell.ended, () => setTimeout(() => terminal.close(), GRACE_MS).unref());
  // A terminal that was opened twice has a second reader of the line, which must not wait for ever.
  const remove = `{ rm -r ${pipes}; } 6<>${pipes}/s`;
  const child = `exec 3<${pipes}/i 4>${pipes}/o 5>${pipes}/e; ${remove}; ${line}`;
  // The first shell stays, since sshd stops reading a terminal that no process holds open.
  const start = `stty -echo; sh -c ${quote(child)}; exit`;
  const input = `exec 3<&0; cat <&3 >${pipes}/i 2>/dev/null & i=$!`;
  const relay = `${input}; cat ${pipes}/e >&2 & e=$!; cat ${pipes}/o; wait $e; kill $i 2>/dev/null; exit 0`;
  shell.write(`{ printf %s ${quote(start)} >${pipes}/s; ${relay}; }\n`);
  isStarting = false;
  return { type: (text) => terminal.write(text), ended };
}
