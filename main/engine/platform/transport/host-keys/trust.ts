import { join } from 'node:path';
import { messageOf, Refusal, withAdvice } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { fingerprint, readPins, writePin, type HostKey } from './known-hosts.ts';

/** A key that only the owner can accept. */
export class UntrustedHostKey extends Refusal {
  readonly presented: HostKey;
  readonly pinned: HostKey[];

  constructor(server: Server, presented: HostKey, pinned: HostKey[]) {
    super(
      pinned.length > 0 ? 'host_key_changed' : 'host_key_unknown',
      pinned.length > 0
        ? withAdvice(
            `"${server.name}" shows the host key ${fingerprint(presented)}, not the known ${pinned.map(fingerprint).join(' or ')}. It was reinstalled, or someone is in between. No credential was sent.`,
            "Only the owner can trust the new key, in Gatehouse's window.",
          )
        : withAdvice(
            `"${server.name}" shows a host key that is not trusted yet: ${fingerprint(presented)}. No credential was sent.`,
            `The owner can check it and press "Trust this key" in Gatehouse's window.`,
          ),
    );
    this.presented = presented;
    this.pinned = pinned;
  }
}

export interface HostKeyVerifier {
  /** To be asked for first, so that a server with several keys shows the one that is pinned. */
  pinnedKeyTypes: string[];
  verify(key: HostKey): Promise<void>;
}

export class HostKeyStore {
  readonly #pinFile: string;
  readonly #userKnownHostsFile: string;

  constructor(dataFolder: string, homeFolder: string) {
    this.#pinFile = join(dataFolder, 'known_hosts');
    this.#userKnownHostsFile = join(homeFolder, '.ssh', 'known_hosts');
  }

  pin(server: Server, key: HostKey): Promise<void> {
    return writePin(this.#pinFile, server.address, server.port, key);
  }

  async verifier(server: Server): Promise<HostKeyVerifier> {
    const pins = await readPins(this.#pinFile, server.address, server.port).catch((error: unknown) => {
      const fact = 'The host key cannot be checked, so no credential was sent.';
      throw new Refusal('host_key_unknown', {
        owner: `${fact} ${messageOf(error)}`,
        assistant: `${fact} The owner can repair the file of pinned keys. ${messageOf(error)}`,
      });
    });
    const userPins = await readPins(this.#userKnownHostsFile, server.address, server.port).catch(
      () => undefined,
    );
    const known = pins.keys.length > 0 ? pins.keys : (userPins?.keys ?? []);
    return {
      pinnedKeyTypes: known.map((key) => key.type),
      verify: async (key) => {
        const among = (keys: HostKey[]) => keys.some((other) => other.blob.equals(key.blob));
        if (among([...pins.revoked, ...(userPins?.revoked ?? [])])) {
          throw new Refusal(
            'host_key_changed',
            withAdvice(
              `"${server.name}" shows the host key ${fingerprint(key)}, which a known_hosts file marks as revoked. No credential was sent.`,
              'The owner must give the server a new key.',
            ),
          );
        }
        if (!among(known)) throw new UntrustedHostKey(server, key, known);
        if (pins.keys.length === 0) await this.pin(server, key);
      },
    };
  }
}
