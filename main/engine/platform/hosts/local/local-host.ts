import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { release, type } from 'node:os';
import type { Duplex } from 'node:stream';
import { Refusal } from '../../../../contract/refusal.ts';
import { FactsCache, plainFacts, probeFacts } from '../facts.ts';
import { FramedShell } from '../../shell/framed-shell.ts';
import {
  noAgentHere,
  noPosixShell,
  whileAllowed,
  type Access,
  type Exit,
  type Facts,
  type Host,
  type PlainCommand,
  type Shell,
} from '../host.ts';
import type { Pty, PtyRequest } from '../pty.ts';
import { Sudo, type SudoSettings } from '../sudo.ts';
import { unlessAborted } from '../../async/signals.ts';
import { loginShellPath } from '../../transport/login-shell-path.ts';
import type { Endpoint } from '../../transport/transport.ts';
import { startLocalPty } from './local-pty.ts';
import { runInCmd } from './windows-command.ts';
import { NoSftp } from '../../transport/transport.ts';

const NO_HOST_KEY = 'none';
const WINDOWS = process.platform === 'win32';

/** Node gives a child sockets, on which `> /dev/stderr` fails. The two `cat`s put real pipes in between. */
const PIPED_SHELL = '{ sh 2>&1 >&3 3>&- | cat >&2; } 3>&1 | cat';

/** The app's own environment, without what would make a child think that it is part of the app. */
function environment(home: string, added: Record<string, string> = {}): Record<string, string> {
  // Only Windows adds any, and to it PATH and Path are one variable.
  const replaced = Object.keys(added).map((name) => name.toUpperCase());
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined ||
    replaced.includes(name.toUpperCase()) ||
    /^(ELECTRON_|GATEHOUSE_|CHROME_DESKTOP$|TMUX$|TMUX_PANE$|STY$)/.test(name)
      ? []
      : [[name, value] as const],
  );
  return { ...Object.fromEntries(inherited), HOME: home, ...added };
}

/** This computer, as the account that runs Gatehouse. */
export class LocalHost implements Host {
  readonly #home: string;
  readonly #sudoSettings: SudoSettings;
  readonly #sudo: Sudo;
  readonly #open = new Set<{ close(): void }>();
  readonly #connection = { alive: true, expectAnswer: () => () => undefined };
  readonly #facts = new FactsCache(() => this.#probe());
  #path = process.env.PATH;

  constructor(home: string, sudoSettings: SudoSettings) {
    this.#home = home;
    this.#sudoSettings = sudoSettings;
    this.#sudo = new Sudo(sudoSettings, this, () => Promise.resolve(this.#plainShell()));
  }

  get connected(): boolean {
    return this.#connection.alive;
  }

  facts(signal: AbortSignal): Promise<Facts> {
    return unlessAborted(this.#facts.get(), signal);
  }

  async #probe(): Promise<Facts> {
    if (WINDOWS) return { ...plainFacts(NO_HOST_KEY, `${type()} ${release()}`), home: this.#home };
    // macOS starts an app without reading the owner's start-up files.
    if (process.platform === 'darwin') this.#path = await loginShellPath();
    const shell = this.#plainShell();
    return probeFacts(shell, NO_HOST_KEY).finally(() => shell.release());
  }

  shell(access: Access): Promise<Shell> {
    return whileAllowed(access, async (allowed) =>
      this.#sudo.shellFor(allowed, await this.facts(allowed.signal)),
    );
  }

  #plainShell(): FramedShell {
    if (WINDOWS) throw noPosixShell();
    if (!this.#connection.alive) throw new Refusal('not_let_in', 'Access to this computer has ended.');
    // In a session of its own, so that ending a job, or a script's `kill 0`, cannot reach the app.
    const child = spawn('/bin/sh', ['-c', PIPED_SHELL], {
      cwd: this.#home,
      env: { ...environment(this.#home), PATH: this.#path },
      detached: true,
    });
    const { stdin, stdout, stderr } = child;
    const close = () => {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      child.unref();
      this.#open.delete(shell);
    };
    // A shell that has exited says so by itself.
    stdin.on('error', () => undefined);
    const shell: FramedShell = new FramedShell(
      this.#connection,
      { stdin, stdout, stderr, events: child, close },
      () => shell.close(),
    );
    this.#open.add(shell);
    return shell;
  }

  async openPty(request: PtyRequest): Promise<Pty> {
    const ended: PtyRequest['ended'] = (end) => {
      this.#open.delete(pty);
      request.ended(end);
    };
    const { cwd = this.#home, env } = request.local ?? {};
    const pty = await startLocalPty({ ...request, ended }, cwd, environment(this.#home, env));
    this.#open.add(pty);
    if (!this.#connection.alive) pty.close();
    return pty;
  }

  async forward(to: Endpoint): Promise<Duplex> {
    const socket = connect({ ...to, noDelay: true });
    const open = { close: () => socket.destroy() };
    this.#open.add(open);
    socket.on('close', () => this.#open.delete(open));
    await once(socket, 'connect');
    return socket;
  }

  runPlain(command: PlainCommand): Promise<Exit> {
    return runInCmd(command, this.#home, environment(this.#home));
  }

  spareShells(): Promise<Shell[]> {
    return Promise.resolve([]);
  }

  sftp(): Promise<never> {
    return Promise.reject(new NoSftp());
  }

  download(): Promise<boolean> {
    return Promise.resolve(false);
  }

  withAgent(): Promise<never> {
    return Promise.reject(noAgentHere());
  }

  withNewLogin(): LocalHost {
    return new LocalHost(this.#home, this.#sudoSettings);
  }

  close(): void {
    for (const open of this.#open) open.close();
    this.#connection.alive = false;
  }
}
