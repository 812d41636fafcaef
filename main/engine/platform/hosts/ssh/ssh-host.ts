import type { Duplex } from 'node:stream';
import { Refusal } from '../../../../contract/refusal.ts';
import { FactsCache, plainFacts, probeFacts, sftpOnlyFacts } from '../facts.ts';
import { FramedShell } from '../../shell/framed-shell.ts';
import {
  ConnectionLost,
  noPosixShell,
  onlySftp,
  type Exit,
  type PlainCommand,
  whileAllowed,
  type Access,
  type Facts,
  type Host,
  type Shell,
} from '../host.ts';
import { whenIdle } from '../../async/idle.ts';
import { OtherShell, PasswordExpired, ShellDisabled, StaleLogin, START_UP_ADVICE } from '../no-shell.ts';
import type { Pty, PtyRequest } from '../pty.ts';
import { onAbort, reasonOf, unlessAborted } from '../../async/signals.ts';
import {
  NoSftp,
  type Channel,
  type Endpoint,
  type FilePair,
  type Transport,
} from '../../transport/transport.ts';
import { groupsAreCurrent, withCurrentGroups } from './current-groups.ts';
import { finishPlain, startPlain } from './plain.ts';
import { Pool, poolClosed, SessionRefused } from './pool.ts';
import { SftpSession } from './sftp-session.ts';
import { ptyOver, startPty } from './ssh-pty.ts';
import { Sudo, type SudoSettings } from '../sudo.ts';

/** Opening a channel takes two round trips and a login shell's start-up, so shells are opened ahead. */
const SPARE_SHELLS = 3;
const FIRST_SHELL_MS = 30_000;
/** Dropbear's shells share a process group, so a script's `kill 0` ends the spares too. The news of that may lag. */
const AFTER_SIGNAL_MS = 5000;

type SshShell = FramedShell<Transport>;

/** The login shell sees this one line, which means the same in every shell. Scripts travel as data. */
const startShell = (connection: Transport) => connection.shell?.() ?? connection.exec('exec sh');

interface SshHostDeps {
  /** A trial login leaves no mark on the server's state in the window when it fails. */
  connect(trial: boolean, signal: AbortSignal, forwardedAgent?: string): Promise<Transport>;
  lendAgent(): Promise<{ socket: string; close: () => void }>;
  probed(facts: Facts): void;
  sudo: SudoSettings;
}

export class SshHost implements Host {
  readonly #deps: SshHostDeps;
  readonly #trial: boolean;
  readonly #pool: Pool;
  readonly #sudo: Sudo;
  readonly #lifetime = new AbortController();
  #spares: SshShell[] = [];
  #openingSpares = 0;
  readonly #facts = new FactsCache(() => this.#probe().catch((error: unknown) => this.#probeSftp(error)));
  #session: Promise<SftpSession> | undefined;
  #sftpOnly = false;
  #doubtSparesUntil = 0;
  #probed: Transport | undefined;
  #hasSftp = true;
  #posix = false;

  constructor(deps: SshHostDeps, trial = false) {
    this.#deps = deps;
    this.#trial = trial;
    this.#pool = new Pool(() => deps.connect(trial, this.#lifetime.signal));
    this.#sudo = new Sudo(deps.sudo, this, (access) => this.#plainShell(access));
  }

  get connected(): boolean {
    return this.#pool.connected;
  }

  /** Whether logging in again would ask the owner for another code. */
  get interactiveLogin(): boolean {
    return this.#pool.interactiveLogin;
  }

  /** For forwarding, which needs no shell. */
  connection(signal: AbortSignal): Promise<Transport> {
    return this.#pool.connection(signal);
  }

  async forward(to: Endpoint, signal: AbortSignal): Promise<Duplex> {
    return (await this.connection(signal)).forward(to);
  }

