import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import type { SystemSshUse } from '../../../contract/servers.ts';
import { isThisComputer, type Server } from '../../../contract/settings.ts';
import type { ConnectionState, HostKeyQuestion } from '../../../contract/views.ts';
import { accountOf, MAX_JUMPS } from '../store/servers.ts';
import { fingerprint, type HostKey } from '../transport/host-keys/known-hosts.ts';
import { HostKeyStore, UntrustedHostKey } from '../transport/host-keys/trust.ts';
import { lendOwnersAgent } from '../transport/index.ts';
import { LoginRefused, type Transport } from '../transport/transport.ts';
import type { Facts, Host } from './host.ts';
import { LocalHost } from './local/local-host.ts';
import { clientKey, logIn, type LoginDeps } from './log-in.ts';
import { SshHost } from './ssh/ssh-host.ts';
import { sudoPasswordsOf } from './sudo-password.ts';

export interface Borrowed {
  host: Host;
  /** Must be called once. */
  release(): void;
}

/** One server's connections, from one act of the owner to the next. */
interface Entry {
  server: Server;
  host: SshHost | LocalHost;
  borrowers: number;
  connecting: boolean;
  failure: Refusal | undefined;
  linger?: NodeJS.Timeout;
}

interface HostsDeps extends Omit<LoginDeps, 'hostKeys' | 'borrowJump' | 'systemSsh'> {
  dataFolder: string;
  changed: () => void;
  /** Called after each login. */
  reached?: (server: Server, facts: Facts) => void;
}

/** How long a connection for which the owner typed a code stays open for their next use of it. */
const INTERACTIVE_LINGER_MS = 600_000;

const keyView = (key: HostKey) => ({ type: key.type, fingerprint: fingerprint(key) });
const routeOf = (server: Server) =>
  JSON.stringify([
    accountOf(server),
    server.login,
    server.keyFile,
    server.jump,
    server.proxyCommand,
    server.sshClient,
  ]);
const hadInteractiveLogin = ({ host }: Entry) => host instanceof SshHost && host.interactiveLogin;

/** Who is connected to which server. A connection lasts while somebody has borrowed it. */
export class Hosts {
  readonly #deps: HostsDeps;
  readonly #loginDeps: LoginDeps;
  readonly #current = new Map<string, Entry>();
  readonly #all = new Set<Entry>();
  /** The last failure to connect. It outlives the connection, for the window to show. */
  readonly #failures = new Map<string, Refusal>();
  readonly #machineIds = new Map<string, string>();
  readonly #sftpOnly = new Map<string, boolean>();
  /** By route: whether its last login asked the owner a question. */
  readonly #asked = new Map<string, boolean>();

