/** Reads what a server sends before encryption starts (RFC 4253): its version, its algorithms and its host key. */
import { typeOf } from './host-keys/known-hosts-line.ts';
import { WireReader } from './ssh2/keys/wire.ts';

const [KEXINIT, NEWKEYS, KEX_REPLY, GROUP_EXCHANGE_REPLY] = [20, 21, 31, 33];
const MAX_BYTES = 512 * 1024;

export class Handshake {
  version = '';
  offer: Record<'exchange' | 'hostKey' | 'cipher' | 'mac', string[]> | undefined;
  /** Not yet proven: the client that makes the exchange checks its signature. */
  hostKey: Buffer | undefined;
  /** The host key has come, or never will. */
  isOver = false;
  #rest: Buffer = Buffer.alloc(0);
  #bytes = 0;

  push(chunk: Buffer): void {
    if (this.isOver) return;
    this.#rest = Buffer.concat([this.#rest, chunk]);
    try {
      while (this.version ? this.#readPacket() : this.#readLine());
    } catch {
      // The client reports what is wrong with it.
      this.isOver = true;
    }
    if ((this.#bytes += chunk.length) > MAX_BYTES) this.isOver = true;
  }

  #readLine(): boolean {
    const end = this.#rest.indexOf('\n');
    const line = this.#rest.toString('latin1', 0, end + 1);
    this.#rest = this.#rest.subarray(end + 1);
    if (line.startsWith('SSH-')) this.version = line.trim();
    return end >= 0;
  }

  #readPacket(): boolean {
    const end = this.#rest.length < 4 ? Infinity : 4 + this.#rest.readUInt32BE();
    if (end > this.#rest.length) return false;
    const type = this.#rest[5];
    const payload = new WireReader(this.#rest.subarray(6, end));
    this.#rest = this.#rest.subarray(end);
    if (type === KEXINIT) {
      payload.take(16);
      const lists = Array.from({ length: 6 }, () => payload.field().toString('latin1').split(','));
      const [exchange = [], hostKey = [], cipher = [], , mac = []] = lists;
      this.offer = { exchange, hostKey, cipher, mac };
    } else if (type === KEX_REPLY || type === GROUP_EXCHANGE_REPLY) {
      // In a group exchange, message 31 holds a prime instead.
      const blob = payload.field();
      if (typeOf(blob) !== undefined) this.hostKey = blob;
    }
    this.isOver = this.hostKey !== undefined || type === NEWKEYS;
    return !this.isOver;
  }
}
