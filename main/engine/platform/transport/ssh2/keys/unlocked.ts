import { createHash } from 'node:crypto';
import type { ParsedKey } from 'ssh2';
import { loadPrivateKey } from './index.ts';

const KEPT_MS = 60_000;

const recent = new Map<string, Promise<ParsedKey>>();

/** Unlocking is slow by design, so logins that come close together, as to a whole fleet, share it. */
export function unlockedKey(bytes: Buffer, passphrase: string | undefined): Promise<ParsedKey> {
  const id = createHash('sha256')
    .update(JSON.stringify([passphrase]))
    .update(bytes)
    .digest('hex');
  let key = recent.get(id);
  if (!key) {
    key = loadPrivateKey(bytes, passphrase);
    recent.set(id, key);
    setTimeout(() => recent.delete(id), KEPT_MS).unref();
  }
  return key;
}
