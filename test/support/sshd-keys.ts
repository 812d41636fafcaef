import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

export type KeyType = 'ed25519' | 'ecdsa' | 'rsa';

/** Makes the key unless it is there, and returns its public line: the type, a space, the base64. */
export function makeKey(file: string, type: KeyType): string {
  if (!existsSync(file)) {
    const size = type === 'rsa' ? ['-b', '2048'] : [];
    execFileSync('ssh-keygen', ['-q', '-t', type, ...size, '-N', '', '-C', '', '-f', file]);
  }
  return readFileSync(`${file}.pub`, 'utf8').trim();
}
