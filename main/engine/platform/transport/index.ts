/** The only file through which the engine reaches an SSH client. */
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { lendAgent } from './agent-protocol.ts';
import type { Account } from './credential.ts';
import { agentOf } from './openssh/identity.ts';
import { loadPrivateKey } from './ssh2/keys/index.ts';

export { prepareLogin } from './choose-client.ts';
export { findAgent } from './ssh2/keys/agent.ts';
export { KeyProblem } from './ssh2/keys/index.ts';

/** A socket that stands for the owner's agent until it is closed. */
export async function lendOwnersAgent(server: Server, account: Account) {
  const socket = await agentOf(server, account);
  if (socket) return lendAgent(socket);
  const fact = 'No SSH agent answers on this computer, so there are no keys to lend. Nothing ran.';
  throw new Refusal('unavailable', withAdvice(fact, 'The owner can start one, and add a key with ssh-add.'));
}

/** Throws a `KeyProblem` unless Gatehouse can log in with this key by itself. */
export async function checkPrivateKey(bytes: Buffer, passphrase: string | undefined): Promise<void> {
  await loadPrivateKey(bytes, passphrase);
}
