/** Runs Gatehouse's own scripts as one account. Scripts that are started together share one round trip. */
import { randomBytes } from 'node:crypto';
import { ConnectionLost, type Access, type Facts, type Host, type Shell } from '../hosts/host.ts';

export interface ScriptResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

export interface ScriptRunner {
  /** Those of the account that logs in. */
  readonly facts: Facts;
  readonly isRoot: boolean;
  /** Runs POSIX shell text in a subshell, in the C locale and without input. The script bounds its own output. */
  run(text: string): Promise<ScriptResult>;
}

interface Queued extends PromiseWithResolvers<ScriptResult> {
  text: string;
}

const STDERR_CHARACTERS = 4000;

async function runTogether(shell: Shell, batch: Queued[], signal: AbortSignal): Promise<void> {
  const mark = randomBytes(12).toString('hex');
  const [out, err]: [Buffer[], Buffer[]] = [[], []];
  await shell.run({
    text: batch.map(({ text }) => `(\n${text}\n)\nprintf '${mark}%03d' "$?"; printf ${mark} >&2`).join('\n'),
    stdout: (chunk) => out.push(chunk),
    stderr: (chunk) => err.push(chunk),
    signal,
  });
  const errors = Buffer.concat(err).toString().split(mark);
  let rest = Buffer.concat(out);
  for (const [index, { resolve }] of batch.entries()) {
    const end = rest.indexOf(mark);
    if (end < 0) throw new ConnectionLost('The shell on the server ended early.');
    const next = end + mark.length + 3;
    const stderr = (errors[index] ?? '').slice(0, STDERR_CHARACTERS).trim();
    resolve({ code: Number(rest.toString('latin1', next - 3, next)), stdout: rest.subarray(0, end), stderr });
    rest = rest.subarray(next);
  }
}

/** Holds one shell from the first script until `release`, since one under sudo takes several round trips to open. */
export class HeldShell implements ScriptRunner {
  readonly facts: Facts;
  readonly isRoot: boolean;
  readonly #host: Host;
  readonly #access: Access;
  #shell: Promise<Shell> | undefined;
  #queue: Queued[] = [];
  #sending: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(host: Host, facts: Facts, access: Access) {
    this.#host = host;
    this.#access = access;
    this.facts = facts;
    this.isRoot = access.sudo ? access.user === undefined : facts.uid === 0;
  }

  run(text: string): Promise<ScriptResult> {
    const queued = { text, ...Promise.withResolvers<ScriptResult>() };
    if (this.#queue.push(queued) === 1) this.#sending = this.#sending.then(() => this.#send());
    return queued.promise;
  }

  async #send(): Promise<void> {
    await new Promise((resolve) => setImmediate(resolve));
    const batch = this.#queue.splice(0);
    try {
      await runTogether(await this.open(), batch, this.#access.signal);
    } catch (error) {
      this.release();
      for (const { reject } of batch) reject(error);
    }
  }

  /** The shell that is open, if one is, for a command that follows the scripts. It stays this object's to release. */
  async lend(): Promise<Shell | undefined> {
    const shell = await this.#shell;
    this.#access.voided?.throwIfAborted();
    return shell;
  }

  open(): Promise<Shell> {
    if (this.#closed) return Promise.reject(new ConnectionLost('The job has ended.'));
    return (this.#shell ??= this.#host.shell(this.#access).catch((error: unknown) => {
      this.#shell = undefined;
      throw error;
    }));
  }

  close(): void {
    this.#closed = true;
    this.release();
  }

  /** A later script opens another shell. */
  release(): void {
    void this.#shell?.then(
      (shell) => shell.release(),
      () => undefined,
    );
    this.#shell = undefined;
  }
}
