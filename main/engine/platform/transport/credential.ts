import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, Refusal, withAdvice } from '../../../contract/refusal.ts';
import { isThisComputer, type Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import { KeyProblem, MAX_KEY_BYTES } from './ssh2/keys/index.ts';

/** The owner's account on this computer. */
export interface Account {
  home: string;
  env: NodeJS.ProcessEnv;
}

export const USUAL_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

export const expandHome = (path: string, { home }: Account) =>
  /^~[\\/]/.test(path) ? join(home, path.slice(2)) : path;

export const credentialMissing = (server: Server, cause: string) =>
  new Refusal(
    'credentials_missing',
    withAdvice(
      cause,
      `The owner can put that right in Gatehouse, on the Connection tab of "${server.name}". Do not ask for a password or key in the conversation.`,
    ),
    { step: server.address ? 'login' : 'name' },
  );

export function requireCredential(server: Server, secrets: Secrets): void {
  if (isThisComputer(server)) return;
  if (!server.address) throw credentialMissing(server, 'The server has no address.');
  if (!server.user) throw credentialMissing(server, 'The server has no user name.');
  if (server.login === 'key' && !server.keyFile) throw credentialMissing(server, 'No key file is chosen.');
  const slot = server.login === 'password' ? 'password' : server.login === 'pasted_key' ? 'key' : undefined;
  if (slot && !secrets.get(server, slot)) {
    const unread = secrets.problem === null ? '' : ' The keychain could not be read, and may hold one.';
    throw credentialMissing(server, `Gatehouse holds no ${slot} for this address, port and user.${unread}`);
  }
}

export async function readKeyFile(file: string): Promise<Buffer> {
  const found = await stat(file).catch((error: unknown) => {
    throw new Error(
      `The key file ${codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${String(codeOf(error))})`}.`,
    );
  });
  if (!found.isFile() || found.size > MAX_KEY_BYTES) throw new KeyProblem('not_a_key');
  return readFile(file);
}
