import type { EventEmitter } from 'node:events';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { ConnectionLost, type Access } from '../host.ts';
import { pause, unlessAborted } from '../../async/signals.ts';
import type { Connection } from './connection.ts';

const ORDINARY_CONNECTIONS = 4;
const ALL_CONNECTIONS = 12;
/** OpenSSH's default MaxSessions. A lower one is learnt from the first refusal. */
const CHANNELS = 10;

interface Line {
  connection: Connection;
  used: number;
  /** How many of the used channels are not from the reserve. */
  ordinary: number;
  reserved: boolean;
  /** Other servers are reached through it, on channels that are not counted here. */
  lent?: boolean;
}

export const closed = () => new Refusal('ssh_failed', 'Gatehouse has closed this connection.');

/** Any other failure to open a channel has sent nothing that must not be sent again. */
const isFinal = (error: unknown) => error instanceof Refusal || error instanceof ConnectionLost;

function endIfDone({ connection, used, lent }: Line): void {
  if (connection.retired && connection.alive && used === 0 && !lent) connection.end();
}

export type Opener<Channel> = (connection: Connection) => Promise<Channel>;

/** Finds room for channels: on an open connection, on a new one, or after a wait. */
export class Pool {
  readonly #dial: () => Promise<Connection>;
  readonly #waiters = new Set<() => void>();
  #lines: Line[] = [];
  #dialling: Promise<void> | undefined;
  #limit = CHANNELS;
  #closed = false;

  constructor(dial: () => Promise<Connection>) {
    this.#dial = dial;
  }

  get connected(): boolean {
    return this.#lines.some((line) => line.connection.alive);
  }

  get hasUsable(): boolean {
    return this.#usable.length > 0;
  }

  get #usable(): Line[] {
    return this.#lines.filter(({ connection }) => connection.usable);
  }

  get costly(): boolean {
    return this.#usable.some(({ connection }) => connection.costly);
  }

  /** Any logged-in connection, for what takes no session. */
  async connection(signal: AbortSignal): Promise<Connection> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#closed) throw closed();
      const line = this.#lines.find(({ connection }) => connection.alive);
      if (line) {
        line.lent = true;
        return line.connection;
      }
      this.#lines = [];
      await this.#makeRoom(false, signal);
    }
  }

  get crowded(): boolean {
    return this.#waiters.size > 0;
  }

  get hasRoom(): boolean {
    return !this.crowded && this.#free(false) !== undefined;
  }

  async take<Channel extends EventEmitter>(
    open: Opener<Channel>,
    { reserve = false, signal }: Access,
  ): Promise<[Connection, Channel]> {
    for (let failures = 0; ;) {
      signal.throwIfAborted();
      if (this.#closed) throw closed();
      const line = this.#free(reserve);
      if (!line) {
        await this.#makeRoom(reserve, signal);
        continue;
      }
      try {
        return [line.connection, await this.#open(line, open, reserve)];
      } catch (error) {
        if (isFinal(error)) throw error;
        if (line.connection.alive && line.used > 0) continue;
        if (++failures > 3) {
          throw new Refusal('ssh_failed', `The server would not start a session: ${messageOf(error)}.`);
        }
        // The server may not have let go of the last session yet.
        if (line.connection.alive) await pause(50 * failures, signal);
      }
    }
  }

  /** Never logs in and never waits. */
  async takeIfRoom<Channel extends EventEmitter>(
    open: Opener<Channel>,
  ): Promise<[Connection, Channel] | undefined> {
    const line = this.#free(false);
    const channel = line && (await this.#open(line, open, false).catch(() => undefined));
    return line && channel && [line.connection, channel];
  }

  async #open<Channel extends EventEmitter>(
    line: Line,
    open: Opener<Channel>,
    reserve: boolean,
  ): Promise<Channel> {
    const giveBack = () => {
      line.used--;
      if (!reserve) line.ordinary--;
      endIfDone(line);
      this.#wake();
    };
    const answered = line.connection.expectAnswer();
    line.used++;
    if (!reserve) line.ordinary++;
    try {
      const channel = await open(line.connection);
      channel.once('close', giveBack);
      return channel;
    } catch (error) {
      giveBack();
      const full = line.connection.alive && line.used > 0 && !isFinal(error);
      if (full) this.#limit = Math.min(this.#limit, line.used);
      throw error;
    } finally {
      answered();
    }
  }

  #free(reserve: boolean): Line | undefined {
    this.#lines = this.#lines.filter((line) => line.connection.alive);
    // Another connection would cost the owner another code, so half of this one is its reserve.
    const isOrdinary = (line: Line) =>
      !line.reserved && (!line.connection.costly || line.ordinary < Math.max(1, this.#limit / 2));
    return this.#usable.find((line) => line.used < this.#limit && (reserve || isOrdinary(line)));
  }

  async #makeRoom(reserve: boolean, signal: AbortSignal): Promise<void> {
    if (reserve && this.costly) {
      // A channel that has just ended may still count.
      await pause(1000, signal);
      if (this.#free(reserve)) return;
    }
    const ordinary = this.#usable.filter((line) => !line.reserved).length;
    const full = ordinary >= (this.costly ? 1 : ORDINARY_CONNECTIONS);
    if (!full || (reserve && this.#usable.length < ALL_CONNECTIONS)) {
      // One login at a time, so that a wrong password is tried once however many calls wait.
      this.#dialling ??= this.#addLine(full).finally(() => (this.#dialling = undefined));
      return unlessAborted(this.#dialling, signal);
    }
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const waiter = () => resolve(undefined);
    this.#waiters.add(waiter);
    await unlessAborted(promise, signal).finally(() => this.#waiters.delete(waiter));
  }

  async #addLine(reserved: boolean): Promise<void> {
    const connection = await this.#dial();
    if (this.#closed) {
      connection.end();
      return;
    }
    // What was taken for the server's limit may have been a passing shortage.
    if (!this.hasUsable) this.#limit = CHANNELS;
    this.#lines.push({ connection, used: 0, ordinary: 0, reserved });
    void connection.closed.then(() => this.#wake());
    this.#wake();
  }

  #wake(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** Each connection ends once its last channel has closed. */
  retireAll(): void {
    for (const line of this.#lines) {
      line.connection.retired = true;
      endIfDone(line);
    }
    this.#wake();
  }

  close(): void {
    this.#closed = true;
    for (const line of this.#lines) line.connection.end();
    this.#wake();
  }
}
