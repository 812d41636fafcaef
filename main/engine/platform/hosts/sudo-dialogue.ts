/** One attempt to turn a shell into another account's: the line that starts it, and the answers to sudo. */
import { randomBytes } from 'node:crypto';
import type { FramedShell } from '../shell/framed-shell.ts';
import { ConnectionLost } from './host.ts';
import { StaleLogin } from './no-shell.ts';
import { quote } from '../shell/quote.ts';
import { onAbort, reasonOf } from '../async/signals.ts';

const ANSWER_MS = 30_000;
const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export interface SudoTarget {
  name: string;
  uid: number;
}

export type SudoResult =
  'entered' | 'wants_password' | 'wrong_password' | 'wants_terminal' | 'no_program' | 'refused' | 'silent';

export class SudoDialogue {
  /** Whether the password went out. */
  sent = false;
  readonly #mark = randomBytes(12).toString('hex');
  readonly #target: SudoTarget;
  #stdout = '';
  #stderr = '';
  #pid: string | undefined;

  constructor(target: SudoTarget) {
    this.#target = target;
  }

  /** The last that sudo and the login modules said. */
  get lastOutput(): string {
    const all = `${this.#stdout}\n${this.#stderr}`.replaceAll(new RegExp(`${this.#mark}(\\?|.*)`, 'g'), '');
    return all.trim().split(/\n+/).slice(-3).join(' ').replace(/\.$/, '');
  }

  /** Root needs no sudo, and its own variables are not handed to a lesser account. */
  line(from: { root: boolean }, passwordless: boolean): string {
    const mark = this.#mark;
    const name = quote(this.#target.name);
    const shell = `-c ${quote(`unset LC_ALL; echo "${mark}!$(id -u)"; exec sh`)}`;
    const as = `-u ${name}`;
    const clean = `env -i PATH=${SYSTEM_PATH} \${LANG:+"LANG=$LANG"}`;
    // -k ignores and leaves no cached login, so the assistant's own `sudo` gains nothing from this one.
    const sudo = `env LC_ALL=C sudo -k -H ${passwordless ? '-n' : `-S -p '${mark}?'`} ${as} -- sh ${shell}`;
    const attempts = Object.entries({
      ...(from.root && { runuser: `${clean} runuser ${as} -- sh ${shell}` }),
      sudo,
      ...(from.root && { su: `${clean} su -s /bin/sh ${name} ${shell}` }),
    }).map(([program, start]) => `command -v ${program} >/dev/null && exec ${start}`);
    return `{ echo "${mark}=$$"; ${attempts.join('; ')}; echo ${mark}-; exit; }\n`;
  }

  /** Goes before the line. Unless the shell condition holds, `follow` throws `StaleLogin`. */
  onlyIf(loginIsCurrent: string): string {
    return `${loginIsCurrent} || { echo ${this.#mark}-stale; exit; }; `;
  }

  /**
   * Ends a sudo that waits at its prompt, from another shell. The end of its input, or any signal that it can
   * catch, would count as a wrong password towards locking the account.
   */
  get killScript(): string | undefined {
    const process = `/proc/${this.#pid ?? ''}/cmdline`;
    return (
      this.#pid && `[ ! -r ${process} ] || grep -q ${this.#mark} ${process} && kill -s KILL ${this.#pid}`
    );
  }

  /** Sends the password once at most, and only when sudo asks. */
  follow(shell: FramedShell, password: string | undefined, signal: AbortSignal): Promise<SudoResult> {
    const mark = this.#mark;
    const { promise, resolve, reject } = Promise.withResolvers<SudoResult>();
    const timer = setTimeout(() => resolve('silent'), ANSWER_MS);
    const answered = shell.connection.expectAnswer();
    // Until its process id is known, sudo could not be ended without a failure being counted.
    const stopListening = onAbort(signal, (reason) => this.#pid && reject(reason));

    const onOutput = () => {
      this.#pid ??= new RegExp(`${mark}=(\\d+)\n`).exec(this.#stdout)?.[1];
      const uid = new RegExp(`${mark}!(.*)\n`).exec(this.#stdout)?.[1];
      const prompts = this.#stderr.split(`${mark}?`).length - 1;
      if (signal.aborted && this.#pid) reject(reasonOf(signal));
      else if (this.#stdout.includes(`${mark}-stale\n`)) reject(new StaleLogin('The login is out of date.'));
      else if (uid !== undefined) resolve(uid === String(this.#target.uid) ? 'entered' : 'refused');
      else if (this.#stdout.includes(`${mark}-\n`)) resolve('no_program');
      else if (prompts === 0 || this.#pid === undefined) return;
      else if (password === undefined) resolve('wants_password');
      else if (prompts > 1) resolve('wrong_password');
      else if (!this.sent) {
        this.sent = true;
        answered();
        timer.refresh();
        shell.write(`${password}\n`);
      }
    };
    shell.listen({
      stdout: (chunk) => {
        this.#stdout = (this.#stdout + chunk.toString()).slice(-4000);
        onOutput();
      },
      stderr: (chunk) => {
        this.#stderr = (this.#stderr + chunk.toString()).slice(-4000);
        onOutput();
      },
      closed: (exit) => {
        if (!exit && !this.#stderr) reject(new ConnectionLost('The connection to the server was lost.'));
        else if (/must have a tty/.test(this.#stderr)) resolve('wants_terminal');
        else resolve(this.sent && /incorrect password/.test(this.#stderr) ? 'wrong_password' : 'refused');
      },
    });
    return promise.finally(() => {
      answered();
      clearTimeout(timer);
      stopListening();
      shell.listen(undefined);
    });
  }
}
