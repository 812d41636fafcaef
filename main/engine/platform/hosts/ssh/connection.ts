import type { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';

export const KEEPALIVE_MS = 4000;
/** A live link answers a keepalive well within this. */
const SILENCE_MS = 8000;
const BACKLOG_BYTES = 1024 * 1024;

/** One logged-in SSH connection, and how alive it looks. */
export class Connection {
  readonly client: Client;
  readonly hostKey: string;
  /** The owner had to type something, such as a one-time code, to log in. */
  readonly costly: boolean;
  readonly closed: Promise<void>;
  alive = true;
  /** It serves the work that it has, and takes no more. */
  retired = false;
  readonly #socket: Duplex;
  #heardAt = Date.now();
  #chunks = 0;
  #draining: Promise<void> | undefined;

  constructor(client: Client, socket: Duplex, hostKey: string, costly: boolean) {
    this.costly = costly;
    this.client = client;
    this.hostKey = hostKey;
    this.#socket = socket;
    socket.on('data', () => {
      this.#heardAt = Date.now();
      this.#chunks++;
    });
    client.on('error', () => this.destroy());
    this.closed = new Promise((resolve) => {
      socket.prependOnceListener('close', () => {
        this.alive = false;
        resolve();
      });
    });
  }

  get usable(): boolean {
    return this.alive && !this.retired;
  }

  /** Keepalives have gone unanswered, or this computer has slept. */
  get doubtful(): boolean {
    return Date.now() - this.#heardAt > KEEPALIVE_MS * 1.5;
  }

  /** Gives the connection up if it stays wholly silent until the returned function is called. */
  expectAnswer(): () => void {
    let chunks = this.#chunks;
    const timer = setInterval(() => {
      if (this.#chunks === chunks) this.destroy();
      chunks = this.#chunks;
    }, SILENCE_MS).unref();
    return () => clearInterval(timer);
  }

  /** Keepalives and commands queue behind an upload's bytes, which on a slow line could take minutes. */
  uncongested(): Promise<void> | undefined {
    const socket = this.#socket;
    if (!socket.writableNeedDrain || socket.writableLength < BACKLOG_BYTES) return undefined;
    return (this.#draining ??= new Promise((resolve) => {
      const done = () => {
        socket.off('drain', done).off('close', done);
        this.#draining = undefined;
        resolve();
      };
      socket.on('drain', done).on('close', done);
    }));
  }

  /** The login shell sees this one line, which means the same in every shell. Scripts travel as data. */
  startShell(): Promise<ClientChannel> {
    return new Promise((resolve, reject) => {
      this.client.exec('exec sh', (error, channel) => (error ? reject(error) : resolve(channel)));
    });
  }

  end(): void {
    this.alive = false;
    this.client.end();
    setTimeout(() => this.destroy(), 1000).unref();
  }

  destroy(): void {
    this.alive = false;
    this.#socket.destroy();
  }
}
