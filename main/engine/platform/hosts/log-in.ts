import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import type { SystemSshUse } from '../../../contract/servers.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Servers } from '../store/servers.ts';
import type { HostKeyStore } from '../transport/host-keys/trust.ts';
import { prepareLogin } from '../transport/index.ts';
import { connectDirectly, connectViaCommand, connectViaJump } from '../transport/routes.ts';
import type { ConnectOptions, LoginQuestion, Transport } from '../transport/transport.ts';
import type { Prompts } from './prompts.ts';
import type { Account } from '../transport/credential.ts';

export interface LoginDeps {
  account: Account;
  servers: Servers;
  secrets: Secrets;
  prompts: Prompts;
  hostKeys: HostKeyStore;
  /** By `clientKey`: where the last login took the system's ssh. */
  systemSsh: Map<string, SystemSshUse | null>;
  /** A logged-in connection to a jump host, shared by all that pass through it. */
  borrowJump(jump: Server, signal: AbortSignal): Promise<{ connection: Transport; release(): void }>;
}

/** Everything that decides which client a login needs. */
export const clientKey = ({
  id,
  address,
  port,
  user,
  login,
  keyFile,
  jump,
  proxyCommand,
  sshClient,
}: Server) => JSON.stringify([id, address, port, user, login, keyFile, jump, proxyCommand, sshClient]);

async function reachJump(deps: LoginDeps, server: Server, signal: AbortSignal) {
  const jump = server.proxyCommand ? undefined : deps.servers.jumpsOf(server).at(-1);
  if (!jump) return undefined;
  try {
    return { jump, ...(await deps.borrowJump(jump, signal)) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A plain refusal: the key question and the lock after a refused login belong to the jump host's entry.
    const prefix = error.headers.jump_host ? '' : `At the jump host ${jump.name}: `;
    const message = { owner: prefix + ownerMessageOf(error), assistant: prefix + error.message };
    throw new Refusal(error.code, message, { jump_host: jump.name, ...error.headers });
  }
}

function wordingOf({ name, user }: Server, { instructions, fromKey }: LoginQuestion) {
  const purpose = `To log in to ${name} as "${user}".`;
  if (fromKey === 'touch')
    return { title: 'Touch your security key', text: `${purpose} It should be blinking.` };
  if (fromKey) return { title: 'Unlock your key', text: `${purpose} Your answer stays on this computer.` };
  const text = `To log in as "${user}". The assistant never sees your answer.\n${instructions.slice(0, 2000)}`;
  return { title: `${name} asks a question at login`, text: text.trim() };
}

/** One login, by the server's own route, credential and pin. */
export async function logIn(
  deps: LoginDeps,
  server: Server,
  signal: AbortSignal,
  forwardedAgent?: string,
): Promise<Transport> {
  const { account, secrets, prompts, hostKeys } = deps;
  const connect = await prepareLogin({
    server,
    secrets,
    account,
    known: deps.systemSsh.get(clientKey(server))?.reason,
    chosen: (use) => deps.systemSsh.set(clientKey(server), use),
  });
  const verifier = await hostKeys.verifier(server);
  const via = await reachJump(deps, server, signal);
  const openStream: ConnectOptions['openStream'] = async (opening) => {
    if (via) return connectViaJump(server, via.jump, via.connection);
    return server.proxyCommand
      ? connectViaCommand(server, account.home, opening)
      : connectDirectly(server, opening);
  };
  const askOwner: ConnectOptions['askOwner'] = async (question, waiting) => {
    const { label, visible, fromKey } = question;
    const login = { label: label.slice(0, 500), visible, ...(fromKey === 'touch' && { isTouch: true }) };
    const answer = await prompts.ask({ serverId: server.id, ...wordingOf(server, question), login }, waiting);
    if (answer && !visible && /password/i.test(label)) secrets.addMasked(answer.value);
    return answer?.value ?? null;
  };
  try {
    const connection = await connect({ verifier, openStream, askOwner, signal, forwardedAgent });
    void connection.closed.then(() => via?.release());
    return connection;
  } catch (error) {
    via?.release();
    throw error;
  }
}
