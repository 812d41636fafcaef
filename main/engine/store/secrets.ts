import type { Desktop } from '../../contract/desktop.ts';
import { messageOf } from '../../contract/refusal.ts';
import type { Server } from '../../contract/settings.ts';
import { readItem, writeItem } from './keychain.ts';
import { accountOf } from './servers.ts';

export type Slot = 'password' | 'passphrase' | 'key' | 'sudo' | `named/${string}`;

const slotsOf = (server: Server): Slot[] => [
  'password',
  'passphrase',
  'key',
  'sudo',
  ...server.secretNames.map((name): Slot => `named/${name}`),
];

/** The account is part of the name, so a secret is never found for another address, port or user. */
const itemOf = (server: Server, slot: Slot) => `${accountOf(server)}/${server.id}/${slot}`;

/** Secrets: in the OS keychain where there is one, and in memory for this run. */
export class Secrets {
  problem: string | null = null;
  /** Called when a keychain has appeared. */
  onChange: (() => void) | undefined;
  /** Settles when the keychain has been read, which may have to wait for the owner to unlock it. */
  loaded: Promise<void> = Promise.resolve();
  readonly #values = new Map<string, string>();
  /** Every value seen in this run. One that was replaced may still be valid somewhere, so it stays masked. */
  #known: readonly { name: string; value: string }[] = [];
  readonly #desktop: Desktop;
  readonly #learnt: (secret: { name: string; value: string }) => void;

  constructor(desktop: Desktop, learnt: (secret: { name: string; value: string }) => void) {
    this.#learnt = learnt;
    this.#desktop = desktop;
  }

  get known(): readonly { name: string; value: string }[] {
    return this.#known;
  }

  load(servers: readonly Server[]): Promise<void> {
    this.loaded = this.#useKeychain(async () => {
      await this.#desktop.getSecret('probe');
      for (const server of servers) {
        for (const slot of slotsOf(server)) {
          const value = await readItem(this.#desktop, itemOf(server, slot));
          if (value && this.get(server, slot) === undefined) this.hold(server, slot, value);
        }
      }
    });
    return this.loaded;
  }

  get(server: Server, slot: Slot): string | undefined {
    return this.#values.get(itemOf(server, slot));
  }

  /** Keeps a secret for this run only. */
  hold(server: Server, slot: Slot, value: string): void {
    this.#values.set(itemOf(server, slot), value);
    // A key is masked by its form.
    if (slot !== 'key') this.conceal(value, slot.startsWith('named/') ? slot.slice(6) : undefined);
  }

  /** Masks a value from now on, without keeping it for any use. */
  conceal(value: string, name = 'password'): void {
    if (!value || this.#known.some((secret) => secret.value === value)) return;
    const secret = { name, value };
    this.#known = [...this.#known, secret];
    this.#learnt(secret);
  }

  /** An empty value removes the secret. */
  async set(server: Server, slot: Slot, value: string): Promise<void> {
    await this.loaded;
    const item = itemOf(server, slot);
    if (value) {
      this.hold(server, slot, value);
      await this.#useKeychain(() => writeItem(this.#desktop, item, value));
    } else if (this.#values.delete(item) || this.problem) {
      await this.#useKeychain(() => writeItem(this.#desktop, item, ''));
    }
  }

  async removeAll(server: Server): Promise<void> {
    for (const slot of slotsOf(server)) await this.set(server, slot, '');
  }

  async #useKeychain(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }
}
