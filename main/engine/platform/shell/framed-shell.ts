import { randomBytes } from 'node:crypto';
import { errorOf } from '../../../contract/refusal.ts';
import { ConnectionLost, type Exit, type Script, type Shell } from '../hosts/host.ts';
import { freeBuffersAfter } from '../async/garbage.ts';
import { onAbort, unlessAborted } from '../async/signals.ts';
import type { Channel, Transport } from '../transport/transport.ts';
import { Frame } from './frame.ts';
import { noShell, StaleLogin } from '../hosts/no-shell.ts';

/** What a shell's streams travel over. */
type ShellConnection = Pick<Transport, 'alive' | 'expectAnswer'> & Partial<Pick<Transport, 'backpressure'>>;

interface Listener {
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
  /** `exit` is undefined when the server never said how the shell ended. */
  closed(exit: Exit | undefined): void;
}

/** How long output may trail the shell's death when a child keeps the channel open. */
const DRAIN_MS = 1000;
const CLOSED = new ConnectionLost('The shell on the server was closed.');

/**
 * The braces make the shell read all of it before it runs any, so a send that is cut short runs nothing.
 * After input the shell exits, or it would take what the script left unread for commands. The
 * shell is zsh where the account's start-up file runs `exec zsh`.
 */
function framed(script: Script, mark: string, loginIsCurrent: string): string {
  const body = script.inPlace ? `{ ${script.text}\n}` : `( export LC_ALL=C\n${script.text}\n)`;
  return `[ -z "\${ZSH_VERSION-}" ] || emulate sh
{ ${loginIsCurrent} || { echo stale-${mark}; exit 1; }
gh_note=; printf '\\036%s %s\\n' ${mark} $$; printf '\\036%s\\n' ${mark} >&2
${body}${script.input ? '' : ' </dev/null'}
printf '\\036%s %s %s\\n' ${mark} "$?" "$gh_note"; printf '\\036%s\\n' ${mark} >&2; ${script.input ? 'exit; ' : ''}}\n`;
}

/** A `sh` at the far end of a channel, which takes scripts on its standard input, one at a time. */
export class FramedShell<Connection extends ShellConnection = ShellConnection> implements Shell {
  readonly connection: Connection;
  /** False once it holds state or privilege. */
  reusable = true;
  readonly #channel: Channel;
  readonly #recycle: () => void;
  readonly #ended = new AbortController();
  #listener: Listener | undefined;
  #exit: Exit | undefined;
  #strayOutput = '';
  #inputSent = false;

  constructor(connection: Connection, channel: Channel, recycle: () => void) {
    this.connection = connection;
    this.#channel = channel;
    this.#recycle = recycle;
    const strayOutput = (chunk: Buffer) =>
      (this.#strayOutput = (this.#strayOutput + chunk.toString()).slice(-500));
    channel.stdout.on('data', (chunk: Buffer) =>
      this.#listener ? this.#listener.stdout(chunk) : strayOutput(chunk),
    );
    channel.stderr.on('data', (chunk: Buffer) =>
      this.#listener ? this.#listener.stderr(chunk) : strayOutput(chunk),
    );
    channel.events.on('exit', (code: number | null, signal?: string | null) => {
      this.#exit = { code, signal: signal ?? null, note: '' };
      // It has printed all, as it does after input. On a slow line its exit status overtakes that.
      if (this.#inputSent && code === 0) return;
      setTimeout(() => {
        // Something still holds the output, and that may be the script itself.
        this.#exit = { code, signal: null, note: '' };
        this.close();
      }, DRAIN_MS).unref();
    });
    channel.events.on('error', () => this.close());
    channel.events.on('close', (code?: number | null) => {
      // A shell that ends at once may have done so before anybody listened.
      if (typeof code === 'number') this.#exit ??= { code, signal: null, note: '' };
      setImmediate(() => this.close());
    });
  }

  get open(): boolean {
    return !this.#ended.signal.aborted && this.connection.alive && this.#exit === undefined;
  }

  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  listen(listener: Listener | undefined): void {
    this.#listener = listener;
    if (this.ended.aborted) listener?.closed(this.#exit);
  }

  write(text: string): void {
    if (this.open) this.#channel.stdin.write(text);
  }

  /** Unless the shell condition `loginIsCurrent` holds, nothing runs and `StaleLogin` is thrown. */
  run(script: Script, loginIsCurrent = ':'): Promise<Exit> {
    if (script.inPlace || script.input) this.reusable = false;
    const mark = randomBytes(12).toString('hex');
    const [out, err] = [new Frame(`\x1e${mark}`, script.unbuffered), new Frame(`\x1e${mark}`)];
    const answered = this.connection.expectAnswer();
    let stopListening: () => void = () => undefined;
    let consumed: Promise<unknown> = Promise.resolve();

    return new Promise<Exit>((resolve, reject) => {
      const fail = (error: unknown) => {
        reject(errorOf(error));
        this.close();
      };
      const finishIfComplete = () => {
        if (out.closing === undefined || err.closing === undefined) return;
        const [code, note = ''] = out.closing.split(' ');
        this.#listener = undefined;
        consumed.then(() => resolve({ code: Number(code), signal: null, note }), fail);
      };
      this.listen({
        stdout: (chunk) => {
          const waiting = out.opening === undefined;
          const bytes = out.push(chunk);
          if (waiting && out.opening !== undefined) {
            answered();
            script.began?.(Number(out.opening));
            // Sent only now: a shell reads ahead, and would take the input for more script.
            if (script.input) this.#sendInput(script.input).catch(fail);
          }
          const work = bytes.length > 0 ? script.stdout?.(bytes) : undefined;
          if (work instanceof Promise) {
            this.#channel.stdout.pause();
            consumed = work.then(() => this.#channel.stdout.resume(), fail);
          }
          finishIfComplete();
        },
        stderr: (chunk) => {
          const bytes = err.push(chunk);
          if (bytes.length > 0) script.stderr?.(bytes);
          finishIfComplete();
        },
        closed: (exit) => {
          if (out.preamble.includes(`stale-${mark}`)) reject(new StaleLogin('The login is out of date.'));
          else if (exit?.signal && out.opening !== undefined) resolve(exit);
          // A signal may have come before the script, or have swallowed the opening line of one that ran.
          else if (exit && !exit.signal && out.opening === undefined)
            reject(noShell(this.#strayOutput + out.preamble + err.preamble));
          else reject(new ConnectionLost('The connection to the server was lost.'));
        },
      });
      stopListening = onAbort(script.signal, fail);
      this.write(framed(script, mark, loginIsCurrent));
    }).finally(() => {
      answered();
      stopListening();
    });
  }

  async #sendInput(input: AsyncIterable<Uint8Array>): Promise<void> {
    this.#inputSent = true;
    for await (const chunk of input) {
      await this.connection.backpressure?.();
      if (!this.open) return;
      await unlessAborted(new Promise((sent) => this.#channel.stdin.write(chunk, sent)), this.ended);
      freeBuffersAfter(chunk.length);
    }
    this.#channel.stdin.end();
  }

  release(): void {
    const isIdle = this.open && !this.#listener;
    if (isIdle && !this.reusable && !this.#inputSent) this.#channel.markIdle?.();
    if (isIdle && this.reusable) this.#recycle();
    else this.close();
  }

  close(): void {
    if (this.ended.aborted) return;
    const listener = this.#listener;
    this.#listener = undefined;
    listener?.closed(this.#exit);
    this.#ended.abort(CLOSED);
    this.#channel.stdout.resume();
    if (this.connection.alive) this.#channel.close();
  }
}
