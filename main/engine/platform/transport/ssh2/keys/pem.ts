// PKCS#1, SEC 1 and PKCS#8, which node:crypto reads.
import { createPrivateKey, type KeyObject } from 'node:crypto';
import type { ParsedKey } from 'ssh2';
import { messageOf } from '../../../../../contract/refusal.ts';
import { keyFromParts } from './openssh.ts';
import { damaged, KeyProblem, requireUsableType, unsupportedEncryption } from './problem.ts';
import { armour, type PemBlock } from './text.ts';

const CURVES = new Map([
  ['prime256v1', 'nistp256'],
  ['secp384r1', 'nistp384'],
  ['secp521r1', 'nistp521'],
]);

function open({ label, lock, body }: PemBlock, passphrase: string | undefined): KeyObject {
  const locked = lock !== undefined || label === 'ENCRYPTED PRIVATE KEY';
  if (locked && !passphrase) throw new KeyProblem('needs_passphrase');
  try {
    return createPrivateKey({ key: armour(label, body, lock), passphrase });
  } catch (error) {
    const cause = messageOf(error);
    if (/UNKNOWN_GROUP|UNSUPPORTED_ALGORITHM/.test(cause)) throw new KeyProblem('unsupported');
    // BoringSSL gives one error for both causes.
    if (!locked && label === 'EC PRIVATE KEY') {
      throw new KeyProblem(
        'unsupported',
        'This ECDSA key is damaged, or on a curve that SSH does not use. Copy it again, or make a new key with "ssh-keygen -t ed25519".',
      );
    }
    if (!locked) throw damaged();
    if (/UNSUPPORTED_|UNKNOWN_(ALGORITHM|CIPHER)/.test(cause)) {
      throw unsupportedEncryption(
        'This key is locked in a way that Gatehouse lacks, such as scrypt or Camellia.',
      );
    }
    throw new KeyProblem('wrong_passphrase');
  }
}

function sshType(key: KeyObject): string {
  const curve = CURVES.get(key.asymmetricKeyDetails?.namedCurve ?? '');
  if (curve) return `ecdsa-sha2-${curve}`;
  return key.asymmetricKeyType === 'dsa' ? 'ssh-dss' : `ssh-${String(key.asymmetricKeyType)}`;
}

const bytes = (base64 = '') => Buffer.from(base64, 'base64url');

/** SSH's integers are signed, so a set top bit needs a zero before it. */
function integer(base64?: string): Buffer {
  const value = bytes(base64);
  return (value[0] ?? 0) < 0x80 ? value : Buffer.concat([Buffer.of(0), value]);
}

export function loadPem(block: PemBlock, passphrase: string | undefined): ParsedKey {
  if (block.label === 'DSA PRIVATE KEY') requireUsableType('ssh-dss');
  const key = open(block, passphrase);
  const type = sshType(key);
  requireUsableType(type);
  const { n, e, d, qi, p, q, x, y } = key.export({ format: 'jwk' });
  if (type === 'ssh-rsa') return keyFromParts(type, [n, e, d, qi, p, q].map(integer));
  if (type === 'ssh-ed25519') return keyFromParts(type, [bytes(x), Buffer.concat([bytes(d), bytes(x)])]);
  const point = Buffer.concat([Buffer.of(4), bytes(x), bytes(y)]);
  return keyFromParts(type, [type.replace('ecdsa-sha2-', ''), point, integer(d)]);
}
