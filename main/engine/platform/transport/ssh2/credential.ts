import type { AnyAuthMethod, BaseAgent, ParsedKey } from 'ssh2';
import { messageOf } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Secrets } from '../../store/secrets.ts';
import { credentialMissing, expandHome, readKeyFile, USUAL_KEYS, type Account } from '../credential.ts';
import { agentAttempts, findAgent } from './keys/agent.ts';
import { KeyProblem, publicKeyOf } from './keys/index.ts';
import { unlockedKey } from './keys/unlocked.ts';

export interface Credential {
  /** In the order in which they are offered. */
  keys: Iterator<AnyAuthMethod, undefined>;
  /** With a key, it serves a server that wants both. */
  password: string | undefined;
  /** Why a key file that may be the right one is not among the keys. */
  skippedKey: string | undefined;
}

export async function publicKeyBeside(file: string): Promise<Buffer | undefined> {
  for (const candidate of [file, `${file}.pub`]) {
    const blob = await readKeyFile(candidate).then(publicKeyOf, () => undefined);
    if (blob) return blob;
  }
  return undefined;
}

async function fromAgent(server: Server, account: Account, only: boolean): Promise<Iterable<BaseAgent>> {
  const socket = await findAgent({ ...account, configured: server.agentSocket, platform: process.platform });
  if (!socket) throw new Error('No SSH agent answers. Start or unlock yours, or name its socket.');
  const preferred = server.keyFile ? await publicKeyBeside(expandHome(server.keyFile, account)) : undefined;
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
  const load = async (file: string) => unlockedKey(await readKeyFile(expandHome(file, account)), passphrase);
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
  let skippedKey: string | undefined;
  for (const file of files) {
    try {
      keys.push(await load(file));
    } catch (error) {
      // A public key only says which of the agent's to prefer, and a usual file need not exist.
      const matters = error instanceof KeyProblem ? error.kind !== 'public_key' : file === server.keyFile;
      if (matters) skippedKey ??= `The key ${file} was not used. ${messageOf(error)}`;
    }
  }
  const agents = await fromAgent(server, account, false).catch((error: unknown) => {
    if (keys.length === 0) throw skippedKey ? new Error(skippedKey) : error;
    return [];
  });
  return [agents, keys, skippedKey];
}

export async function loadCredential(
  server: Server,
  secrets: Secrets,
  account: Account,
): Promise<Credential> {
  const [agents, keys, skippedKey] = await keysOf(server, secrets, account).catch((error: unknown) => {
    throw credentialMissing(server, messageOf(error));
  });
  function* offers(): Generator<AnyAuthMethod, undefined> {
    for (const agent of agents) yield { type: 'agent', username: server.user, agent };
    for (const key of keys) yield { type: 'publickey', username: server.user, key };
    return undefined;
  }
  return { keys: offers(), password: secrets.get(server, 'password'), skippedKey };
}
