import { getCiphers, getDiffieHellman } from 'node:crypto';
import type { Algorithms, CipherAlgorithm, KexAlgorithm, ServerHostKeyAlgorithm } from 'ssh2';

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

function hasGroup(name: string): boolean {
  try {
    getDiffieHellman(name);
    return true;
  } catch {
    return false;
  }
}

/** Every runtime has the group of the first two, and asking for it would cost most of a second. */
const oldExchanges = (): KexAlgorithm[] => [
  'diffie-hellman-group14-sha1',
  'diffie-hellman-group-exchange-sha1',
  ...(hasGroup('modp2') ? (['diffie-hellman-group1-sha1'] as const) : []),
];

const OLD_CIPHERS: [CipherAlgorithm, string][] = [
  ['aes256-cbc', 'aes-256-cbc'],
  ['aes128-cbc', 'aes-128-cbc'],
  ['3des-cbc', 'des-ede3-cbc'],
];

const appending = <Name>(append: Name[]) => ({ append, prepend: [], remove: [] });

/** Those of a pinned key come first. */
export function hostKeyOrder(pinnedKeyTypes: string[], old: boolean): ServerHostKeyAlgorithm[] {
  const isPinned = (name: string) => pinnedKeyTypes.includes(name.replace(/^rsa-sha2-.*/, 'ssh-rsa'));
  // `ssh-rsa` signs with SHA-1.
  const allowed = HOST_KEY_ALGORITHMS.filter((name) => old || name !== 'ssh-rsa');
  return allowed.toSorted((a, b) => Number(isPinned(b)) - Number(isPinned(a)));
}

/** The old ones come last, and only those that this runtime's cryptography has. */
export function algorithmsFor(pinnedKeyTypes: string[], old: boolean): Algorithms {
  const serverHostKey = hostKeyOrder(pinnedKeyTypes, old);
  if (!old) return { serverHostKey };
  return {
    serverHostKey,
    kex: appending(oldExchanges()),
    cipher: appending(
      OLD_CIPHERS.filter(([, cipher]) => getCiphers().includes(cipher)).map(([name]) => name),
    ),
    hmac: appending(['hmac-sha1-96', 'hmac-md5']),
  };
}
