/** An SSH certificate authority, made with ssh-keygen. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from './scratch.ts';
import { makeKey } from './sshd-keys.ts';

export function makeAuthority() {
  const file = join(scratchFolder(), 'authority');
  const line = makeKey(file, 'ed25519');
  /** Writes the certificate beside the key, and returns its path. */
  function sign(keyFile: string, principals: string, ...options: string[]) {
    const names = principals ? ['-n', principals] : [];
    execFileSync('ssh-keygen', ['-q', '-s', file, '-I', 'test', ...names, ...options, `${keyFile}.pub`]);
    return `${keyFile}-cert.pub`;
  }
  /** Lines of sshd_config for a server that takes nothing but its certificates. */
  const onlyCertificates = [
    `TrustedUserCAKeys ${file}.pub`,
    'AuthorizedKeysFile none',
    'PasswordAuthentication no',
  ];
  return { line, sign, onlyCertificates };
}
