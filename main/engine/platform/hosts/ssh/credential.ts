import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { AnyAuthMethod, BaseAgent, ParsedKey } from 'ssh2';
import { codeOf, messageOf, Refusal } from '../../../../contract/refusal.ts';
import { isThisComputer, type Server } from '../../../../contract/settings.ts';
import type { Secrets } from '../../store/secrets.ts';
import { agentAttempts, findAgent } from '../keys/agent.ts';
import { KeyProblem, MAX_KEY_BYTES, publicKeyOf } from '../keys/index.ts';
import { unlockedKey } from '../keys/unlocked.ts';

export interface Credential {
  /** In the order in which they are offered. */
  keys: Iterator<AnyAuthMethod, undefined>;
  /** With a key, it serves a server that wants both. */
  password: string | undefined;
  /** Why a key file that may be the right one is not among the keys. */
  leftOut: string | undefined;
}

/** The owner's account on this computer. */
export interface Account {
  home: string;
  env: NodeJS.ProcessEnv;
}

export const USUAL_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

const missing = (server: Server, cause: string) =>
  new Refusal(
    'credentials_missing',
    `${cause} The owner can put that right in Gatehouse, on the Connection tab of "${server.name}". Do not ask for a password or key in the conversation.`,
    { step: server.address ? 'login' : 'name' },
  );

export function requireCredential(server: Server, secrets: Secrets): void {
  if (isThisComputer(server)) return;
  if (!server.address) throw missing(server, 'The server has no address.');
  if (!server.user) throw missing(server, 'The server has no user name.');
  if (server.login === 'key' && !server.keyFile) throw missing(server, 'No key file is chosen.');
  const slot = server.login === 'password' ? 'password' : server.login === 'pasted_key' ? 'key' : undefined;
  if (slot && !secrets.get(server, slot)) {
    throw missing(server, `Gatehouse holds no ${slot} for this address, port and user.`);
  }
}

const inHome = (path: string, { home }: Account) => (/^~[\\/]/.test(path) ? join(home, path.slice(2)) : path);

export async function readKeyFile(file: string): Promise<Buffer> {
  const found = await stat(file).catch((error: unknown) => {
    throw new Error(
      `The key file ${codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${String(codeOf(error))})`}.`,
    );
  });
  if (!found.isFile() || found.size > MAX_KEY_BYTES) throw new KeyProblem('not_a_key');
  return readFile(file);
}

async function publicKeyBeside(file: string): Promise<Buffer | undefined> {
  for (const candidate of [file, `${file}.pub`]) {
    const blob = await readKeyFile(candidate).then(publicKeyOf, () => undefined);
    if (blob) return blob;
  }
  return undefined;
}

async function fromAgent(server: Server, account: Account, only: boolean): Promise<Iterable<BaseAgent>> {
  const socket = await findAgent({ ...account, configured: server.agentSocket, platform: process.platform });
  if (!socket) throw new Error('No SSH agent answers. Start or unlock yours, or name its socket.');
  const preferred = server.keyFile ? await publicKeyBeside(inHome(server.keyFile, account)) : undefined;
  if (only && !preferred) throw new Error('The key cannot be looked for in the agent.');
  return agentAttempts(socket, preferred, only);
}

/** What an agent holds, what is loaded here, and why a file was not loaded. */
async function keysOf(
  server: Server,
  secrets: Secrets,
  account: Account,
): Promise<[Iterable<BaseAgent>, ParsedKey[], string?]> {
  const passphrase = secrets.get(server, 'passphrase');
  const load = async (file: string) => unlockedKey(await readKeyFile(inHome(file, account)), passphrase);
  if (server.login === 'password') return [[], []];
  if (server.login === 'pasted_key')
    return [[], [await unlockedKey(Buffer.from(secrets.get(server, 'key') ?? ''), passphrase)]];
  if (server.login === 'key') {
    try {
      return [[], [await load(server.keyFile)]];
    } catch (error) {
      if (!(error instanceof KeyProblem) || !['needs_passphrase', 'public_key'].includes(error.kind))
        throw error;
      return [await fromAgent(server, account, true).catch(() => Promise.reject(error)), []];
    }
  }
  const files = server.keyFile ? [server.keyFile] : USUAL_KEYS.map((name) => `~/.ssh/${name}`);
  const keys: ParsedKey[] = [];
  let leftOut: string | undefined;
  for (const file of files) {
    try {
      keys.push(await load(file));
    } catch (error) {
      // A public key only says which of the agent's to prefer, and a usual file need not exist.
      const matters = error instanceof KeyProblem ? error.kind !== 'public_key' : file === server.keyFile;
      if (matters) leftOut ??= `The key ${file} was not used. ${messageOf(error)}`;
    }
  }
  const agents = await fromAgent(server, account, false).catch((error: unknown) => {
    if (keys.length === 0) throw leftOut ? new Error(leftOut) : error;
    return [];
  });
  return [agents, keys, leftOut];
}

export async function loadCredential(
  server: Server,
  secrets: Secrets,
  account: Account,
): Promise<Credential> {
  await secrets.loaded;
  requireCredential(server, secrets);
  const [agents, keys, leftOut] = await keysOf(server, secrets, account).catch((error: unknown) => {
    throw missing(server, messageOf(error));
  });
  function* offers(): Generator<AnyAuthMethod, undefined> {
    for (const agent of agents) yield { type: 'agent', username: server.user, agent };
    for (const key of keys) yield { type: 'publickey', username: server.user, key };
    return undefined;
  }
  return { keys: offers(), password: secrets.get(server, 'password'), leftOut };
}
