import { join } from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { fingerprint, readPins, writePin, type HostKey } from './known-hosts.ts';

const ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** A key that only the owner can accept. */
export class Untrusted extends Refusal {
  readonly presented: HostKey;
  readonly pinned: HostKey[];

  constructor(server: Server, presented: HostKey, pinned: HostKey[]) {
    super(
      pinned.length > 0 ? 'host_key_changed' : 'host_key_unknown',
      pinned.length > 0
        ? `"${server.name}" shows the host key ${fingerprint(presented)}, not the known ${pinned.map(fingerprint).join(' or ')}. It was reinstalled, or someone is in between. No credential was sent. Only the owner can trust the new key, in Gatehouse's window.`
        : `"${server.name}" shows a host key that is not trusted yet: ${fingerprint(presented)}. No credential was sent. The owner can check it and press "Trust this key" in Gatehouse's window.`,
    );
    this.presented = presented;
    this.pinned = pinned;
  }
}

export interface Verifier {
  /** Known key types first, so that a server with several shows the one that is pinned. */
  algorithms: ServerHostKeyAlgorithm[];
  verify(key: HostKey): Promise<void>;
}

export class Trust {
  readonly #pinFile: string;
  readonly #ownersFile: string;

  constructor(dataFolder: string, homeFolder: string) {
    this.#pinFile = join(dataFolder, 'known_hosts');
    this.#ownersFile = join(homeFolder, '.ssh', 'known_hosts');
  }

  pin(server: Server, key: HostKey): Promise<void> {
    return writePin(this.#pinFile, server.address, server.port, key);
  }

  async verifier(server: Server): Promise<Verifier> {
    const pins = await readPins(this.#pinFile, server.address, server.port).catch((error: unknown) => {
      throw new Refusal(
        'host_key_unknown',
        `The host key cannot be checked, so no credential was sent. The owner can repair the file of pinned keys. ${messageOf(error)}`,
      );
    });
    const owners = await readPins(this.#ownersFile, server.address, server.port).catch(() => undefined);
    const known = pins.keys.length > 0 ? pins.keys : (owners?.keys ?? []);
    const isKnown = (algorithm: string) =>
      known.some((key) => key.type === algorithm.replace(/^rsa-sha2-.*/, 'ssh-rsa'));
    return {
      algorithms: [...ALGORITHMS.filter(isKnown), ...ALGORITHMS.filter((algorithm) => !isKnown(algorithm))],
      verify: async (key) => {
        const among = (keys: HostKey[]) => keys.some((other) => other.blob.equals(key.blob));
        if (among([...pins.revoked, ...(owners?.revoked ?? [])])) {
          throw new Refusal(
            'host_key_changed',
            `"${server.name}" shows the host key ${fingerprint(key)}, which a known_hosts file marks as revoked. No credential was sent. The owner must give the server a new key.`,
          );
        }
        if (!among(known)) throw new Untrusted(server, key, known);
        if (pins.keys.length === 0) await this.pin(server, key);
      },
    };
  }
}
