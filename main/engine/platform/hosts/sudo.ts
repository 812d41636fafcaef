import { Refusal } from '../../../contract/refusal.ts';
import type { RootBy, RootProgram } from '../../../contract/settings.ts';
import { KeyedMutex } from '../async/keyed-mutex.ts';
import { capture } from '../shell/capture.ts';
import type { FramedShell } from '../shell/framed-shell.ts';
import { quote } from '../shell/quote.ts';
import { NoTerminal } from '../transport/transport.ts';
import { ConnectionLost, type Access, type Facts, type Host } from './host.ts';
import { SudoDialogue, type SudoResult } from './sudo-dialogue.ts';
import { causeOf, failed } from './sudo-failures.ts';
import { rootProgramOf, type Switch } from './sudo-lines.ts';
import { startOnTerminal, type LentTerminal } from './sudo-terminal.ts';

export interface SudoPassword {
  /** One that Gatehouse has, and that the program has not turned down. */
  stored(): string | undefined;
  /** Asks the owner, and throws if they give none. */
  ask(access: Access): Promise<string>;
  report(password: string, accepted: boolean): void;
}

export interface SudoSettings {
  /** The owner's choice as it is now. A login may outlast an edit of the server. */
  rootBy(): RootBy;
  passwords: Record<RootProgram, SudoPassword>;
}

type Target = Pick<Switch, 'name' | 'uid'>;

interface Request<By = Switch['by']> {
  access: Access;
  target: Target;
  by: By;
  loginIsCurrent: string;
  /** The shell is one that su gave, so a new channel could not take its place. */
  isSecondStep?: true;
}

const KILL_MS = 10_000;
const ROOT: Target = { name: 'root', uid: 0 };

const keyOf = ({ by, target }: Request) => `${by} ${target.name}`;

async function lookUp(shell: FramedShell, name: string, signal: AbortSignal): Promise<Target> {
  const { stdout, code, stderr } = await capture(shell, { text: `id -u -- ${quote(name)}`, signal });
  const uid = stdout.toString().trim();
  if (name && code === 0 && /^\d+$/.test(uid)) return { name, uid: Number(uid) };
  if (code === 0 || code === 1)
    throw new Refusal('not_found', `The server has no account "${name}". Nothing ran.`);
  throw new Refusal('sudo_failed', `The account "${name}" could not be looked up: ${stderr}. Nothing ran.`);
}

/** Turns ordinary shells into root's or another account's, through sudo, doas or su. */
export class Sudo {
  readonly #settings: SudoSettings;
  readonly #host: Host;
  readonly #openShell: (access: Access) => Promise<FramedShell>;
  readonly #mutex = new KeyedMutex();
  /** The switches that wanted no password the last time, so that calls need not queue. */
  readonly #passwordless = new Set<string>();
  readonly #needsTerminal = new Set<string>();
  #lastFailure: Refusal | undefined;

  constructor(settings: SudoSettings, host: Host, openShell: (access: Access) => Promise<FramedShell>) {
    this.#settings = settings;
    this.#host = host;
    this.#openShell = openShell;
  }

  /**
   * A shell of the account that is asked for, and never of another. Unless the shell condition `loginIsCurrent`
   * holds, nothing is started and `StaleLogin` is thrown.
   */
  async shellFor(access: Access, facts: Facts, loginIsCurrent = ':'): Promise<FramedShell> {
    const earlier = this.#lastFailure;
    // Outside the mutex, or a call that waits for a channel would hold up the one that frees a channel.
    const shell = await this.#openShell(access);
    if (!access.sudo && access.user === undefined) return shell;
    try {
      const target = access.user === undefined ? ROOT : await lookUp(shell, access.user, access.signal);
      if (target.uid === facts.uid) return shell;
      const request = { access, target, loginIsCurrent };
      if (facts.uid === 0) return await this.#fromRoot(shell, request);
      const by = rootProgramOf(this.#settings.rootBy(), facts);
      if (by !== 'su') return await this.#fromLogin(shell, { ...request, by }, earlier);
      // su would ask for that account's own password, so the way to it leads through root.
      const root = await this.#fromLogin(shell, { ...request, by, target: ROOT }, earlier);
      return target.uid === 0
        ? root
        : await this.#fromRoot(root, { ...request, loginIsCurrent: ':', isSecondStep: true });
    } catch (error) {
      shell.release();
      throw error;
    }
  }

  async #fromRoot(shell: FramedShell, request: Omit<Request, 'by'>): Promise<FramedShell> {
    const entered = await this.#attempt(shell, { ...request, by: 'root' }, undefined);
    if (!entered) throw failed(request.access, 'sudo wants a password even from root.');
    return entered;
  }

