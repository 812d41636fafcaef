/** The transport for an ssh that cannot share a connection: a login for each channel, of which shells are reused. */
import { EventEmitter, once } from 'node:events';
import type { Duplex } from 'node:stream';
import PQueue from 'p-queue';
import { Refusal } from '../../../../contract/refusal.ts';
import { joinStreams } from '../join-streams.ts';
import { sftpOver } from '../ssh2/sftp.ts';
import {
  LoginRefused,
  type Channel,
  type Endpoint,
  type PtyChannel,
  type SftpChannel,
  type Size,
  type Transport,
} from '../transport.ts';
import { channelOver, exitOf, SHELL_LOOP } from './channel.ts';
import { asOptions } from './options.ts';
import { startSsh, type Purpose, type SshLogin, type SshProcess } from './process.ts';
import { isAtLeast } from './program.ts';
import { terminalCommand, terminalOver } from './terminal.ts';

/** How long to wait for a shell that is in use, rather than ask the owner for another code. */
const PATIENCE_MS = 2000;
const MAX_IDLE = 4;

const running = (command: string, ...args: string[]): Purpose => ({ command, args: () => args });

export class SeparateLogins implements Transport {
  readonly loginPerChannel = true;
  readonly unresponsive = false;
  readonly closed: Promise<void>;
  hostKey = '';
  interactiveLogin = false;
  readonly #login: SshLogin;
  readonly #lifetime = new AbortController();
  /** One login at a time, so that the owner is asked for one code and a wrong password is tried once. */
  readonly #logins = new PQueue({ concurrency: 1 });
  readonly #processes = new Set<SshProcess>();
  readonly #events = new EventEmitter();
  #idle: SshProcess[] = [];
  #unused: SshProcess | undefined;
  #refused: LoginRefused | undefined;

  private constructor(login: SshLogin) {
    const signal = AbortSignal.any([login.options.signal, this.#lifetime.signal]);
    this.#login = { ...login, options: { ...login.options, signal } };
    this.closed = once(this.#lifetime.signal, 'abort').then(() => undefined);
  }

  /** The first login proves the credential, and becomes the first shell. */
  static async connect(login: SshLogin): Promise<Transport> {
    const transport = new SeparateLogins(login);
    transport.#unused = await transport.#start(running(SHELL_LOOP, '-T'));
    transport.#idle.push(transport.#unused);
    return transport;
  }

  get alive(): boolean {
    return !this.#lifetime.signal.aborted;
  }

  /** Each ssh watches its own connection. */
  expectAnswer = () => () => undefined;
  backpressure = () => undefined;

  async #start(purpose: Purpose, env = this.#login.env): Promise<SshProcess> {
    if (this.#refused) throw this.#refused;
    const { forwardedAgent } = this.#login.options;
    // Named through a variable, since a pipe's name on Windows does not survive an option's quoting.
    const forwarding = asOptions([forwardedAgent && 'ForwardAgent=$GATEHOUSE_AGENT']);
    const ssh = await startSsh(
      { ...this.#login, env: { ...env, GATEHOUSE_AGENT: forwardedAgent } },
      { ...purpose, args: (folder) => [...purpose.args(folder), ...forwarding] },
    ).catch((error: unknown) => {
      if (error instanceof LoginRefused) this.#refused = error;
      if (!(error instanceof Refusal) || !error.code.startsWith('host_key') || !this.hostKey) throw error;
      // The next connection puts the question to the owner.
      this.close();
      throw new Error(error.message);
    });
    this.#processes.add(ssh);
    this.interactiveLogin ||= ssh.neededOwner;
    this.hostKey ||= ssh.hostKey;
    if (!this.alive || ssh.hostKey !== this.hostKey) {
      this.close();
      throw new Error('The connection has ended.');
    }
    void ssh.ended.then((log) => {
      this.#processes.delete(ssh);
      // The first shell may have ended at once, and what it said tells why the account has none.
      if (this.#unused === ssh && exitOf(log)) return;
      this.#idle = this.#idle.filter((other) => other !== ssh);
      // Once the last one is lost, the server counts as disconnected.
      if (!exitOf(log) && this.#processes.size === 0 && this.#logins.pending === 0) this.close();
    });
    return ssh;
  }

  #open(purpose: Purpose, env?: NodeJS.ProcessEnv): Promise<SshProcess> {
    return this.#logins.add(() => this.#start(purpose, env));
  }

  async shell(): Promise<Channel> {
    const ssh =
      this.#idle.pop() ??
      (await this.#logins.add(async () => {
        if (this.#idle.length === 0 && this.interactiveLogin && this.#processes.size > 0)
          await once(this.#events, 'idle', { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(
            () => undefined,
          );
        return this.#idle.pop() ?? this.#start(running(SHELL_LOOP, '-T'));
      }));
    if (ssh === this.#unused) this.#unused = undefined;
    return channelOver(ssh, () => {
      if (this.#idle.length < MAX_IDLE) this.#idle.push(ssh);
      else ssh.stream.destroy();
      this.#events.emit('idle');
    });
  }

  async exec(command: string): Promise<Channel> {
    return channelOver(await this.#open(running(command, '-T')));
  }

  async pty(command: string | undefined, terminal: Size & { term: string }): Promise<PtyChannel> {
    const env = { ...this.#login.env, TERM: terminal.term };
    const ssh = await this.#open(running(terminalCommand(command, terminal), '-tt'), env);
    return terminalOver(channelOver(ssh), () => this.shell());
  }

  async sftp(): Promise<SftpChannel> {
    return sftpOver(channelOver(await this.#open(running('sftp', '-T', '-s'))), this);
  }

  async forward(to: Endpoint): Promise<Duplex> {
    const { program } = this.#login;
    if ('path' in to && !isAtLeast(program, '9.4'))
      throw new Refusal(
        'unavailable',
        `Reaching a socket needs OpenSSH 9.4 on this computer, which has ${program.version}.`,
      );
    const target = 'path' in to ? to.path : `[${to.host}]:${to.port}`;
    // Only at this level does ssh say that the server has made the connection.
    const ssh = await this.#open({ args: () => ['-W', target, ...asOptions(['LogLevel=DEBUG2'])] });
    let log = '';
    await new Promise((resolve, reject) => {
      ssh.stderr.on('data', (chunk: Buffer) => {
        log = log.slice(-10_000) + chunk.toString();
        if (log.includes('open confirm')) resolve(undefined);
      });
      ssh.stderr.on('end', () => {
        const cause = /open failed: (?:connect failed: )?(.*)/.exec(log)?.[1] ?? 'the connection was lost';
        reject(new Error(cause.startsWith('administratively') ? 'it does not allow forwarding' : cause));
      });
    });
    ssh.stderr.removeAllListeners('data').resume();
    return joinStreams(ssh.stdout, ssh.stdin, () => {
      ssh.stream.destroy();
      ssh.stdout.resume();
    });
  }

  close(): void {
    this.#lifetime.abort(new Error('The connection has ended.'));
    for (const ssh of this.#processes) ssh.stream.destroy();
  }
}
