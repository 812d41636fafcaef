import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import ssh2, { type ParsedKey } from 'ssh2';
import { codeOf, messageOf, Refusal } from '../../../contract/refusal.ts';
import { isThisComputer, type Server } from '../../../contract/settings.ts';
import { decodeSavedText } from '../../store/saved-text.ts';
import type { Secrets } from '../../store/secrets.ts';

export type Credential = { password: string } | { key: ParsedKey };

const missing = (server: Server, cause: string) =>
  new Refusal(
    'credentials_missing',
    `${cause} The owner can put that right in Gatehouse, on the Connection tab of "${server.name}". Do not ask for a password or key in the conversation.`,
  );

export function requireCredential(server: Server, secrets: Secrets): void {
  if (isThisComputer(server)) return;
  if (!server.address) throw missing(server, 'The server has no address.');
  if (!server.user) throw missing(server, 'The server has no user name.');
  if (server.login === 'key' && !server.keyFile) throw missing(server, 'No key file is chosen.');
  if (server.login === 'password' && !secrets.get(server, 'password')) {
    throw missing(server, 'Gatehouse holds no password for this address, port and user.');
  }
}

export async function loadCredential(
  server: Server,
  secrets: Secrets,
  homeFolder: string,
): Promise<Credential> {
  await secrets.loaded;
  requireCredential(server, secrets);
  if (server.login === 'password') return { password: secrets.get(server, 'password') ?? '' };

  const file = /^~[\\/]/.test(server.keyFile) ? join(homeFolder, server.keyFile.slice(2)) : server.keyFile;
  const bytes = await readFile(file).catch((error: unknown) => {
    const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${String(codeOf(error))})`;
    throw missing(server, `The key file ${cause}.`);
  });
  const text = decodeSavedText(bytes)
    .replace(/^[ \t]+|[ \t]+$/gm, '')
    .trim();
  const passphrase = secrets.get(server, 'passphrase');
  const key = ssh2.utils.parseKey(text, passphrase);
  if (key instanceof Error) {
    if (!/passphrase|decrypt/i.test(key.message)) {
      throw missing(server, `The key file is not an OpenSSH or PEM private key (${messageOf(key)}).`);
    }
    throw missing(
      server,
      passphrase ? "The key file's passphrase is wrong." : 'The key file needs its passphrase.',
    );
  }
  if (!key.isPrivateKey())
    throw missing(server, 'The key file is a public key; choose the one without ".pub".');
  return { key };
}