  async #fromLogin(shell: FramedShell, request: Request<RootProgram>, earlier: Refusal | undefined) {
    const { access, by } = request;
    const wasPasswordless = this.#passwordless.has(keyOf(request));
    if (!access.passwordless && !wasPasswordless) return this.#withPassword(shell, request, earlier);
    // su has no option against asking, so it would have to be started and killed.
    const entered =
      by === 'su' && !wasPasswordless ? undefined : await this.#attempt(shell, request, undefined);
    if (!entered && access.passwordless) throw failed(access, causeOf('wants_password', '', by));
    return entered ?? this.#withPassword(undefined, request, earlier);
  }

  /** Calls run one at a time, and a password that is wrong or declined ends those that wait: one attempt in all. */
  #withPassword(
    unused: FramedShell | undefined,
    request: Request<RootProgram>,
    earlier: Refusal | undefined,
  ) {
    const { access, by } = request;
    const source = this.#settings.passwords[by];
    return this.#mutex.run('', access.signal, async () => {
      if (this.#lastFailure && this.#lastFailure !== earlier) throw this.#lastFailure;
      let entered = await this.#attempt(unused, request, source.stored());
      while (!entered) {
        // No sudo runs meanwhile, so neither its time limit nor a lost connection counts as a failure.
        const password = await source.ask(access).catch((error: unknown) => {
          if (!access.signal.aborted && error instanceof Refusal) this.#lastFailure = error;
          throw error;
        });
        entered = await this.#attempt(undefined, request, password);
      }
      return entered;
    });
  }

  /** Undefined when a password is wanted and none was given. */
  async #attempt(
    unused: FramedShell | undefined,
    request: Request,
    password: string | undefined,
    triesLeft = 2,
  ): Promise<FramedShell | undefined> {
    const { access, target, by, loginIsCurrent } = request;
    const { passwordless = false } = access;
    const key = keyOf(request);
    const shell = unused ?? (await this.#openShell({ ...access, reserve: true }));
    shell.reusable = false;
    // doas needs a terminal only to ask for a password.
    const mayUseTerminal = !request.isSecondStep && !(by === 'doas' && passwordless);
    const onTerminal = by === 'su' || (mayUseTerminal && this.#needsTerminal.has(key));
    const dialogue = new SudoDialogue({ ...target, by, passwordless, onTerminal });
    let result: SudoResult | undefined;
    try {
      const terminal = onTerminal ? await this.#startOnTerminal(shell, dialogue, request) : undefined;
      if (!terminal) shell.write(dialogue.onlyIf(loginIsCurrent) + dialogue.line);
      result = await dialogue.follow(shell, terminal, password, access.signal);
    } catch (error) {
      if (!onTerminal || shell.connection.alive || dialogue.sent || access.signal.aborted) throw error;
    } finally {
      if (result !== 'entered') await this.#abandon(shell, dialogue);
    }
    // The terminal closed as it began, perhaps with its connection. Nothing has run, and no password was tried.
    const hasMisfired = result === undefined || (onTerminal && result === 'refused' && !dialogue.started);
    if (hasMisfired && triesLeft > 0 && !request.isSecondStep)
      return this.#attempt(undefined, request, password, triesLeft - 1);
    if (result === undefined) throw new ConnectionLost('The connection to the server was lost.');
    const isVerdict = result === 'entered' || result === 'wrong_password';
    if (by !== 'root' && password !== undefined && dialogue.sent && isVerdict)
      this.#settings.passwords[by].report(password, result === 'entered');
    if (result === 'entered' && !dialogue.sent) this.#passwordless.add(key);
    else this.#passwordless.delete(key);

    if (result === 'entered') return shell;
    if (result === 'wants_password') return undefined;
    if (result === 'wants_terminal' && mayUseTerminal && !onTerminal) {
      this.#needsTerminal.add(key);
      return this.#attempt(undefined, request, password);
    }
    const failure = failed(access, causeOf(result, dialogue.lastOutput, by));
    if (dialogue.sent && result !== 'refused') this.#lastFailure = failure;
    throw failure;
  }

  async #startOnTerminal(
    shell: FramedShell,
    dialogue: SudoDialogue,
    request: Request,
  ): Promise<LentTerminal> {
    const { access, by, loginIsCurrent } = request;
    const start = { line: dialogue.line, output: dialogue.seeTerminal, loginIsCurrent };
    return startOnTerminal(this.#host, shell, start, access.signal).catch((error: unknown) => {
      if (!(error instanceof NoTerminal)) throw error;
      throw failed(access, `${by === 'root' ? 'sudo' : by} wants a terminal. ${error.message}`);
    });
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
}
