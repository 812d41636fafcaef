import { userInfo } from 'node:os';
import PQueue from 'p-queue';
import type { Desktop } from '../../../contract/desktop.ts';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import {
  KEPT_MEGABYTES,
  isThisComputer,
  nameKey,
  preferences,
  type Preferences,
  server as serverSchema,
  SETTINGS_VERSION,
  THIS_COMPUTER,
  type Server,
  type Settings,
} from '../../../contract/settings.ts';
import { RETRY_MS } from './backlog.ts';
import { datedName } from './data-files.ts';
import { writeFailureReason } from './disk-full.ts';
import { narrowsAccess } from './narrowing.ts';
import { readSettings } from './settings-versions.ts';

const FILE = 'settings.json';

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
  variableNames: [],
  machineId: '',
  keptMegabytes: KEPT_MEGABYTES,
  autoRehearse: false,
  watchedSites: [],
  autoUndo: false,
  tunnels: [],
  databases: [],
  sites: [],
  allowances: [],
} satisfies Partial<Server>;

export const MAX_JUMPS = 10;

function withThisComputer(stored: Settings): Settings {
  const fixed = { id: THIS_COMPUTER, name: 'This computer', address: 'localhost', port: 22, keyFile: '' };
  const own = { ...NEW_SERVER, encoding: 'utf-8', ...stored.servers.find(isThisComputer), ...fixed };
  const others = stored.servers.filter((server) => !isThisComputer(server));
  return {
    ...stored,
    servers: [...others, serverSchema.parse({ ...own, login: 'password', user: userInfo().username })],
  };
}

/** The owner's settings. */
export class Servers {
  /** Why these are not the settings that were stored. */
  problem: string | null = null;
  /** That the settings in effect are not stored yet, and why. */
  unsaved: string | null = null;
  /** Called when something changes that no request is waiting for. */
  onChange: (() => void) | undefined;
  /** The stored settings could not be read, and nothing may overwrite them. */
  #isLocked = false;
  /** The name under which the stored settings must be copied before they are replaced. */
  #copyName: string | undefined;
  #retry: NodeJS.Timeout | undefined;
  #settings: Settings = withThisComputer({
    version: SETTINGS_VERSION,
    servers: [],
    defaultServerId: null,
    localFolders: [],
    preferences: preferences.parse({}),
  });
  readonly #edits = new PQueue({ concurrency: 1 });
  readonly #desktop: Desktop;

  constructor(desktop: Desktop) {
    this.#desktop = desktop;
  }

  async load(): Promise<void> {
    try {
      const stored = await this.#desktop.loadSettings();
      if (stored !== null) await this.#applyStored(stored);
    } catch (error) {
      this.#lock(
        `${messageOf(error)}. Make ${FILE} in the data folder readable or move it, then start Gatehouse again`,
      );
    }
  }

  async #applyStored(stored: unknown): Promise<void> {
    const kept = readSettings((await this.#desktop.loadSettings('spare').catch(() => null)) ?? '');
    const spare = kept.state === 'read' && kept.repairs.length === 0 ? kept.settings : undefined;
    const reading = readSettings(stored, spare);
    if (reading.state === 'newer') {
      this.#lock('they were written by a newer Gatehouse. Update Gatehouse to open them');
    } else if (reading.state === 'damaged') {
      const name = datedName(FILE, 'damaged');
      await this.#desktop.keepSettingsAs(name, 'move');
      const damage = `${FILE} is damaged (${reading.why}). It was set aside as ${name} in the data folder`;
      this.problem = spare
        ? `${damage}, and Gatehouse has gone back to the settings that it last saved.`
        : `${damage}, and Gatehouse has started without your servers and preferences. To get them back, quit, repair that file and rename it to ${FILE}. Otherwise the default limits of the history apply from the next start.`;
      if (spare) await this.#startWith(spare);
    } else if (reading.repairs.length > 0) {
      const name = (this.#copyName = datedName(FILE, 'damaged'));
      this.problem = `Part of ${FILE} could not be used. ${reading.repairs.join(' ')} Everything else is as you left it. The file as it was is kept as ${name} in the data folder: to use it, quit, repair it and rename it to ${FILE}.`;
      await this.#startWith(reading.settings);
    } else if (reading.version < SETTINGS_VERSION) {
      this.#copyName = datedName(FILE, `version-${reading.version}`);
      await this.#startWith(reading.settings);
    } else {
      this.#settings = withThisComputer(reading.settings);
    }
  }

  /** For settings that differ from the stored ones. On a full disk they are stored later. */
  async #startWith(settings: Settings): Promise<void> {
    this.#settings = withThisComputer(settings);
    await this.edit(() => ({}));
  }

  #lock(why: string): void {
    this.#isLocked = true;
    this.problem = `The settings cannot be read, and were left as they are: ${why}.`;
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
      if (hop.id === server.id || hops.length >= MAX_JUMPS) {
        throw new Refusal(
          'ssh_failed',
          `Its jump hosts go round in a circle, or are more than ${MAX_JUMPS}.`,
        );
      }
      hops.unshift(hop);
    }
    return hops;
  }

  /** Edits run one at a time, and take effect once they are stored. One that only narrows access takes effect even if it cannot be. */
  edit(change: (current: Settings) => Partial<Settings>): Promise<void> {
    return this.#edits.add(async () => {
      if (this.#isLocked) throw new Error(this.problem ?? '');
      const next = withThisComputer({ ...this.#settings, ...change(this.#settings) });
      try {
        if (this.#copyName !== undefined) await this.#desktop.keepSettingsAs(this.#copyName, 'copy');
        this.#copyName = undefined;
        await this.#desktop.saveSettings(next);
        this.#setUnsaved(null);
      } catch (error) {
        if (!narrowsAccess(this.#settings, next)) throw error;
        this.#setUnsaved(
          `Your latest settings apply now, but are not saved: ${writeFailureReason(error).replace(/\.$/, '')}. Gatehouse keeps trying. If it quits first, the earlier settings come back.`,
        );
      }
      this.#settings = next;
    });
  }

  #setUnsaved(notice: string | null): void {
    clearTimeout(this.#retry);
    if (notice !== null) this.#retry = setTimeout(() => void this.edit(() => ({})), RETRY_MS).unref();
    if (notice === this.unsaved) return;
    this.unsaved = notice;
    this.onChange?.();
  }

  editServer(id: string, change: (server: Server) => Partial<Server>): Promise<void> {
    return this.edit(({ servers }) => {
      const old = this.get(id);
      return { servers: servers.map((server) => (server === old ? { ...old, ...change(old) } : server)) };
    });
  }
}