  facts(signal: AbortSignal): Promise<Facts> {
    if (this.#probed && !this.#pool.isUsable(this.#probed)) {
      this.#probed = undefined;
      this.#facts.forget();
    }
    return unlessAborted(this.#facts.get(), signal);
  }

  async #probe(): Promise<Facts> {
    const wasConnected = this.#pool.hasUsable;
    this.#sftpOnly = false;
    const shell = await this.#plainShell({ signal: this.#lifetime.signal, reserve: true });
    const { connection } = shell;
    try {
      const facts = await unlessAborted(
        probeFacts(shell, connection.hostKey),
        AbortSignal.timeout(FIRST_SHELL_MS),
      ).catch((error: unknown) => {
        // A device may close the channel without an exit code.
        const isOther = error instanceof OtherShell || (error instanceof ConnectionLost && connection.alive);
        if (isOther) return plainFacts(connection.hostKey);
        if (error instanceof Refusal) throw error;
        throw new Refusal(
          'ssh_failed',
          `The login worked, but the server started no shell. Try again. ${START_UP_ADVICE}`,
        );
      });
      this.#probed = connection;
      this.#posix = facts.posix;
      this.#hasSftp = true;
      this.#deps.probed(facts);
      return facts;
    } catch (error) {
      this.#posix = false;
      // The server decides at login that a password has expired, and holds to that while the login lasts.
      if (!(error instanceof PasswordExpired)) throw error;
      this.#retire(connection);
      if (wasConnected) return await this.#probe();
      throw error;
    } finally {
      shell.release();
      this.#openSpares();
    }
  }

