import { join } from 'node:path';
import { messageOf, Refusal, withAdvice } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Servers } from '../../store/servers.ts';
import { certificateOf, faultOf } from './certificate.ts';
import { hostName } from './known-hosts-line.ts';
import { fingerprint, hasKey, readPins, writePin, type HostKey, type Pins } from './known-hosts.ts';

/** A key that only the owner can accept. */
export class UntrustedHostKey extends Refusal {
  /** The key itself, also where `shown` is a certificate for it. */
  readonly presented: HostKey;
  readonly shown: HostKey;
  readonly pinned: HostKey[];
  /** Why no authority vouches for it, where one was expected to. */
  readonly note: string | undefined;

  constructor(server: Server, shown: HostKey, pinned: HostKey[], note?: string) {
    const presented = certificateOf(shown)?.key ?? shown;
    const end = `${note ? `${note} ` : ''}No credential was sent.`;
    super(
      pinned.length > 0 ? 'host_key_changed' : 'host_key_unknown',
      pinned.length > 0
        ? withAdvice(
            `"${server.name}" shows the host key ${fingerprint(presented)}, not the known ${pinned.map(fingerprint).join(' or ')}. It was reinstalled, or someone is in between. ${end}`,
            "Only the owner can trust the new key, in Gatehouse's window.",
          )
        : withAdvice(
            `"${server.name}" shows a host key that is not trusted yet: ${fingerprint(presented)}. ${end}`,
            `The owner can check it and press "Trust this key" in Gatehouse's window.`,
          ),
    );
    this.presented = presented;
    this.shown = shown;
    this.pinned = pinned;
    this.note = note;
  }
}

export interface HostKeyVerifier {
  /** To be asked for first, so that a server with several keys shows the one that is pinned. */
  pinnedKeyTypes: string[];
  /** Whether a `@cert-authority` line may vouch for the server. */
  hasAuthority: boolean;
  revoked: HostKey[];
  /** Takes a key or a certificate. Gives the key, and the authority if it is trusted only through that. */
  verify(shown: HostKey): Promise<{ key: HostKey; authority?: HostKey }>;
}

const isBehindJump = ({ jump, proxyCommand }: Server) => jump !== null && !proxyCommand;

const NO_PINS: Pins = { keys: [], revoked: [], authorities: [] };

/** A route that stands for the server itself, so that it stays known when its jump hosts change. */
const ownRoute = ({ id }: Server) => [{ address: `server-${id.replace(/\W/g, '-')}`, port: 22 }];

export class HostKeyStore {
  readonly #pinFile: string;
  readonly #userKnownHostsFile: string;
  readonly #servers: Pick<Servers, 'all' | 'jumpsOf'>;

  constructor(dataFolder: string, homeFolder: string, servers: Pick<Servers, 'all' | 'jumpsOf'>) {
    this.#pinFile = join(dataFolder, 'known_hosts');
    this.#userKnownHostsFile = join(homeFolder, '.ssh', 'known_hosts');
    this.#servers = servers;
  }

  #jumpsOf(server: Server): Server[] {
    return isBehindJump(server) ? this.#servers.jumpsOf(server) : [];
  }

  async pin(server: Server, key: HostKey): Promise<void> {
    const { address, port } = server;
    if (isBehindJump(server)) await writePin(this.#pinFile, address, port, key, ownRoute(server));
    else await this.#handOnBarePin(server);
    await writePin(this.#pinFile, address, port, key, this.#jumpsOf(server));
  }

  /** Earlier versions filed every server under its bare address. Those in other networks keep what that said. */
  async #handOnBarePin({ address, port }: Server): Promise<void> {
    const [old] = (await readPins(this.#pinFile, address, port)).keys;
    for (const other of this.#servers.all.filter(isBehindJump)) {
      if (!old || hostName(other.address, other.port) !== hostName(address, port)) continue;
      const { keys } = await readPins(this.#pinFile, address, port, ownRoute(other));
      if (keys.length === 0) await writePin(this.#pinFile, address, port, old, ownRoute(other));
    }
  }

  /** The first of these that has a key decides: the pin for this route, this server, the bare address, and the user's. */
  async verifier(server: Server): Promise<HostKeyVerifier> {
    const { address, port } = server;
    const [routed, own, bare] = await Promise.all([
      readPins(this.#pinFile, address, port, this.#jumpsOf(server)),
      readPins(this.#pinFile, address, port, ownRoute(server)),
      readPins(this.#pinFile, address, port),
    ]).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      const fact = 'The host key cannot be checked, so no credential was sent.';
      throw new Refusal('host_key_unknown', {
        owner: `${fact} ${messageOf(error)}`,
        assistant: `${fact} The owner can repair the file of pinned keys. ${messageOf(error)}`,
      });
    });
    const users = await readPins(this.#userKnownHostsFile, address, port).catch(() => NO_PINS);
    const decisive = [routed, own, bare].find(({ keys }) => keys.length > 0) ?? users;
    const known = decisive.keys;
    const revoked = [routed, bare, users].flatMap((pins) => pins.revoked);
    const authorities = [routed, bare, decisive].flatMap((pins) => pins.authorities);
    return {
      pinnedKeyTypes: known.map((key) => key.type),
      hasAuthority: authorities.length > 0,
      revoked,
      verify: async (shown) => {
        const certificate = certificateOf(shown);
        const key = certificate?.key ?? shown;
        const signer = certificate && hasKey(revoked, certificate.authority);
        if (signer || hasKey(revoked, key)) {
          throw new Refusal(
            'host_key_changed',
            withAdvice(
              `"${server.name}" shows the host key ${fingerprint(key)}, ${signer ? 'signed by an authority that' : 'which'} a known_hosts file marks as revoked. No credential was sent.`,
              'The owner must give the server a new key.',
            ),
          );
        }
        if (hasKey(known, key)) {
          if (routed.keys.length === 0 || (isBehindJump(server) && !hasKey(own.keys, key)))
            await this.pin(server, key);
          return { key };
        }
        if (authorities.length === 0) throw new UntrustedHostKey(server, shown, known);
        if (!certificate || !hasKey(authorities, certificate.authority)) {
          const note =
            'Your known_hosts file names an authority for it, but no certificate of that authority was seen.';
          throw new UntrustedHostKey(server, shown, known, note);
        }
        const fault = faultOf(certificate, address);
        if (fault) throw new UntrustedHostKey(server, shown, known, `Its certificate ${fault}.`);
        // Not pinned, so that the certificate is checked at each login and the key may be replaced.
        return { key, authority: certificate.authority };
      },
    };
  }
}
