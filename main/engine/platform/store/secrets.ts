import PQueue from 'p-queue';
import { KEYCHAIN_PROBE, type Desktop } from '../../../contract/desktop.ts';
import { messageOf } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { readItem, writeItem } from './keychain.ts';
import { accountOf } from './servers.ts';

export type Slot =
  'password' | 'passphrase' | 'key' | 'sudo' | 'root' | `${'named' | 'database' | 'reader'}/${string}`;

/** The secrets that are used only after a login. */
const laterSlotsOf = ({ secretNames, databases }: Server): Slot[] => [
  ...secretNames.map((name): Slot => `named/${name}`),
  ...databases.flatMap(({ id }): Slot[] => [`database/${id}`, `reader/${id}`]),
];

const slotsOf = (server: Server): Slot[] => [
  'password',
  'passphrase',
  'key',
  'sudo',
  'root',
  ...laterSlotsOf(server),
];

/** The account is part of the name, so a secret is never found for another address, port or user. */
const itemOf = (server: Server, slot: Slot) => `${accountOf(server)}/${server.id}/${slot}`;

/** Secrets: in the OS keychain where there is one, and in memory for this run. */
export class Secrets {
  problem: string | null = null;
  /** Called when a keychain has appeared or gone. */
  onChange: (() => void) | undefined;
  /** Settles when the keychain has been read, which may have to wait for the owner to unlock it. */
  loaded: Promise<void> = Promise.resolve();
  readonly #values = new Map<string, string>();
  /** By item, what the keychain has not taken yet. An empty value is a removal. */
  readonly #unwritten = new Map<string, string>();
  /** The servers whose secrets the keychain has not given yet. */
  readonly #unread = new Map<string, Server>();
  readonly #syncs = new PQueue({ concurrency: 1 });
  /** Every value seen in this run. One that was replaced may still be valid somewhere, so it stays masked. */
  #known: readonly { name: string; value: string }[] = [];
  readonly #desktop: Desktop;
  readonly #onNewSecret: (secret: { name: string; value: string }) => void;

  constructor(desktop: Desktop, onNewSecret: (secret: { name: string; value: string }) => void) {
    this.#onNewSecret = onNewSecret;
    this.#desktop = desktop;
  }

  get known(): readonly { name: string; value: string }[] {
    return this.#known;
  }

  /** Stores what is waiting for a keychain, and reads what the keychain has for these servers. */
  load(servers: readonly Server[]): Promise<void> {
    for (const server of servers) this.#unread.set(server.id, server);
    this.loaded = this.#sync();
    return this.loaded;
  }

  get(server: Server, slot: Slot): string | undefined {
    return this.#values.get(itemOf(server, slot));
  }

  /** Keeps a secret for this run only. */
  setInMemory(server: Server, slot: Slot, value: string): void {
    this.#values.set(itemOf(server, slot), value);
    // A key is masked by its form.
    if (slot !== 'key') this.addMasked(value, slot.startsWith('named/') ? slot.slice(6) : undefined);
  }

  /** Masks a value from now on, without keeping it for any use. */
  addMasked(value: string, name = 'password'): void {
    if (!value || this.#known.some((secret) => secret.value === value)) return;
    const secret = { name, value };
    this.#known = [...this.#known, secret];
    this.#onNewSecret(secret);
  }

  /** An empty value removes the secret. */
  set(server: Server, slot: Slot, value: string): Promise<void> {
    return this.#setAll(server, [slot], value);
  }

  remove(server: Server, slots = slotsOf(server)): Promise<void> {
    return this.#setAll(server, slots, '');
  }

  async copyUsedAfterLogin(from: Server, to: Server): Promise<void> {
    await (this.problem ? this.#sync() : this.loaded);
    for (const slot of laterSlotsOf(from)) {
      const value = this.get(from, slot);
      if (value) await this.set(to, slot, value);
    }
  }

  async #setAll(server: Server, slots: Slot[], value: string): Promise<void> {
    await this.loaded;
    for (const slot of slots) {
      const item = itemOf(server, slot);
      if (value) this.setInMemory(server, slot, value);
      if (value || this.#values.delete(item) || this.problem) this.#unwritten.set(item, value);
    }
    if (this.#unwritten.size > 0) await this.#sync();
  }

  /** `problem` is cleared only when the keychain and the memory agree. */
  #sync(): Promise<void> {
    return this.#syncs.add(async () => {
      const before = this.problem;
      try {
        await this.#desktop.getSecret(KEYCHAIN_PROBE);
        await this.#writeUnwritten();
        await this.#readUnread();
        this.problem = null;
      } catch (error) {
        this.problem = messageOf(error);
      }
      if (this.problem !== before) this.onChange?.();
    });
  }

  async #writeUnwritten(): Promise<void> {
    for (const [item, value] of this.#unwritten) {
      await writeItem(this.#desktop, item, value);
      if (this.#unwritten.get(item) === value) this.#unwritten.delete(item);
    }
  }

  async #readUnread(): Promise<void> {
    for (const [id, server] of this.#unread) {
      for (const slot of slotsOf(server)) {
        const item = itemOf(server, slot);
        const value = await readItem(this.#desktop, item);
        if (value && !this.#values.has(item) && !this.#unwritten.has(item))
          this.setInMemory(server, slot, value);
      }
      this.#unread.delete(id);
    }
  }
}
