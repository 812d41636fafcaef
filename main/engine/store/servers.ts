import { userInfo } from 'node:os';
import { z } from 'zod';
import type { Desktop } from '../../contract/desktop.ts';
import { messageOf } from '../../contract/refusal.ts';
import {
  isThisComputer,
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
} satisfies Partial<Server>;

function withThisComputer(stored: Settings): Settings {
  const fixed = { id: THIS_COMPUTER, name: 'This computer', address: 'localhost', port: 22, keyFile: '' };
  const own = { ...NEW_SERVER, encoding: 'utf-8', ...stored.servers.find(isThisComputer), ...fixed };
  const others = stored.servers.filter((server) => !isThisComputer(server));
  return { ...stored, servers: [...others, { ...own, login: 'password', user: userInfo().username }] };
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
  #settings: Settings = withThisComputer({ version: SETTINGS_VERSION, servers: [], localFolders: [] });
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

  find(id: string | null): Server | undefined {
    return this.all.find((server) => server.id === id);
  }

  get(id: string): Server {
    const server = this.find(id);
    if (!server) throw new Error('That server is no longer in the list.');
    return server;
  }

  named(name: string): Server | undefined {
    const key = (text: string) => text.trim().normalize().toLowerCase();
    return this.all.find((server) => key(server.name) === key(name));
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
