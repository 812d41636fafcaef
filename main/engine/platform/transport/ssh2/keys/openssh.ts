// OpenSSH's own key file. It is the one format in which ssh2 reads every type, so the others are turned into it.
import ssh2, { type ParsedKey } from 'ssh2';
import { damaged, KeyProblem, requireUsableType, unsupportedEncryption } from './problem.ts';
import { armour } from './text.ts';
import { fields, typeOfBlob, uint32, WireReader } from './wire.ts';

export const OPENSSH_LABEL = 'OPENSSH PRIVATE KEY';
const MAGIC = Buffer.from('openssh-key-v1\0');
/** ssh2 derives the key without yielding. ssh-keygen uses 16 or 24 rounds, and guides advise 100. */
const MAX_ROUNDS = 1000;

/** What the file says in the clear. */
export function readHeader(body: Buffer) {
  const reader = new WireReader(body);
  if (!reader.take(MAGIC.length).equals(MAGIC)) throw damaged();
  const cipher = reader.field().toString();
  const derivation = reader.field().toString();
  const options = new WireReader(reader.field());
  if (derivation === 'bcrypt') options.field();
  const rounds = derivation === 'bcrypt' ? options.uint32() : 0;
  if (reader.uint32() !== 1) throw damaged();
  const publicBlob = reader.field();
  // A file that is cut short should not get as far as asking for a passphrase.
  reader.field();
  return { locked: cipher !== 'none', rounds, publicBlob };
}

/** The key, if its private half makes signatures that its public half accepts. */
function verified(key: ParsedKey | Error): ParsedKey {
  if (key instanceof Error) throw damaged();
  const hash = key.type === 'ssh-rsa' ? 'sha256' : undefined;
  // Whatever their types say, both methods return an Error when they fail.
  const signature: unknown = key.sign(MAGIC, hash);
  const accepted: unknown = Buffer.isBuffer(signature) && key.verify(MAGIC, signature, hash);
  if (accepted !== true) throw damaged();
  return key;
}

function parse(body: Buffer, passphrase?: string): ParsedKey | Error {
  try {
    return ssh2.utils.parseKey(armour(OPENSSH_LABEL, body), passphrase);
  } catch {
    // Numbers that make no key, such as a prime of 1, fail in ssh2's arithmetic.
    throw damaged();
  }
}

export function loadOpenSsh(body: Buffer, passphrase: string | undefined): ParsedKey {
  const { locked, rounds, publicBlob } = readHeader(body);
  requireUsableType(typeOfBlob(publicBlob));
  if (rounds > MAX_ROUNDS) {
    throw unsupportedEncryption(
      `This key takes ${rounds} rounds to unlock, and Gatehouse stops at ${MAX_ROUNDS}.`,
    );
  }
  const key = parse(body, passphrase);
  if (locked && key instanceof Error) {
    if (/^Unsupported (cipher|kdf)/.test(key.message)) {
      throw unsupportedEncryption('This key is locked with a cipher that Gatehouse lacks, such as ChaCha20.');
    }
    throw new KeyProblem(passphrase ? 'wrong_passphrase' : 'needs_passphrase');
  }
  return verified(key);
}

/** A key from its numbers, in the order in which OpenSSH stores those of its type. */
export function keyFromParts(type: string, parts: (Buffer | string)[]): ParsedKey {
  const secret = Buffer.concat([uint32(0), uint32(0), fields(type, ...parts, '')]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7]).subarray(0, -secret.length & 7);
  // ssh2 takes the public key from the private section, and wants only the type in the public one.
  const sections = fields(fields(type), Buffer.concat([secret, padding]));
  return verified(parse(Buffer.concat([MAGIC, fields('none', 'none', ''), uint32(1), sections])));
}
