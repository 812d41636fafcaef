import { Refusal } from '../../contract/refusal.ts';
import { isThisComputer, type Server } from '../../contract/settings.ts';
import type { ConnectionState, HostKeyQuestion } from '../../contract/views.ts';
import type { Secrets } from '../store/secrets.ts';
import { LoginRefused, type Host } from './host.ts';
import { LocalHost } from './local/local-host.ts';
import type { Prompts } from './prompts.ts';
import type { Connection } from './ssh/connection.ts';
import { loadCredential } from './ssh/credential.ts';
import { dial } from './ssh/dial.ts';
import { fingerprint, type HostKey } from './ssh/known-hosts.ts';
import { SshHost } from './ssh/ssh-host.ts';
import { Trust, Untrusted } from './ssh/trust.ts';
import { sudoPasswordOf } from './sudo-password.ts';

export interface Borrowed {
  host: Host;
  /** Must be called once. */
  giveBack(): void;
}

/** One server's connections, from one act of the owner to the next. */
interface Entry {
  server: Server;
  host: SshHost | LocalHost;
  borrowers: number;
  dialling: boolean;
  failure: Refusal | undefined;
  linger?: NodeJS.Timeout;
}

interface Surroundings {
  dataFolder: string;
  homeFolder: string;
  secrets: Secrets;
  prompts: Prompts;
  changed: () => void;
}

const keyView = (key: HostKey) => ({ type: key.type, fingerprint: fingerprint(key) });

/** Who is connected to which server. A connection lasts while somebody has borrowed it. */
export class Hosts {
  readonly #around: Surroundings;
  readonly #trust: Trust;
  readonly #current = new Map<string, Entry>();
  readonly #all = new Set<Entry>();
  /** The last failure to connect. It outlives the connection, for the window to show. */
  readonly #failures = new Map<string, Refusal>();

  constructor(around: Surroundings) {
    this.#around = around;
    this.#trust = new Trust(around.dataFolder, around.homeFolder);
  }

  /** `lingerMs` keeps the connection a while after it is given back, for an owner who is browsing. */
  borrow(server: Server, lingerMs = 0): Borrowed {
    const entry = this.#current.get(server.id) ?? this.#create(server);
    clearTimeout(entry.linger);
    entry.borrowers++;
    return {
      host: entry.host,
      giveBack: () => {
        if (--entry.borrowers > 0) return;
        if (lingerMs > 0) entry.linger = setTimeout(() => this.#close(entry), lingerMs).unref();
        else this.#close(entry);
      },
    };
  }

  /** The owner has acted: the next borrower logs in afresh, while running work keeps what it has. */
  renew(serverId: string): void {
    const entry = this.#current.get(serverId);
    this.#current.delete(serverId);
    this.#failures.delete(serverId);
    if (entry?.borrowers === 0) this.#close(entry);
    this.#around.changed();
  }

  state(serverId: string): ConnectionState {
    const entry = this.#current.get(serverId);
    if (entry?.host.connected) return { state: 'connected' };
    if (entry?.dialling) return { state: 'connecting' };
    const failure = this.#failures.get(serverId);
    return failure ? { state: 'failed', code: failure.code, message: failure.message } : { state: 'idle' };
  }

  question(serverId: string): HostKeyQuestion | null {
    const failure = this.#failures.get(serverId);
    if (!(failure instanceof Untrusted)) return null;
    return { presented: keyView(failure.presented), pinned: failure.pinned.map(keyView) };
  }

  dismissQuestion(serverId: string): void {
    const failure = this.#failures.get(serverId);
    if (failure) this.#failures.set(serverId, new Refusal(failure.code, failure.message));
  }

  /** Pins only the very key that the owner was shown. */
  async trust(server: Server, shown: string): Promise<void> {
    const failure = this.#failures.get(server.id);
    if (!(failure instanceof Untrusted) || fingerprint(failure.presented) !== shown) {
      throw new Error('The server no longer shows that key. Test the connection again.');
    }
    await this.#trust.pin(server, failure.presented);
  }

  closeAll(): void {
    for (const entry of this.#all) this.#close(entry);
  }

  #create(server: Server): Entry {
    const { secrets, prompts } = this.#around;
    const sudoPassword = sudoPasswordOf(server, secrets, prompts);
    const host = isThisComputer(server)
      ? new LocalHost(this.#around.homeFolder, sudoPassword)
      : new SshHost({ dial: (trial) => (trial ? this.#logIn(server) : this.#dial(entry)), sudoPassword });
    const entry: Entry = { server, host, borrowers: 0, dialling: false, failure: undefined };
    this.#current.set(server.id, entry);
    this.#all.add(entry);
    return entry;
  }

  async #logIn(server: Server): Promise<Connection> {
    const credential = await loadCredential(server, this.#around.secrets, this.#around.homeFolder);
    return dial(server, credential, await this.#trust.verifier(server));
  }

  async #dial(entry: Entry): Promise<Connection> {
    const { id } = entry.server;
    const last = entry.failure ?? this.#failures.get(id);
    if (last instanceof LoginRefused) throw last;
    entry.dialling = true;
    entry.failure = undefined;
    this.#around.changed();
    try {
      const connection = await this.#logIn(entry.server);
      void connection.closed.then(this.#around.changed);
      return connection;
    } catch (error) {
      if (error instanceof Refusal) entry.failure = error;
      throw error;
    } finally {
      entry.dialling = false;
      if (this.#current.get(id) === entry) {
        if (entry.failure) this.#failures.set(id, entry.failure);
        else this.#failures.delete(id);
      }
      this.#around.changed();
    }
  }

  #close(entry: Entry): void {
    clearTimeout(entry.linger);
    entry.host.close();
    this.#all.delete(entry);
    if (this.#current.get(entry.server.id) === entry) this.#current.delete(entry.server.id);
    this.#around.changed();
  }
}
