import { PassThrough } from 'node:stream';
import { errorOf } from '../../../../contract/refusal.ts';
import { freeBuffersAfter } from '../../../platform/async/garbage.ts';
import type { Remote, Shell } from '../../../platform/hosts/host.ts';
import { capture } from '../../../platform/shell/capture.ts';
import { fileError } from '../server/errors.ts';

interface PacedScript {
  /** Prints one block, and another for each line of input. */
  text: string;
  path: string;
  /** The most that it may have printed and nobody has taken. */
  aheadBytes: number;
  signal: AbortSignal;
}

/**
 * Takes exact amounts from what a script prints. The bytes wait in one ring: packets that waited in their own buffers
 * would grow old, and freeing those costs more than all the rest of a download.
 */
export class BlockReader {
  readonly #ring: Buffer;
  readonly #requests = new PassThrough();
  #received = 0;
  #taken = 0;
  #ending: Error | 'complete' | undefined;
  #wake: (() => void) | undefined;

  constructor(remote: Remote, shell: Shell, { text, path, aheadBytes, signal }: PacedScript) {
    this.#ring = Buffer.allocUnsafe(aheadBytes);
    void capture(shell, { text, input: this.#requests, stdout: (chunk) => this.#store(chunk), signal })
      .then(({ code, stderr }) =>
        code === 0 ? 'complete' : fileError(remote, `${path} could not be read`, stderr),
      )
      .catch(errorOf)
      .then((ending) => {
        this.#ending ??= ending;
        this.#requests.end();
        this.#wake?.();
      });
  }

  askForBlock(): void {
    if (!this.#ending) this.#requests.write('\n');
  }

  /** Returns whether there were that many. A chunk is overwritten once the next is asked for. */
  async *take(bytes: number): AsyncGenerator<Buffer, boolean> {
    for (const end = this.#taken + bytes; this.#taken < end;) {
      if (this.#ending instanceof Error) throw this.#ending;
      const start = this.#taken % this.#ring.length;
      const chunk = this.#ring.subarray(start, start + Math.min(end, this.#received) - this.#taken);
      if (chunk.length > 0) yield chunk;
      else if (this.#ending) return false;
      else await new Promise<void>((resolve) => (this.#wake = resolve));
      this.#taken += chunk.length;
    }
    return true;
  }

  async text(bytes: number): Promise<string> {
    let text = '';
    for await (const chunk of this.take(bytes)) text += chunk.toString();
    return text;
  }

  #store(chunk: Buffer): void {
    if (this.#received + chunk.length - this.#taken > this.#ring.length) {
      this.#ending ??= new Error('The server sent more of the file than it was asked for');
    } else if (!this.#ending) {
      chunk.copy(this.#ring, 0, chunk.copy(this.#ring, this.#received % this.#ring.length));
      this.#received += chunk.length;
    }
    freeBuffersAfter(chunk.length);
    this.#wake?.();
  }
}
