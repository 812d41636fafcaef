import { randomBytes } from 'node:crypto';
import { Refusal } from '../../contract/refusal.ts';
import { capture } from './capture.ts';
import type { FramedShell } from './framed-shell.ts';
import { ConnectionLost, type Access, type Facts, type Host } from './host.ts';
import { quote } from './quote.ts';
import { onAbort, Turns } from './waiting.ts';

export interface SudoPassword {
  /** From the keychain, or from the owner. Called only once sudo has asked. */
  obtain(access: Access): Promise<string>;
  judged(password: string, right: boolean): void;
}

class NeedsTerminal extends Error {}

const ANSWER_MS = 30_000;

const failed = (cause: string) => new Refusal('sudo_failed', `${cause} Nothing ran as root.`);

/** Turns ordinary shells into root's. */
export class Sudo {
  readonly #password: SudoPassword;
  readonly #host: Host;
  readonly #openShell: (access: Access) => Promise<FramedShell>;
  readonly #turns = new Turns();
  #asksNothing = false;
  #needsTerminal = false;
  #lastFailure: Refusal | undefined;

  constructor(password: SudoPassword, host: Host, openShell: (access: Access) => Promise<FramedShell>) {
    this.#password = password;
    this.#host = host;
    this.#openShell = openShell;
  }

  /** Root's shell if that is asked for, and an ordinary one otherwise. */
  async shellFor(access: Access, facts: Facts): Promise<FramedShell> {
    if (!access.sudo || facts.uid === 0) return this.#openShell(access);
    if (facts.programs.has('sudo')) return this.#rootShell(access);
    throw new Refusal('sudo_failed', 'This server has no sudo. The owner can install it, or log in as root.');
  }

  /** While sudo asks for a password, calls take turns, and one failure ends those in line: one attempt in all. */
  async #rootShell(access: Access): Promise<FramedShell> {
    const earlier = this.#lastFailure;
    // Outside the turn, or a call that waits for room would hold up the one that makes room.
    const shell = await this.#openShell(access);
    if (this.#asksNothing) return this.#elevate(shell, access);
    try {
      return await this.#turns.take('', access.signal, () => {
        if (this.#lastFailure && this.#lastFailure !== earlier) throw this.#lastFailure;
        return this.#elevate(shell, access);
      });
    } catch (error) {
      shell.release();
      throw error;
    }
  }

  async #elevate(shell: FramedShell, access: Access): Promise<FramedShell> {
    shell.reusable = false;
    const mark = randomBytes(12).toString('hex');
    // -k ignores and leaves no cached login, so the assistant's own `sudo` gains nothing from this one.
    const line = `exec env LC_ALL=C sudo -k -H -S -p '${mark}?' -- sh -c 'unset LC_ALL; echo ${mark}!; exec sh'\n`;
    try {
      if (this.#needsTerminal) await this.#startOnTerminal(shell, line, access);
      else shell.write(line);
      await this.#answer(shell, mark, access);
      return shell;
    } catch (error) {
      shell.close();
      if (error instanceof NeedsTerminal) {
        this.#needsTerminal = true;
        return this.#elevate(await this.#openShell({ ...access, reserve: true }), access);
      }
      if (error instanceof Refusal && error.code === 'sudo_failed') this.#lastFailure = error;
      throw error;
    }
  }

  /**
   * For `Defaults requiretty`. A terminal would merge the two streams and mangle bytes, so a second
   * channel only lends sudo its terminal, while the data passes through pipes to the plain channel.
   */
  async #startOnTerminal(shell: FramedShell, line: string, access: Access): Promise<void> {
    const made = await capture(shell, {
      text: 'd=$(mktemp -d) && mkfifo "$d/i" "$d/o" "$d/e" && printf %s "$d"',
      signal: access.signal,
    });
    if (made.code !== 0)
      throw failed(`sudo wants a terminal, and its pipes could not be made: ${made.stderr}.`);
    const pipes = quote(made.stdout.toString());
    const terminal = await this.#host.openPty(
      {
        size: { cols: 80, rows: 24 },
        run: ['sh'],
        output: () => undefined,
        ended: () => setTimeout(() => shell.close(), 1000).unref(),
      },
      access.signal,
    );
    // The root shell gets a moment to see the end of its input and tidy up before it is hung up on.
    onAbort(shell.ended, () => setTimeout(() => terminal.close(), 1000).unref());
    terminal.write(`unset HISTFILE; exec <${pipes}/i >${pipes}/o 2>${pipes}/e; rm -r ${pipes}; ${line}`);
    const relay = `cat ${pipes}/o & cat ${pipes}/e >&2 & cat >${pipes}/i; wait; exit`;
    shell.write(`{ ${relay}; }\n`);
  }

  #answer(shell: FramedShell, mark: string, access: Access): Promise<void> {
    let [out, said] = ['', ''];
    let prompts = 0;
    let sent: string | undefined;
    let timer: NodeJS.Timeout | undefined;
    let stopListening: () => void = () => undefined;
    const words = () => said.replaceAll(`${mark}?`, '').trim().split('\n').slice(-3).join(' ');
    const answered = shell.connection.expectAnswer();

    return new Promise<void>((resolve, reject) => {
      const expect = () => {
        timer = setTimeout(() => reject(failed(`sudo did not answer. It said: ${words()}.`)), ANSWER_MS);
      };
      const wrong = (password: string) => {
        this.#password.judged(password, false);
        reject(
          failed(
            'sudo did not accept the password, and Gatehouse tried it only once. The next call with sudo asks the owner for it in the window.',
          ),
        );
      };
      const send = async () => {
        this.#asksNothing = false;
        answered();
        clearTimeout(timer);
        sent = await this.#password.obtain({
          ...access,
          signal: AbortSignal.any([access.signal, shell.ended]),
        });
        shell.write(`${sent}\n`);
        expect();
      };
      expect();
      stopListening = onAbort(access.signal, reject);
      shell.listen({
        stdout: (chunk) => {
          out = (out + chunk.toString()).slice(-1000);
          if (!out.includes(`${mark}!\n`)) return;
          this.#asksNothing = sent === undefined;
          if (sent !== undefined) this.#password.judged(sent, true);
          resolve();
        },
        stderr: (chunk) => {
          said = (said + chunk.toString()).slice(-4000);
          const seen = said.split(`${mark}?`).length - 1;
          if (seen > prompts && sent !== undefined) wrong(sent);
          else if (seen > prompts) send().catch(reject);
          prompts = seen;
        },
        gone: (exit) => {
          if (!exit && !said) reject(new ConnectionLost('The connection to the server was lost.'));
          else if (/must have a tty/.test(said) && !this.#needsTerminal) reject(new NeedsTerminal());
          else if (sent !== undefined && /incorrect password/.test(said)) wrong(sent);
          else reject(failed(`sudo refused: ${words()}. The owner can check this account's sudo rights.`));
        },
      });
    }).finally(() => {
      answered();
      clearTimeout(timer);
      stopListening();
      shell.listen(undefined);
    });
  }
}
