import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { ConnectionLost, type Access } from '../host.ts';
import { pause, unlessAborted } from '../../async/signals.ts';
import type { Channel, Transport } from '../../transport/transport.ts';

const ORDINARY_CONNECTIONS = 4;
const MAX_CONNECTIONS = 12;
/** OpenSSH's default MaxSessions. A lower one is learnt from the first refusal. */
const MAX_SESSIONS = 10;

interface Entry {
  connection: Transport;
  used: number;
  /** How many of the used channels are not from the reserve. */
  ordinary: number;
  reserved: boolean;
  /** Other servers are reached through it, on channels that are not counted here. */
  forwarding?: boolean;
}

export const poolClosed = () => new Refusal('ssh_failed', 'Gatehouse has closed this connection.');

/** The login works, and the server keeps turning this kind of channel down. */
export class SessionRefused extends Refusal {}

/** Any other failure to open a channel has sent nothing that must not be sent again. */
const isFinal = (error: unknown) => error instanceof Refusal || error instanceof ConnectionLost;

type PooledChannel = Pick<Channel, 'events'>;
type Opener<Opened> = (connection: Transport) => Promise<Opened>;

/** Opens channels: on an open connection, on a new one, or after a wait. */
export class Pool {
  readonly #connect: () => Promise<Transport>;
  readonly #waiters = new Set<() => void>();
  readonly #retired = new WeakSet<Transport>();
  #entries: Entry[] = [];
  #connecting: Promise<void> | undefined;
  #limit = MAX_SESSIONS;
  #closed = false;

  constructor(connect: () => Promise<Transport>) {
    this.#connect = connect;
  }

  get connected(): boolean {
    return this.#entries.some((entry) => entry.connection.alive);
  }

  get hasUsable(): boolean {
    return this.#usable.length > 0;
  }

  get #usable(): Entry[] {
    return this.#entries.filter(({ connection }) => this.isUsable(connection));
  }

  /** A retired connection serves the work that it has, and takes no more. */
  isRetired(connection: Transport): boolean {
    return this.#retired.has(connection);
  }

  isUsable(connection: Transport): boolean {
    return connection.alive && !this.isRetired(connection);
  }

  get interactiveLogin(): boolean {
    return this.#usable.some(({ connection }) => connection.interactiveLogin);
  }

  /** Any logged-in connection, for what takes no session. */
  async connection(signal: AbortSignal): Promise<Transport> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#closed) throw poolClosed();
      const entry = this.#entries.find(({ connection }) => connection.alive);
      if (entry) {
        entry.forwarding = true;
        return entry.connection;
      }
      this.#entries = [];
      await this.#waitForCapacity(false, signal);
    }
  }

  get hasWaiters(): boolean {
    return this.#waiters.size > 0;
  }

  get hasCapacity(): boolean {
    const entry = this.#withCapacity(false);
    return !this.hasWaiters && entry !== undefined && !entry.connection.loginPerChannel;
  }

  async take<Opened extends PooledChannel>(
    open: Opener<Opened>,
    { reserve = false, signal }: Access,
  ): Promise<[Transport, Opened]> {
    for (let failures = 0; ;) {
      signal.throwIfAborted();
      if (this.#closed) throw poolClosed();
      const entry = this.#withCapacity(reserve);
      if (!entry) {
        await this.#waitForCapacity(reserve, signal);
        continue;
      }
      try {
        return [entry.connection, await this.#open(entry, open, reserve)];
      } catch (error) {
        if (isFinal(error)) throw error;
        if (entry.connection.alive && entry.used > 0) continue;
        if (++failures > 3) {
          const words = `The server would not start a session: ${messageOf(error)}.`;
          throw new (entry.connection.alive ? SessionRefused : Refusal)('ssh_failed', words);
        }
        // The server may not have let go of the last session yet.
        if (entry.connection.alive) await pause(50 * failures, signal);
      }
    }
  }

  /** Never logs in and never waits. */
  async tryTake<Opened extends PooledChannel>(
    open: Opener<Opened>,
  ): Promise<[Transport, Opened] | undefined> {
    const entry = this.#withCapacity(false);
    const channel = entry && (await this.#open(entry, open, false).catch(() => undefined));
    return entry && channel && [entry.connection, channel];
  }

  async #open<Opened extends PooledChannel>(
    entry: Entry,
    open: Opener<Opened>,
    reserve: boolean,
  ): Promise<Opened> {
    const release = () => {
      entry.used--;
      if (!reserve) entry.ordinary--;
      this.#closeIfDone(entry);
      this.#wake();
    };
    const answered = entry.connection.expectAnswer();
    entry.used++;
    if (!reserve) entry.ordinary++;
    try {
      const channel = await open(entry.connection);
      channel.events.once('close', release);
      return channel;
    } catch (error) {
      release();
      const full = entry.connection.alive && entry.used > 0 && !isFinal(error);
      if (full) this.#limit = Math.min(this.#limit, entry.used);
      throw error;
    } finally {
      answered();
    }
  }

  #withCapacity(reserve: boolean): Entry | undefined {
    this.#entries = this.#entries.filter((entry) => entry.connection.alive);
    // Another connection would ask the owner for another code, so half of this one is its reserve.
    const isOrdinary = (entry: Entry) =>
      !entry.reserved &&
      (!entry.connection.interactiveLogin || entry.ordinary < Math.max(1, this.#limit / 2));
    return this.#usable.find((entry) => entry.used < this.#limit && (reserve || isOrdinary(entry)));
  }

  async #waitForCapacity(reserve: boolean, signal: AbortSignal): Promise<void> {
    if (reserve && this.interactiveLogin) {
      // A channel that has just ended may still count.
      await pause(1000, signal);
      if (this.#withCapacity(reserve)) return;
    }
    const ordinary = this.#usable.filter((entry) => !entry.reserved).length;
    const full = ordinary >= (this.interactiveLogin ? 1 : ORDINARY_CONNECTIONS);
    if (!full || (reserve && this.#usable.length < MAX_CONNECTIONS)) {
      // One login at a time, so that a wrong password is tried once however many calls wait.
      this.#connecting ??= this.#addConnection(full).finally(() => (this.#connecting = undefined));
      return unlessAborted(this.#connecting, signal);
    }
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const waiter = () => resolve(undefined);
    this.#waiters.add(waiter);
    await unlessAborted(promise, signal).finally(() => this.#waiters.delete(waiter));
  }

  async #addConnection(reserved: boolean): Promise<void> {
    const connection = await this.#connect();
    if (this.#closed) {
      connection.close();
      return;
    }
    // What was taken for the server's limit may have been a passing shortage.
    if (!this.hasUsable) this.#limit = MAX_SESSIONS;
    this.#entries.push({ connection, used: 0, ordinary: 0, reserved });
    void connection.closed.then(() => this.#wake());
    this.#wake();
  }

  #closeIfDone({ connection, used, forwarding }: Entry): void {
    if (this.isRetired(connection) && connection.alive && used === 0 && !forwarding) connection.close();
  }

  #wake(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** Each connection ends once its last channel has closed. */
  retireAll(): void {
    for (const entry of this.#entries) {
      this.#retired.add(entry.connection);
      this.#closeIfDone(entry);
    }
    this.#wake();
  }

  close(): void {
    this.#closed = true;
    for (const entry of this.#entries) entry.connection.close();
    this.#wake();
  }
}
