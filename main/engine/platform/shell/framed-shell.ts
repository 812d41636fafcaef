import { randomBytes } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { errorOf } from '../../../contract/refusal.ts';
import { ConnectionLost, type Exit, type Script, type Shell } from '../hosts/host.ts';
import { onAbort, unlessAborted } from '../async/signals.ts';
import { Frame } from './frame.ts';
import { noShell, StaleLogin } from '../hosts/no-shell.ts';

/** What a shell's streams travel over. */
export interface Wire {
  readonly alive: boolean;
  /** Gives the wire up if it stays wholly silent until the returned function is called. */
  expectAnswer(): () => void;
  /** Pending while so much waits to be sent that more would hold up the wire's other users. */
  uncongested?(): Promise<unknown> | undefined;
}

export interface ShellStreams {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Emits `exit` with the code and the signal, `close` and `error`. */
  events: EventEmitter;
  close(): void;
}

export interface Listener {
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
  /** `exit` is undefined when the server never said how the shell ended. */
  gone(exit: Exit | undefined): void;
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
export class FramedShell<Carrier extends Wire = Wire> implements Shell {
  readonly connection: Carrier;
  /** False once it holds state or privilege. */
  reusable = true;
  readonly #streams: ShellStreams;
  readonly #recycle: () => void;
  readonly #ended = new AbortController();
  #listener: Listener | undefined;
  #exit: Exit | undefined;
  #unheard = '';
  #fed = false;

  constructor(connection: Carrier, streams: ShellStreams, recycle: () => void) {
    this.connection = connection;
    this.#streams = streams;
    this.#recycle = recycle;
    const unheard = (chunk: Buffer) => (this.#unheard = (this.#unheard + chunk.toString()).slice(-500));
    streams.stdout.on('data', (chunk: Buffer) =>
      this.#listener ? this.#listener.stdout(chunk) : unheard(chunk),
    );
    streams.stderr.on('data', (chunk: Buffer) =>
      this.#listener ? this.#listener.stderr(chunk) : unheard(chunk),
    );
    streams.events.on('exit', (code: number | null, signal?: string | null) => {
      this.#exit = { code, signal: signal ?? null, note: '' };
      // It has printed all, as it does after input. On a slow line the news of its exit overtakes that.
      if (this.#fed && code === 0) return;
      setTimeout(() => {
        // Something still holds the output, and that may be the script itself.
        this.#exit = { code, signal: null, note: '' };
        this.close();
      }, DRAIN_MS).unref();
    });
    streams.events.on('error', () => this.close());
    streams.events.on('close', (code?: number | null) => {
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
    if (this.ended.aborted) listener?.gone(this.#exit);
  }

  write(text: string): void {
    if (this.open) this.#streams.stdin.write(text);
  }

  /** Unless the shell condition `loginIsCurrent` holds, nothing runs and `StaleLogin` is thrown. */
  run(script: Script, loginIsCurrent = ':'): Promise<Exit> {
    if (script.inPlace || script.input) this.reusable = false;
    const mark = randomBytes(12).toString('hex');
    const [out, err] = [new Frame(`\x1e${mark}`), new Frame(`\x1e${mark}`)];
    const answered = this.connection.expectAnswer();
    let stopListening: () => void = () => undefined;
    let consumed: Promise<unknown> = Promise.resolve();

    return new Promise<Exit>((resolve, reject) => {
      const fail = (error: unknown) => {
        reject(errorOf(error));
        this.close();
      };
      const finishIfWhole = () => {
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
            if (script.input) this.#feed(script.input).catch(fail);
          }
          const work = bytes.length > 0 ? script.stdout?.(bytes) : undefined;
          if (work instanceof Promise) {
            this.#streams.stdout.pause();
            consumed = work.then(() => this.#streams.stdout.resume(), fail);
          }
          finishIfWhole();
        },
        stderr: (chunk) => {
          const bytes = err.push(chunk);
          if (bytes.length > 0) script.stderr?.(bytes);
          finishIfWhole();
        },
        gone: (exit) => {
          if (out.preamble.includes(`stale-${mark}`)) reject(new StaleLogin('The login is out of date.'));
          // A signal may also have swallowed the opening line of a script that ran.
          else if (exit?.signal) resolve(exit);
          else if (exit && out.opening === undefined)
            reject(noShell(this.#unheard + out.preamble + err.preamble));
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

  async #feed(input: AsyncIterable<Uint8Array>): Promise<void> {
    this.#fed = true;
    for await (const chunk of input) {
      await this.connection.uncongested?.();
      if (!this.open) return;
      await unlessAborted(new Promise((sent) => this.#streams.stdin.write(chunk, sent)), this.ended);
    }
    this.#streams.stdin.end();
  }

  release(): void {
    if (this.reusable && this.open && !this.#listener) this.#recycle();
    else this.close();
  }

  close(): void {
    if (this.ended.aborted) return;
    const listener = this.#listener;
    this.#listener = undefined;
    listener?.gone(this.#exit);
    this.#ended.abort(CLOSED);
    this.#streams.stdout.resume();
    if (this.connection.alive) this.#streams.close();
  }
}
