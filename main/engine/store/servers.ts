import { userInfo } from 'node:os';
import { z } from 'zod';
import type { Desktop } from '../../contract/desktop.ts';
import { messageOf, Refusal } from '../../contract/refusal.ts';
import {
  isThisComputer,
  nameKey,
  preferences,
  type Preferences,
  server as serverSchema,
  SETTINGS_VERSION,
  settings,
  THIS_COMPUTER,
  type Server,
  type Settings,
} from '../../contract/settings.ts';

/** What a secret, a change and a detached job are bound to. */
export function accountOf(server: Pick<Server, 'user' | 'address' | 'port'>): string {
  return `${server.user}@${server.address.toLowerCase()}:${server.port}`;
}

export const NEW_SERVER = {
  level: 'ask_here',
  timeLimitMinutes: null,
  rules: '',
  patterns: { alwaysAsk: [], never: [], secretPaths: [] },
  secretNames: [],
  machineId: '',
} satisfies Partial<Server>;

export const MOST_JUMPS = 10;

function withThisComputer(stored: Settings): Settings {
  const fixed = { id: THIS_COMPUTER, name: 'This computer', address: 'localhost', port: 22, keyFile: '' };
  const own = { ...NEW_SERVER, encoding: 'utf-8', ...stored.servers.find(isThisComputer), ...fixed };
  const others = stored.servers.filter((server) => !isThisComputer(server));
  return {
    ...stored,
    servers: [...others, serverSchema.parse({ ...own, login: 'password', user: userInfo().username })],
  };
}

function interpret(stored: unknown): Settings {
  const version = z.object({ version: z.number() }).safeParse(stored).data?.version ?? 0;
  if (version > SETTINGS_VERSION) throw new Error('they were written by a newer Gatehouse');
  const parsed = settings.safeParse(stored);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  return parsed.data;
}

/** The owner's settings. */
export class Servers {
  /** Why the stored settings could not be read. While it is set, nothing overwrites them. */
  problem: string | null = null;
  #settings: Settings = withThisComputer({
    version: SETTINGS_VERSION,
    servers: [],
    defaultServerId: null,
    localFolders: [],
    preferences: preferences.parse({}),
  });
  #saving: Promise<unknown> = Promise.resolve();
  readonly #desktop: Desktop;

  constructor(desktop: Desktop) {
    this.#desktop = desktop;
  }

  async load(): Promise<void> {
    try {
      const stored = await this.#desktop.loadSettings();
      if (stored !== null) this.#settings = withThisComputer(interpret(stored));
    } catch (error) {
      this.problem = `The settings cannot be read, and were left as they are: ${messageOf(error)}. Repair or move settings.json in the data folder, then start Gatehouse again.`;
    }
  }

  get all(): readonly Server[] {
    return this.#settings.servers;
  }

  /** Those that the owner added. */
  get remote(): Server[] {
    return this.all.filter((server) => !isThisComputer(server));
  }

  get localFolders(): string[] {
    return this.#settings.localFolders;
  }

  get preferences(): Preferences {
    return this.#settings.preferences;
  }

  find(id: string | null): Server | undefined {
    return this.all.find((server) => server.id === id);
  }

  get(id: string): Server {
    const server = this.find(id);
    if (!server) throw new Error('That server is no longer in the list.');
    return server;
  }

  named(name: string): Server | undefined {
    const key = nameKey(name);
    return this.all.find((server) => nameKey(server.name) === key);
  }

  tagged(tag: string): Server[] {
    return this.all.filter((server) => server.tags.some((own) => nameKey(own) === nameKey(tag)));
  }

  get defaultId(): string | null {
    return this.find(this.#settings.defaultServerId)?.id ?? null;
  }

  /** The jump hosts on the way to a server, first hop first. */
  jumpsOf(server: Pick<Server, 'id' | 'jump'>): Server[] {
    const hops: Server[] = [];
    for (let id = server.jump; id !== null; id = hops[0]?.jump ?? null) {
      const hop = this.find(id);
      if (!hop || isThisComputer(hop))
        throw new Refusal('ssh_failed', 'Its jump host is not in the list of servers.');
      if (hop.id === server.id || hops.length >= MOST_JUMPS) {
        throw new Refusal(
          'ssh_failed',
          `Its jump hosts go round in a circle, or are more than ${MOST_JUMPS}.`,
        );
      }
      hops.unshift(hop);
    }
    return hops;
  }

  /** Edits take turns, and take effect only once they are stored. */
  edit(change: (current: Settings) => Partial<Settings>): Promise<void> {
    const saved = this.#saving.then(async () => {
      if (this.problem) throw new Error(this.problem);
      const next = withThisComputer({ ...this.#settings, ...change(this.#settings) });
      await this.#desktop.saveSettings(next);
      this.#settings = next;
    });
    this.#saving = saved.catch(() => undefined);
    return saved;
  }

  editServer(id: string, change: (server: Server) => Partial<Server>): Promise<void> {
    return this.edit(({ servers }) => {
      const old = this.get(id);
      return { servers: servers.map((server) => (server === old ? { ...old, ...change(old) } : server)) };
    });
  }
}
