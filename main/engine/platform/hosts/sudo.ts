import { Refusal, withAdvice, type Wording } from '../../../contract/refusal.ts';
import { KeyedMutex } from '../async/keyed-mutex.ts';
import { onAbort } from '../async/signals.ts';
import { capture } from '../shell/capture.ts';
import type { FramedShell } from '../shell/framed-shell.ts';
import { quote } from '../shell/quote.ts';
import type { Access, Facts, Host } from './host.ts';
import { SudoDialogue, type SudoTarget, type SudoResult } from './sudo-dialogue.ts';

export interface SudoPassword {
  /** One that Gatehouse has, and that sudo has not turned down. */
  stored(): string | undefined;
  /** Asks the owner, and throws if they give none. */
  ask(access: Access): Promise<string>;
  report(password: string, accepted: boolean): void;
}

interface Request {
  access: Access;
  target: SudoTarget;
  root: boolean;
  loginIsCurrent: string;
}

const KILL_MS = 10_000;

function failed({ user = 'root' }: Access, cause: string | Wording): Refusal {
  const { owner, assistant } = typeof cause === 'string' ? { owner: cause, assistant: cause } : cause;
  const outcome = `Nothing ran as ${user}.`;
  return new Refusal('sudo_failed', { owner: `${owner} ${outcome}`, assistant: `${assistant} ${outcome}` });
}

function causeOf(result: SudoResult, output: string, { root }: Request): string | Wording {
  switch (result) {
    case 'wrong_password':
      return withAdvice(
        'sudo did not accept the password, and Gatehouse tried it only once. It is wrong, or the account is locked for a while after earlier failures.',
        'The next call with sudo asks the owner for it in the window.',
      );
    case 'no_program':
      return root
        ? 'This server has none of runuser, sudo and su. One of them must be installed.'
        : 'This server has no sudo. It must be installed, or Gatehouse must log in as root.';
    case 'silent':
      return `sudo did not answer. It said: ${output}.`;
    default:
      return root
        ? `The server refused: ${output}.`
        : `sudo refused: ${output}. This account may lack the sudo rights for that.`;
  }
}

async function lookUp(shell: FramedShell, name: string, signal: AbortSignal): Promise<SudoTarget> {
  const { stdout, code, stderr } = await capture(shell, { text: `id -u -- ${quote(name)}`, signal });
  const uid = stdout.toString().trim();
  if (name && code === 0 && /^\d+$/.test(uid)) return { name, uid: Number(uid) };
  if (code === 0 || code === 1)
    throw new Refusal('not_found', `The server has no account "${name}". Nothing ran.`);
  throw new Refusal('sudo_failed', `The account "${name}" could not be looked up: ${stderr}. Nothing ran.`);
}

/** Turns ordinary shells into root's or another account's. */
export class Sudo {
  readonly #password: SudoPassword;
  readonly #host: Host;
  readonly #openShell: (access: Access) => Promise<FramedShell>;
  readonly #mutex = new KeyedMutex();
  /** The accounts for which sudo wanted no password the last time, so that calls need not queue. */
  readonly #passwordless = new Set<string>();
  #needsTerminal = false;
  #lastFailure: Refusal | undefined;

  constructor(password: SudoPassword, host: Host, openShell: (access: Access) => Promise<FramedShell>) {
    this.#password = password;
    this.#host = host;
    this.#openShell = openShell;
  }

  /**
   * A shell of the account that is asked for, and never of another. Unless the shell condition `loginIsCurrent`
   * holds, sudo is not started and `StaleLogin` is thrown.
   */
  async shellFor(access: Access, facts: Facts, loginIsCurrent = ':'): Promise<FramedShell> {
    const earlier = this.#lastFailure;
    // Outside the mutex, or a call that waits for a channel would hold up the one that frees a channel.
    const shell = await this.#openShell(access);
    if (!access.sudo && access.user === undefined) return shell;
    try {
      const target =
        access.user === undefined
          ? { name: 'root', uid: 0 }
          : await lookUp(shell, access.user, access.signal);
      if (target.uid === facts.uid) return shell;
      const request = { access, target, root: facts.uid === 0, loginIsCurrent };
      const needsNoPassword =
        request.root || access.passwordless === true || this.#passwordless.has(target.name);
      const entered = needsNoPassword ? await this.#attempt(shell, request, undefined) : undefined;
      return entered ?? (await this.#withPassword(needsNoPassword ? undefined : shell, request, earlier));
    } catch (error) {
      shell.release();
      throw error;
    }
  }

  /** Calls run one at a time, and a password that is wrong or declined ends those that wait: one attempt in all. */
  #withPassword(unused: FramedShell | undefined, request: Request, earlier: Refusal | undefined) {
    const { access } = request;
    return this.#mutex.run('', access.signal, async () => {
      if (this.#lastFailure && this.#lastFailure !== earlier) throw this.#lastFailure;
      let entered = await this.#attempt(unused, request, this.#password.stored());
      while (!entered) {
        // No sudo runs meanwhile, so neither its time limit nor a lost connection counts as a failure.
        const password = await this.#password.ask(access).catch((error: unknown) => {
          if (!access.signal.aborted && error instanceof Refusal) this.#lastFailure = error;
          throw error;
        });
        entered = await this.#attempt(undefined, request, password);
      }
      return entered;
    });
  }

  /** Undefined when sudo wants a password and none was given. */
  async #attempt(
    unused: FramedShell | undefined,
    request: Request,
    password: string | undefined,
  ): Promise<FramedShell | undefined> {
    const { access, target, loginIsCurrent } = request;
    const shell = unused ?? (await this.#openShell({ ...access, reserve: true }));
    shell.reusable = false;
    const dialogue = new SudoDialogue(target);
    const line = dialogue.line(request, access.passwordless ?? false);
    const onTerminal = this.#needsTerminal;
    let result: SudoResult | undefined;
    try {
      if (onTerminal) {
        // A terminal cuts a long line short, and an account may have hundreds of groups.
        await shell.run({ text: ':', signal: access.signal }, loginIsCurrent);
        await this.#startOnTerminal(shell, line, access);
      } else shell.write(dialogue.onlyIf(loginIsCurrent) + line);
      result = await dialogue.follow(shell, password, access.signal);
    } finally {
      if (result !== 'entered') await this.#abandon(shell, dialogue);
    }
    if (password !== undefined && dialogue.sent && (result === 'entered' || result === 'wrong_password'))
      this.#password.report(password, result === 'entered');
    if (result === 'entered' && !dialogue.sent) this.#passwordless.add(target.name);
    else this.#passwordless.delete(target.name);

    if (result === 'entered') return shell;
    if (result === 'wants_password') return undefined;
    this.#needsTerminal = result === 'wants_terminal';
    if (this.#needsTerminal && !onTerminal) return this.#attempt(undefined, request, password);
    const failure = failed(access, causeOf(result, dialogue.lastOutput, request));
    if (dialogue.sent && result !== 'refused') this.#lastFailure = failure;
    throw failure;
  }

  async #abandon(shell: FramedShell, { killScript }: SudoDialogue): Promise<void> {
    if (shell.open && killScript) {
      const signal = AbortSignal.timeout(KILL_MS);
      const other = await this.#openShell({ signal, reserve: true }).catch(() => undefined);
      await other?.run({ text: killScript, signal }).catch(() => undefined);
      other?.release();
    }
    shell.close();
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
      throw failed(access, `sudo wants a terminal, and its pipes could not be made: ${made.stderr}.`);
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
}
