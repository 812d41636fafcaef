// PuTTY's .ppk, versions 2 and 3. ssh2 reads only RSA in version 2, sshpk cannot unlock version 3, and
// ppk-to-openssh is under the GPL.
import { createDecipheriv, createHash } from 'node:crypto';
import { argon2d, argon2i, argon2id } from 'hash-wasm';
import iconv from 'iconv-lite';
import type { ParsedKey } from 'ssh2';
import { keyFromParts } from './openssh.ts';
import { damaged, KeyProblem, requireUsableType, unsupportedEncryption } from './problem.ts';
import { typeOfBlob, uint32, WireReader } from './wire.ts';

// The runtime's own crypto.argon2 throws, because BoringSSL has none.
const ARGON2 = new Map([
  ['Argon2id', argon2id],
  ['Argon2i', argon2i],
  ['Argon2d', argon2d],
]);
/** PuTTYgen uses 8 MiB, and a few dozen passes over them. */
const MAX_MEMORY_KIB = 256 * 1024;
const MAX_WORK_KIB = 16 * MAX_MEMORY_KIB;

export const isPutty = (text: string) => /^PuTTY-User-Key-File-\d+:/m.test(text);

const header = (text: string, name: string) => new RegExp(`^${name}: ?(.*)`, 'm').exec(text)?.[1] ?? '';

export function puttySection(text: string, name: 'Public' | 'Private'): Buffer {
  const lines = new RegExp(`^${name}-Lines: ?\\d+\\n((?:[A-Za-z0-9+/=]+(?:\\n|$))+)`, 'm').exec(text)?.[1];
  if (!lines) throw damaged();
  return Buffer.from(lines, 'base64');
}

/** 32 bytes of AES key, then 16 of initial vector. */
async function deriveSecret(text: string, password: Buffer): Promise<Uint8Array> {
  if (header(text, 'PuTTY-User-Key-File-2')) {
    const hashes = [0, 1].map((index) => createHash('sha1').update(uint32(index)).update(password).digest());
    return Buffer.concat([Buffer.concat(hashes, 32), Buffer.alloc(16)]);
  }
  const derive = ARGON2.get(header(text, 'Key-Derivation'));
  if (!derive) throw damaged();
  const memorySize = Number(header(text, 'Argon2-Memory'));
  const iterations = Number(header(text, 'Argon2-Passes'));
  if (memorySize > MAX_MEMORY_KIB || memorySize * iterations > MAX_WORK_KIB) {
    throw unsupportedEncryption('This key takes more memory or time to unlock than Gatehouse allows.');
  }
  return derive({
    password,
    salt: Buffer.from(header(text, 'Argon2-Salt'), 'hex'),
    memorySize,
    iterations,
    parallelism: Number(header(text, 'Argon2-Parallelism')),
    hashLength: 80,
    outputType: 'binary',
  }).catch(() => {
    throw damaged();
  });
}

function assemble(publicBlob: Buffer, privateBlob: Buffer): ParsedKey {
  const open = new WireReader(publicBlob);
  const secret = new WireReader(privateBlob);
  const type = open.field().toString();
  if (type === 'ssh-rsa') {
    const [e, n] = [open.field(), open.field()];
    const [d, p, q, inverse] = [secret.field(), secret.field(), secret.field(), secret.field()];
    return keyFromParts(type, [n, e, d, inverse, p, q]);
  }
  if (type !== 'ssh-ed25519') return keyFromParts(type, [open.field(), open.field(), secret.field()]);
  const point = open.field();
  // PuTTY treats the seed as a little-endian number, so zeros at its end may be missing.
  const seed = Buffer.concat([secret.field()], 32);
  return keyFromParts(type, [point, Buffer.concat([seed, point])]);
}

/**
 * The file's MAC is not checked: it also covers the comment, whose bytes change when the key is pasted or
 * saved in another encoding. `keyFromParts` proves instead that the two halves belong together.
 */
export async function loadPutty(text: string, passphrase: string | undefined): Promise<ParsedKey> {
  if (!header(text, 'PuTTY-User-Key-File-[23]')) {
    throw unsupportedEncryption(
      'Gatehouse reads versions 2 and 3 of the PuTTY key format, and this is another.',
    );
  }
  const publicBlob = puttySection(text, 'Public');
  requireUsableType(typeOfBlob(publicBlob));
  const privateBlob = puttySection(text, 'Private');
  const cipher = header(text, 'Encryption');
  if (cipher === 'none') return assemble(publicBlob, privateBlob);
  if (cipher !== 'aes256-cbc' || privateBlob.length % 16 !== 0 || !header(text, 'Private-MAC'))
    throw damaged();
  if (!passphrase) throw new KeyProblem('needs_passphrase');

  // PuTTYgen on Windows takes the passphrase in the system's code page.
  const encodings = /[\x80-\uffff]/.test(passphrase) ? ['utf8', 'windows-1252'] : ['utf8'];
  for (const encoding of encodings) {
    const secret = await deriveSecret(text, iconv.encode(passphrase, encoding));
    const aes = createDecipheriv('aes-256-cbc', secret.subarray(0, 32), secret.subarray(32, 48));
    try {
      return assemble(publicBlob, aes.setAutoPadding(false).update(privateBlob));
    } catch (error) {
      if (!(error instanceof KeyProblem)) throw error;
    }
  }
  throw new KeyProblem('wrong_passphrase');
}
