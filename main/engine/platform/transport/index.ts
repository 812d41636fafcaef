/** The only file through which the engine reaches an SSH client. ssh2 is the only one so far. */
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Account } from './credential.ts';
import { connect } from './ssh2/connect.ts';
import { loadCredential } from './ssh2/credential.ts';
import { loadPrivateKey } from './ssh2/keys/index.ts';
import type { Connect } from './transport.ts';

export { findAgent } from './ssh2/keys/agent.ts';
export { KeyProblem } from './ssh2/keys/index.ts';

/** Loads the credential first, so that a missing one is reported before any machine is contacted. */
export async function prepareLogin(server: Server, secrets: Secrets, account: Account): Promise<Connect> {
  const credential = await loadCredential(server, secrets, account);
  return (options) => connect(server, credential, options);
}

/** Throws a `KeyProblem` unless Gatehouse can log in with this key. */
export async function checkPrivateKey(bytes: Buffer, passphrase: string | undefined): Promise<void> {
  await loadPrivateKey(bytes, passphrase);
}
