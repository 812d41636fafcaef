/** Owns everything that outlives the call that opened it and holds a connection meanwhile, such as a terminal. */
import type { Server } from '../../contract/settings.ts';
import { pause } from '../platform/async/signals.ts';
import type { Host } from '../platform/hosts/host.ts';
import type { Hosts } from '../platform/hosts/hosts.ts';
import { accountOf, type Servers } from '../platform/store/servers.ts';

const QUIT_MS = 1500;

export interface Resource {
  /** The server as it was when the resource was opened. */
  readonly server: Server;
  /** Resolves when it has ended and needs its connection no longer. It stays listed until it is removed. */
  readonly released: Promise<void>;
  /** Its name on a task's receipt, if that call opened it and it is still open. */
  labelFor(jobId: string): string | undefined;
  /** Takes from the assistant whatever it may no longer have. Called again for as long as that holds. */
  restrict(access: 'switched_off' | 'look_only'): void;
  /** Why it should be removed by now, if it should. */
  expiry(): string | undefined;
  /** Ends it, unless it has ended. The message says why. */
  close(message: string): void;
}

export interface ResourcesDeps {
  servers: Servers;
  hosts: Hosts;
  isLetIn: (server: Server) => boolean;
  changed: () => void;
}

export class Resources {
  readonly #deps: ResourcesDeps;
  readonly #all = new Set<Resource>();

  constructor(deps: ResourcesDeps) {
    this.#deps = deps;
  }

  /** In the order of their opening. */
  get all(): Resource[] {
    return [...this.#all];
  }

  /** Lends a connection to what `create` makes, until that is released. It is listed while `start` runs. */
  async open<Made extends Resource>(
    server: Server,
    create: (host: Host) => Promise<Made>,
    start?: (resource: Made) => Promise<void>,
  ): Promise<Made> {
    const borrowed = this.#deps.hosts.borrow(server);
    let resource: Made | undefined;
    try {
      resource = await create(borrowed.host);
      this.#all.add(resource);
      void resource.released.then(() => borrowed.release());
      await start?.(resource);
      return resource;
    } catch (error) {
      if (resource) this.remove(resource, 'It could not be started.');
      else borrowed.release();
      throw error;
    } finally {
      // The owner may have flipped the switch meanwhile.
      this.review();
      this.#deps.changed();
    }
  }

  remove(resource: Resource, message: string): void {
    resource.close(message);
    this.#all.delete(resource);
    this.#deps.changed();
  }

  /** The label of a resource that this call opened and that is still open. */
  openedBy(jobId: string): string | undefined {
    return this.all.map((resource) => resource.labelFor(jobId)).find(Boolean);
  }

  /** Brings every resource in line with its server's switch, level and address. */
  review(): void {
    for (const resource of this.all) {
      const server = this.#deps.servers.find(resource.server.id);
      if (!server || accountOf(server) !== accountOf(resource.server))
        this.remove(resource, 'The owner removed its server, or changed the address.');
      else if (!this.#deps.isLetIn(server)) resource.restrict('switched_off');
      else if (server.level === 'look_only') resource.restrict('look_only');
    }
  }

  tidy(): void {
    for (const resource of this.all) {
      const message = resource.expiry();
      if (message !== undefined) this.remove(resource, message);
    }
  }

  /** Ends them all at once, then gives them a moment to clean up on their servers. */
  async close(): Promise<void> {
    const { all } = this;
    for (const resource of all) this.remove(resource, 'Gatehouse quit, which hung up on it.');
    const done = new AbortController();
    void Promise.all(all.map(({ released }) => released)).then(() => done.abort());
    await pause(QUIT_MS, done.signal);
  }
}