  constructor(deps: HostsDeps) {
    this.#deps = deps;
    const hostKeys = new HostKeyStore(deps.dataFolder, deps.account.home, deps.servers);
    this.#loginDeps = {
      ...deps,
      hostKeys,
      systemSsh: new Map(),
      borrowJump: (jump, signal) => this.#borrowJump(jump, signal),
    };
  }

  /** `lingerMs` keeps the connection a while after it is given back, for an owner who is at work in the window. */
  borrow(server: Server, lingerMs = 0): Borrowed {
    const entry = this.#current.get(server.id) ?? this.#create(server);
    clearTimeout(entry.linger);
    entry.borrowers++;
    return {
      host: entry.host,
      release: () => {
        if (--entry.borrowers > 0) return;
        if (lingerMs === 0 || this.#current.get(server.id) !== entry) this.#close(entry);
        else
          entry.linger = setTimeout(
            () => this.#close(entry),
            hadInteractiveLogin(entry) ? INTERACTIVE_LINGER_MS : lingerMs,
          ).unref();
      },
    };
  }

  /**
   * The owner has acted: the next borrower logs in afresh, while running work keeps what it has. A login
   * that needed a code, or is asking for one, is kept as long as it still leads to the same account.
   */
  renew(serverId: string, hops = 0): void {
    const entry = this.#current.get(serverId);
    const server = this.#deps.servers.find(serverId);
    const worthKeeping =
      entry && (hadInteractiveLogin(entry) || (entry.connecting && this.isAsking(entry.server)));
    if (worthKeeping && server && routeOf(server) === routeOf(entry.server)) return;
    this.#current.delete(serverId);
    this.#failures.delete(serverId);
    if (entry?.borrowers === 0) this.#close(entry);
    // The owner's act also frees a jump host that had turned its credential down.
    const jump = this.#current.get(server?.jump ?? '');
    if (server?.jump && hops < MAX_JUMPS && !jump?.host.connected && !jump?.connecting)
      this.renew(server.jump, hops + 1);
    this.#deps.changed();
  }

  /** Tells the listener `isAsking` now and whenever it may have changed. Returns a function that unsubscribes. */
  watchAsking(server: Server, listener: (asking: boolean) => void): () => void {
    const notify = () => listener(this.isAsking(server));
    notify();
    return this.#deps.prompts.onChange(notify);
  }

  /** Whether a login to this server or its jump hosts waits for the owner's answer. */
  isAsking(server: Server): boolean {
    const asking = this.#deps.prompts.views.filter((prompt) => prompt.login).map((prompt) => prompt.serverId);
    let hop: Server | undefined = server;
    for (let hops = 0; hop && hops <= MAX_JUMPS; hops++, hop = this.#deps.servers.find(hop.jump)) {
      if (asking.includes(hop.id)) return true;
    }
    return false;
  }

  state(serverId: string): ConnectionState {
    const entry = this.#current.get(serverId);
    if (entry?.host.connected) return { state: 'connected' };
    if (entry?.connecting) return { state: 'connecting' };
    const failure = this.#failures.get(serverId);
    return failure
      ? { state: 'failed', code: failure.code, message: ownerMessageOf(failure) }
      : { state: 'idle' };
  }

  /**
   * Whether the last login by this route, through all its jump hosts, needed nothing from the owner. Undefined
   * before the first. An agent or a proxy command may ask in a window of its own, so neither counts as quiet.
   */
  lastLogin(server: Server): { route: string; wasQuiet: boolean | undefined } {
    const hops = [server];
    for (let hop; hops.length <= MAX_JUMPS && (hop = this.#deps.servers.find(hops.at(-1)?.jump ?? null));)
      hops.push(hop);
    const route = hops.map(routeOf).join();
    if (isThisComputer(server)) return { route, wasQuiet: true };
    const asked = hops.map(
      (hop) => hop.login === 'agent' || hop.proxyCommand !== '' || this.#asked.get(routeOf(hop)),
    );
    return { route, wasQuiet: asked.includes(true) ? false : asked.includes(undefined) ? undefined : true };
  }

  systemSsh(server: Server): SystemSshUse | null {
    return this.#loginDeps.systemSsh.get(clientKey(server)) ?? null;
  }

  /** As its last login since the app started has shown. */
  isSftpOnly(server: Server): boolean {
    return this.#sftpOnly.get(server.id + accountOf(server)) ?? false;
  }

  /** The machine id that the server reports, if it is not the known one. */
  newMachineId(server: Server): string | null {
    const reported = this.#machineIds.get(server.id + accountOf(server));
    return reported && server.machineId && reported !== server.machineId ? reported : null;
  }

  question(serverId: string): HostKeyQuestion | null {
    const failure = this.#failures.get(serverId);
    if (!(failure instanceof UntrustedHostKey)) return null;
    return {
      presented: keyView(failure.presented),
      pinned: failure.pinned.map(keyView),
      ...(failure.note && { note: failure.note }),
    };
  }

  dismissQuestion(serverId: string): void {
    const failure = this.#failures.get(serverId);
    if (!failure) return;
    const wording = { owner: ownerMessageOf(failure), assistant: failure.message };
    this.#failures.set(serverId, new Refusal(failure.code, wording));
  }

  /** Pins only the very key that the owner was shown. */
  async trust(server: Server, shown: string): Promise<void> {
    const failure = this.#failures.get(server.id);
    if (!(failure instanceof UntrustedHostKey) || fingerprint(failure.presented) !== shown) {
      throw new Error('The server no longer shows that key. Test the connection again.');
    }
    await this.#loginDeps.hostKeys.pin(server, failure.presented);
  }

  closeAll(): void {
    for (const entry of this.#all) this.#close(entry);
  }

  #create(server: Server): Entry {
    const { servers, secrets, prompts, account } = this.#deps;
    const sudo = {
      rootBy: () => (servers.find(server.id) ?? server).rootBy,
      passwords: sudoPasswordsOf(server, secrets, prompts),
    };
    const host = isThisComputer(server)
      ? new LocalHost(account.home, sudo)
      : new SshHost({
          lendAgent: () => lendOwnersAgent(server, account),
          connect: (trial, signal, forwardedAgent) =>
            trial ? logIn(this.#loginDeps, server, signal, forwardedAgent) : this.#connect(entry, signal),
          probed: (facts) => this.#recordMachineId(server, facts),
          sudo,
        });
    const entry: Entry = { server, host, borrowers: 0, connecting: false, failure: undefined };
    this.#current.set(server.id, entry);
    this.#all.add(entry);
    return entry;
  }

  #recordMachineId(server: Server, facts: Facts): void {
    this.#deps.reached?.(server, facts);
    const { machineId } = facts;
    const { servers, changed } = this.#deps;
    this.#machineIds.set(server.id + accountOf(server), machineId);
    this.#sftpOnly.set(server.id + accountOf(server), facts.sftpOnly ?? false);
    const isFirst = (now: Server | undefined) =>
      now?.machineId === '' && accountOf(now) === accountOf(server);
    if (machineId && isFirst(servers.find(server.id))) {
      servers
        .editServer(server.id, (now) => (isFirst(now) ? { machineId } : {}))
        .then(changed, () => undefined);
    }
    changed();
  }

  async #borrowJump(jump: Server, signal: AbortSignal) {
    // It lingers, or each failed login behind it would ask the owner for its code again.
    const borrowed = this.borrow(jump, 1);
    try {
      if (!(borrowed.host instanceof SshHost))
        throw new Refusal('ssh_failed', 'This computer is no jump host.');
      return { connection: await borrowed.host.connection(signal), release: () => borrowed.release() };
    } catch (error) {
      borrowed.release();
      throw error;
    }
  }

  async #connect(entry: Entry, signal: AbortSignal): Promise<Transport> {
    const { id } = entry.server;
    const last = entry.failure ?? this.#failures.get(id);
    if (last instanceof LoginRefused) throw last;
    const question = this.#current.get(id) === entry && this.#failures.get(id);
    entry.connecting = true;
    entry.failure = undefined;
    this.#deps.changed();
    try {
      // OpenSSH penalises an address that keeps leaving before the login, so an open question is judged from here.
      if (question instanceof UntrustedHostKey)
        await (await this.#loginDeps.hostKeys.verifier(entry.server)).verify(question.shown);
      const connection = await logIn(this.#loginDeps, entry.server, signal);
      this.#asked.set(routeOf(entry.server), connection.interactiveLogin);
      void connection.closed.then(this.#deps.changed);
      return connection;
    } catch (error) {
      if (error instanceof Refusal) entry.failure = error;
      throw error;
    } finally {
      entry.connecting = false;
      if (this.#current.get(id) === entry) {
        if (entry.failure) this.#failures.set(id, entry.failure);
        else this.#failures.delete(id);
      }
      this.#deps.changed();
    }
  }

  #close(entry: Entry): void {
    clearTimeout(entry.linger);
    this.#all.delete(entry);
    if (this.#current.get(entry.server.id) === entry) this.#current.delete(entry.server.id);
    entry.host.close();
    this.#deps.changed();
  }
}
