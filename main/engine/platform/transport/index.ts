/** Chooses the SSH client. ssh2 is the only one. */
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Account } from '../hosts/ssh/credential.ts';
import { connect } from './ssh2/connect.ts';
import { loadCredential } from './ssh2/credential.ts';
import type { Connect } from './transport.ts';

/** Loads the credential first, so that a missing one is reported before any machine is contacted. */
export async function prepareLogin(server: Server, secrets: Secrets, account: Account): Promise<Connect> {
  const credential = await loadCredential(server, secrets, account);
  return (options) => connect(server, credential, options);
}
