/** Which client logs in: ssh2, or the system's ssh where the owner, the key or the server wants that. */
import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import { systemSshReasons, type SystemSshReason, type SystemSshUse } from '../../../contract/servers.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import { loginRefused } from './answers.ts';
import { requireCredential, type Account } from './credential.ts';
import { UntrustedHostKey } from './host-keys/trust.ts';
import { AlgorithmsLacking } from './negotiation.ts';
import { connectWithOpenSsh } from './openssh/connect.ts';
import { loadIdentity, reasonInAgent, reasonInFiles } from './openssh/identity.ts';
import { findProgram, isAtLeast, OLDEST_VERSION } from './openssh/program.ts';
import { connect } from './ssh2/connect.ts';
import { loadCredential } from './ssh2/credential.ts';
import { KeysRefused, type Connect, type ConnectOptions } from './transport.ts';

/** This computer's ssh is missing, or too old. */
class NoSystemSsh extends Refusal {
  constructor(fact: string) {
    const owner = `${fact} Install a current OpenSSH client on this computer, and test the connection again.`;
    super(
      'ssh_failed',
      { owner, assistant: `${fact} The owner must install a current OpenSSH client.` },
      { step: 'port' },
    );
  }
}

export interface LoginSetting {
  server: Server;
  secrets: Secrets;
  account: Account;
  /** Why an earlier login needed the system's ssh. It spares the server a connection that must fail. */
  known: SystemSshReason | undefined;
  /** Called before a login with the system's ssh, and with null when that turns out not to be needed. */
  chosen: (use: SystemSshUse | null) => void;
}

async function systemSsh(
  { server, secrets, account, chosen }: LoginSetting,
  reason: SystemSshReason,
  why: string = systemSshReasons[reason],
): Promise<Connect> {
  const program = await findProgram(account.env);
  if (!program || !isAtLeast(program, OLDEST_VERSION)) {
    const found = program
      ? `That is OpenSSH ${program.version}, and ${OLDEST_VERSION} is the oldest that works.`
      : 'It found none.';
    throw new NoSystemSsh(`Gatehouse needs this computer's own ssh, because ${why}. ${found}`);
  }
  const identity = await loadIdentity(server, secrets, account);
  return (options) => {
    chosen({ reason, version: program.version });
    return connectWithOpenSsh({ program, server, identity, env: account.env, options }).catch(
      (error: unknown) => {
        if (reason === 'host_certificate' && error instanceof UntrustedHostKey) chosen(null);
        if (!(error instanceof AlgorithmsLacking)) throw error;
        throw new NoSystemSsh(
          `${error.message} This computer's OpenSSH ${program.version} does not offer that.`,
        );
      },
    );
  };
}

/** The system's ssh, where it may get further than ssh2 did. No password or code has been sent in these cases. */
async function secondTry(
  setting: LoginSetting,
  { verifier }: ConnectOptions,
  failure: unknown,
): Promise<Connect> {
  const { server, account } = setting;
  if (failure instanceof AlgorithmsLacking)
    return systemSsh(setting, 'algorithms', `the server ${failure.demand}`);
  const mayBeCertified = failure instanceof UntrustedHostKey && verifier.hasAuthority;
  const ofKey =
    failure instanceof KeysRefused &&
    ((await reasonInFiles(server, account)) ?? (await reasonInAgent(server, account)));
  const reason = mayBeCertified ? 'host_certificate' : ofKey;
  if (!reason) throw failure;
  return systemSsh(setting, reason).catch((error: unknown) => {
    throw mayBeCertified
      ? failure
      : loginRefused(`The server did not accept the plain key. ${ownerMessageOf(error)}`);
  });
}

async function builtIn(setting: LoginSetting): Promise<Connect> {
  const { server, secrets, account, chosen } = setting;
  const credential = await loadCredential(server, secrets, account);
  return (options) =>
    connect(server, credential, options).then(
      (transport) => (chosen(null), transport),
      async (failure: unknown) => (await secondTry(setting, options, failure))(options),
    );
}

/** Loads the credential first, so that a missing one is reported before any machine is contacted. */
export async function prepareLogin(setting: LoginSetting): Promise<Connect> {
  const { server, secrets, account, known } = setting;
  await secrets.loaded;
  requireCredential(server, secrets);
  if (server.sshClient === 'system') return systemSsh(setting, 'chosen');
  const reason = (await reasonInFiles(server, account)) ?? known;
  if (reason) {
    return systemSsh(setting, reason).catch((error: unknown) => {
      // The server may take the key without its certificate, or another key of the agent.
      if (!(error instanceof NoSystemSsh)) throw error;
      return builtIn(setting).catch(() => Promise.reject(error));
    });
  }
  return builtIn(setting).catch(async (error: unknown) => {
    const inAgent = await reasonInAgent(server, account);
    if (!inAgent) throw error;
    return systemSsh(setting, inAgent);
  });
}
