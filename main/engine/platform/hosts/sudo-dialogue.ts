/** One attempt to turn a shell into another account's: the answers to sudo, doas or su. */
import { randomBytes } from 'node:crypto';
import type { FramedShell } from '../shell/framed-shell.ts';
import { ConnectionLost } from './host.ts';
import { StaleLogin } from './no-shell.ts';
import { onAbort, reasonOf } from '../async/signals.ts';
import { switchLine, type Switch } from './sudo-lines.ts';
import type { LentTerminal } from './sudo-terminal.ts';

const ANSWER_MS = 30_000;
const KEPT_CHARACTERS = 4000;
/** Neither doas nor su can be told what to ask. Any other question, as for a code or a new password, gets no answer. */
const PROMPT = /(?:^|[\r\n])(?:doas \(.*\) password|(?:root's )?Password): ?$/;
const WANTS_TERMINAL = /must have a tty|^doas: (Auth\w+ required|a password is required)/m;

export type SudoResult =
  'entered' | 'wants_password' | 'wrong_password' | 'wants_terminal' | 'no_program' | 'refused' | 'silent';

export class SudoDialogue {
  readonly #mark = randomBytes(12).toString('hex');
  readonly #to: Switch;
  #sent: string | undefined;
  #stdout = '';
  #stderr = '';
  /** What the terminal has shown since the program started, or since it got the password. */
  #screen = '';
  #started = false;
  #pid: string | undefined;
  #onOutput: (() => void) | undefined;

  constructor(to: Switch) {
    this.#to = to;
  }

  /** Whether the password went out. */
  get sent(): boolean {
    return this.#sent !== undefined;
  }

  /** Whether the terminal got as far as starting the program. */
  get started(): boolean {
    return this.#started;
  }

  get line(): string {
    return switchLine(this.#to, this.#mark);
  }

  /** The last that the program and the login modules said. */
  get lastOutput(): string {
    const all = [this.#stdout, this.#screen, this.#stderr]
      .join('\n')
      .replaceAll(new RegExp(`${this.#mark}(\\?|.*)`, 'g'), '');
    const lines = all.split(/[\r\n]/).map((line) => line.trim());
    const said = lines.filter((line) => line !== '' && line !== this.#sent);
    return said.slice(-3).join(' ').replace(/\.$/, '');
  }

  /** Goes before the line. Unless the shell condition holds, `follow` throws `StaleLogin`. */
  onlyIf(loginIsCurrent: string): string {
    return `${loginIsCurrent} || { echo ${this.#mark}-stale; exit; }; `;
  }

  /**
   * Ends a program that waits at its prompt, from another shell. The end of its input, or any signal that it can
   * catch, would count as a wrong password towards locking the account.
   */
  get killScript(): string | undefined {
    const process = `/proc/${this.#pid ?? ''}/cmdline`;
    return (
      this.#pid && `[ ! -r ${process} ] || grep -q ${this.#mark} ${process} && kill -s KILL ${this.#pid}`
    );
  }

  /** What comes before the mark is from the login's start-up files, whose questions are not the program's. */
  readonly seeTerminal = (text: string): void => {
    const [before = '', after] = (this.#screen + text).split(`${this.#mark}>`);
    this.#started ||= after !== undefined;
    this.#screen = (after ?? before).slice(-KEPT_CHARACTERS);
    this.#onOutput?.();
  };

  get #asksOnTerminal(): boolean {
    return this.#to.by === 'doas' || this.#to.by === 'su';
  }

  /** Whether a prompt waits for an answer. */
  get #isAsking(): boolean {
    if (this.#asksOnTerminal) return this.#started && PROMPT.test(this.#screen);
    return this.#stderr.split(`${this.#mark}?`).length - 1 > Number(this.sent);
  }

  /** Each su words its failure in its own way, and a password that may be wrong must not be sent again. */
  get #failure(): SudoResult {
    if (WANTS_TERMINAL.test(this.#stderr)) return 'wants_terminal';
    const mayBeWrong = this.#asksOnTerminal || /incorrect password/.test(this.#stderr);
    return this.sent && mayBeWrong ? 'wrong_password' : 'refused';
  }

  /** Sends the password once at most, and only when the program asks. */
  follow(
    shell: FramedShell,
    terminal: LentTerminal | undefined,
    password: string | undefined,
    signal: AbortSignal,
  ): Promise<SudoResult> {
    const mark = this.#mark;
    const { promise, resolve, reject } = Promise.withResolvers<SudoResult>();
    const timer = setTimeout(() => resolve('silent'), ANSWER_MS);
    const answered = shell.connection.expectAnswer();
    // Until its process id is known, the program could not be ended without a failure being counted.
    const stopListening = onAbort(signal, (reason) => this.#pid && reject(reason));

    const onOutput = (this.#onOutput = () => {
      this.#pid ??= new RegExp(`${mark}=(\\d+)\n`).exec(this.#stdout)?.[1];
      const uid = new RegExp(`${mark}!(.*)\n`).exec(this.#stdout)?.[1];
      if (signal.aborted && this.#pid) reject(reasonOf(signal));
      else if (this.#stdout.includes(`${mark}-stale\n`)) reject(new StaleLogin('The login is out of date.'));
      else if (uid !== undefined) resolve(uid === String(this.#to.uid) ? 'entered' : 'refused');
      else if (this.#stdout.includes(`${mark}-\n`)) resolve('no_program');
      else if (!this.#isAsking || this.#pid === undefined) return;
      else if (password === undefined) resolve('wants_password');
      else if (this.sent) resolve('wrong_password');
      else {
        this.#sent = password;
        this.#screen = '';
        answered();
        timer.refresh();
        if (this.#asksOnTerminal) terminal?.type(`${password}\n`);
        else shell.write(`${password}\n`);
      }
    });
    const settle = (lost: boolean) =>
      lost ? reject(new ConnectionLost('The connection to the server was lost.')) : resolve(this.#failure);
    shell.listen({
      stdout: (chunk) => {
        this.#stdout = (this.#stdout + chunk.toString()).slice(-KEPT_CHARACTERS);
        onOutput();
      },
      stderr: (chunk) => {
        this.#stderr = (this.#stderr + chunk.toString()).slice(-KEPT_CHARACTERS);
        onOutput();
      },
      closed: (exit) => {
        if (!terminal) settle(!exit && !this.#stderr);
        // The terminal may be on another connection, and would wait for its line for ever.
        else if (!shell.connection.alive) settle(true);
        else void terminal.ended.then((lost) => settle(lost || !shell.connection.alive));
      },
    });
    return promise.finally(() => {
      answered();
      clearTimeout(timer);
      stopListening();
      shell.listen(undefined);
      this.#onOutput = undefined;
    });
  }
}