  /** Where SFTP fails too, the lack of a shell is the better explanation. */
  async #probeSftp(noShell: unknown): Promise<Facts> {
    if (!(noShell instanceof ShellDisabled || noShell instanceof SessionRefused)) throw noShell;
    try {
      const session = await this.sftp({ signal: this.#lifetime.signal });
      const facts = sftpOnlyFacts(session.connection.hostKey, await session.home());
      this.#probed = session.connection;
      this.#sftpOnly = true;
      this.#hasSftp = true;
      this.#deps.probed(facts);
      return facts;
    } catch {
      throw noShell;
    }
  }

  sftp(access: Access): Promise<SftpSession> {
    const signal =
      access.voided && !access.reserve ? AbortSignal.any([access.signal, access.voided]) : access.signal;
    if (signal.aborted) return Promise.reject(reasonOf(signal));
    const current = this.#session
      ?.catch(() => undefined)
      .then(async (session) => {
        // A change that is sent into a dead link has an unknown outcome, so the link is tested first.
        if (session?.open && session.connection.unresponsive) await session.home().catch(() => undefined);
        return session?.open ? session : this.#openSftp();
      });
    return unlessAborted((this.#session = current ?? this.#openSftp()), signal);
  }

  async #openSftp(): Promise<SftpSession> {
    const access = { reserve: true, signal: this.#lifetime.signal };
    return new SftpSession(...(await this.#pool.take((connection) => connection.sftp(), access)));
  }

  /** New work gets a new login, while running work keeps what it has. */
  #retire(outdated: Transport): void {
    if (this.#pool.isRetired(outdated)) return;
    this.#pool.retireAll();
    for (const spare of this.#spares.splice(0)) spare.close();
  }

  async runPlain(command: PlainCommand): Promise<Exit> {
    if (this.#sftpOnly) throw onlySftp();
    const signal = AbortSignal.any([command.signal, command.voided ?? command.signal]);
    return finishPlain(
      await this.#pool.take((connection) => startPlain(connection, command), { signal }),
      command,
    );
  }

  shell(access: Access): Promise<Shell> {
    return whileAllowed(access, async (allowed) => {
      const facts = await this.facts(allowed.signal);
      if (!facts.posix) throw noPosixShell(facts);
      if (!facts.groups || allowed.reserve) return this.#sudo.shellFor(allowed, facts);
      if (allowed.sudo && allowed.user === undefined)
        return this.#rootShell(allowed, facts, groupsAreCurrent(facts.groups));
      const first = await this.#plainShell(allowed);
      const shell = withCurrentGroups(first, facts.groups, () =>
        whileAllowed(access, async (still) => {
          this.#retire(first.connection);
          await this.facts(still.signal);
          return this.#plainShell(still);
        }),
      );
      if (allowed.user === undefined) return shell;
      await shell.run({ text: ':', signal: allowed.signal }).finally(() => shell.release());
      return this.#sudo.shellFor(allowed, facts);
    });
  }

  /** The right to use sudo may come with a new group. The check travels with the line that starts sudo. */
  async #rootShell(access: Access, facts: Facts, loginIsCurrent: string): Promise<Shell> {
    const login = this.#probed;
    try {
      return await this.#sudo.shellFor(access, facts, loginIsCurrent);
    } catch (error) {
      if (!(error instanceof StaleLogin)) throw error;
      if (login) this.#retire(login);
      return this.#sudo.shellFor(access, await this.facts(access.signal));
    }
  }

  async spareShells(most: number): Promise<Shell[]> {
    // They would take all the channels that other calls have on a connection which cannot be repeated.
    if (this.interactiveLogin || this.#pool.hasWaiters) return [];
    const spares = this.#spares.splice(0, most).filter((spare) => spare.open);
    const opening = Array.from({ length: most - spares.length }, () => this.#tryOpenShell());
    const opened = (await Promise.all(opening)).filter((shell) => shell !== undefined);
    this.#openSpares();
    return [...spares, ...opened];
  }

  async #tryOpenShell(): Promise<SshShell | undefined> {
    const taken = await this.#pool.tryTake(startShell);
    return taken && this.#shellOver(taken);
  }

  async #plainShell(access: Access): Promise<SshShell> {
    try {
      for (let spare = this.#spares.shift(); spare; spare = this.#spares.shift()) {
        // A change that is sent into a dead link has an unknown outcome, so the link is tested first.
        const isDoubted = spare.connection.unresponsive || performance.now() < this.#doubtSparesUntil;
        if (spare.open && isDoubted) await this.#ping(spare, access.signal);
        if (spare.open) return spare;
      }
      return await this.#newShell(access);
    } finally {
      // While enough are left, opening the next would only slow the work in hand, here or on other servers.
      if (this.#spares.length < SPARE_SHELLS - 1) setImmediate(this.#openSpares);
      else whenIdle(this.#openSpares);
    }
  }

  async #ping(spare: SshShell, signal: AbortSignal): Promise<void> {
    const ping = spare.run({ text: ':' }).catch(() => undefined);
    await unlessAborted(ping, signal).catch((error: unknown) => {
      void ping.then(() => spare.release());
      throw error;
    });
  }

  async #newShell(access: Access): Promise<SshShell> {
    const opening = this.#pool.take(startShell, access).then((taken) => this.#shellOver(taken));
    try {
      return await unlessAborted(opening, access.signal);
    } catch (error) {
      opening.then(
        (late) => late.release(),
        () => undefined,
      );
      throw error;
    }
  }

  #shellOver([connection, channel]: [Transport, Channel]): SshShell {
    channel.events.on('exit', (code: number | null) => {
      if (code === null) this.#doubtSparesUntil = performance.now() + AFTER_SIGNAL_MS;
    });
    const close = () => {
      channel.close();
      // One that has never served may be ending by itself, and so would each that replaced it.
      if (!shell.reusable) whenIdle(this.#openSpares);
    };
    const shell: SshShell = new FramedShell(connection, { ...channel, close }, () => this.#recycle(shell));
    return shell;
  }

  #recycle(shell: SshShell): void {
    this.#spares = this.#spares.filter((spare) => spare.open);
    if (this.#pool.hasWaiters || this.#pool.isRetired(shell.connection) || this.#spares.length > SPARE_SHELLS)
      shell.close();
    else this.#spares.push(shell);
  }

  readonly #openSpares = (): void => {
    while (
      this.#posix &&
      !this.#trial &&
      this.#spares.length + this.#openingSpares < SPARE_SHELLS &&
      this.#pool.hasCapacity
    ) {
      this.#openingSpares++;
      void this.#tryOpenShell().then((shell) => {
        this.#openingSpares--;
        if (shell) this.#recycle(shell);
      });
    }
  };

  async download(
    files: FilePair[],
    progress: (bytes: number) => void,
    signal: AbortSignal,
  ): Promise<boolean> {
    if (!this.#hasSftp) return false;
    try {
      const [, sftp] = await this.#pool.take((connection) => connection.sftp(), { reserve: true, signal });
      await sftp.download(files, progress, signal);
      return true;
    } catch (error) {
      if (!(error instanceof NoSftp)) throw error;
      this.#hasSftp = false;
      return false;
    }
  }

  async openPty(request: PtyRequest, signal: AbortSignal): Promise<Pty> {
    if (this.#sftpOnly) throw onlySftp('it has no terminal');
    const [, channel] = await this.#pool.take((connection) => startPty(connection, request), {
      reserve: true,
      signal,
    });
    return ptyOver(channel, request);
  }

  withNewLogin(): SshHost {
    return new SshHost(this.#deps, true);
  }

  async withAgent(signal: AbortSignal): Promise<SshHost> {
    const agent = await this.#deps.lendAgent();
    const connect = (trial: boolean, opening: AbortSignal) =>
      this.#deps.connect(trial, opening, agent.socket);
    const host = new SshHost({ ...this.#deps, connect }, true);
    onAbort(AbortSignal.any([signal, host.#lifetime.signal]), agent.close);
    return host;
  }

  close(): void {
    this.#lifetime.abort(poolClosed());
    this.#pool.close();
  }
}
