/** How the system's ssh gets at the key of a login. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../../contract/refusal.ts';
import type { SystemSshReason } from '../../../../contract/servers.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Secrets } from '../../store/secrets.ts';
import { agentKeys, type ServedAgent } from '../agent-protocol.ts';
import { credentialMissing, expandHome, readKeyFile, USUAL_KEYS, type Account } from '../credential.ts';
import { publicKeyBeside } from '../ssh2/credential.ts';
import { findAgent } from '../ssh2/keys/agent.ts';
import { agentSockets } from '../ssh2/keys/agent-sockets.ts';
import { KeyProblem, publicKeyOf } from '../ssh2/keys/index.ts';
import { serveKey } from '../ssh2/keys/key-agent.ts';
import { unlockedKey } from '../ssh2/keys/unlocked.ts';
import { typeOf } from '../host-keys/known-hosts-line.ts';

export interface Identity {
  /** ssh reads these itself, and finds the certificate beside each. */
  files: string[];
  certificate?: string | undefined;
  /** Of the agent's keys, only those of `files` are offered. */
  onlyFiles: boolean;
  /** For the length of one login. */
  openAgent?: (() => Promise<ServedAgent>) | undefined;
  password: string | undefined;
  passphrase: string | undefined;
}

/** The owner may have chosen the key, its public half or its certificate. */
function keyFileOf({ login, keyFile }: Server, account: Account): string | undefined {
  if (!keyFile || (login !== 'key' && login !== 'agent')) return undefined;
  return expandHome(keyFile, account).replace(/-cert\.pub$/, '');
}

const keyFilesOf = (server: Server, account: Account) => {
  const named = keyFileOf(server, account);
  if (named) return [named];
  return server.login === 'agent' ? USUAL_KEYS.map((name) => join(account.home, '.ssh', name)) : [];
};

function certificateBeside(file: string): string | undefined {
  return [`${file.replace(/\.pub$/, '')}-cert.pub`].find(existsSync);
}

function reasonOfKey(blob: Buffer): SystemSshReason | undefined {
  const type = typeOf(blob) ?? '';
  return type.startsWith('sk-') ? 'security_key' : type.includes('-cert-') ? 'certificate' : undefined;
}

/** What ssh2 cannot do with the key file that the owner chose, or with the usual ones. */
export async function reasonInFiles(server: Server, account: Account): Promise<SystemSshReason | undefined> {
  const files = keyFilesOf(server, account);
  const blob = server.keyFile && files[0] && (await readKeyFile(files[0]).then(publicKeyOf, () => undefined));
  const ofKey = blob ? reasonOfKey(blob) : undefined;
  return ofKey ?? (files.some(certificateBeside) ? 'certificate' : undefined);
}

/** The first agent with keys that ssh2 leaves out. */
async function specialAgent(server: Server, account: Account) {
  const search = { ...account, configured: server.agentSocket, platform: process.platform };
  for (const socket of await agentSockets(search)) {
    const reason = (await agentKeys(socket)).map(reasonOfKey).find(Boolean);
    if (reason) return { socket, reason };
  }
  return undefined;
}

export const reasonInAgent = async (server: Server, account: Account) =>
  server.login === 'agent' ? (await specialAgent(server, account))?.reason : undefined;

/** The owner's own agent. */
export async function agentOf(server: Server, account: Account): Promise<string | undefined> {
  const search = { ...account, configured: server.agentSocket, platform: process.platform };
  return (await specialAgent(server, account))?.socket ?? findAgent(search);
}

/** Whether ssh may get at a key that could not be loaded here. */
async function isWithinReach(problem: unknown, file: string, server: Server, account: Account) {
  if (!(problem instanceof KeyProblem)) return false;
  if (problem.kind === 'hardware_key') return true;
  if (problem.kind !== 'needs_passphrase' && problem.kind !== 'public_key') return false;
  const [blob, socket] = await Promise.all([publicKeyBeside(file), agentOf(server, account)]);
  return socket !== undefined && (await agentKeys(socket)).some((held) => blob?.equals(held));
}

async function keysOf(server: Server, secrets: Secrets, account: Account) {
  const files = keyFilesOf(server, account);
  if (server.login === 'password') return { files, onlyFiles: true };
  if (server.login !== 'agent') {
    const [file] = files;
    const bytes = file ? await readKeyFile(file) : Buffer.from(secrets.get(server, 'key') ?? '');
    try {
      // Loaded here, since ssh reads neither PuTTY's format nor a key that is only in the keychain.
      const key = await unlockedKey(bytes, secrets.get(server, 'passphrase'));
      const certificate = file && certificateBeside(file);
      return { files: [], certificate, onlyFiles: false, openAgent: () => serveKey(key) };
    } catch (error) {
      if (!file || !(await isWithinReach(error, file, server, account))) throw error;
    }
  }
  const socket = await agentOf(server, account);
  const present = files.filter((file) => existsSync(file) || existsSync(`${file}.pub`));
  if (!socket && present.length === 0)
    throw new Error('No SSH agent answers. Start or unlock yours, or name its socket.');
  const openAgent = socket ? () => Promise.resolve({ socket, close: () => undefined }) : undefined;
  return { files: present, onlyFiles: server.login === 'key', openAgent };
}

export async function loadIdentity(server: Server, secrets: Secrets, account: Account): Promise<Identity> {
  const keys = await keysOf(server, secrets, account).catch((error: unknown) => {
    throw credentialMissing(server, messageOf(error));
  });
  return {
    ...keys,
    password: secrets.get(server, 'password'),
    passphrase: secrets.get(server, 'passphrase'),
  };
}
