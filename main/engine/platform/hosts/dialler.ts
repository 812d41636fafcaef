import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Servers } from '../store/servers.ts';
import type { Prompts } from './prompts.ts';
import type { Connection } from './ssh/connection.ts';
import { loadCredential, type Account } from './ssh/credential.ts';
import { dial, type Dialling } from './ssh/dial.ts';
import type { Trust } from './ssh/trust.ts';
import { directly, throughCommand, throughJump } from './ssh/transport-stream.ts';

export interface Dialler {
  account: Account;
  servers: Servers;
  secrets: Secrets;
  prompts: Prompts;
  trust: Trust;
  /** A logged-in connection to a jump host, shared by all that pass through it. */
  borrowJump(jump: Server, signal: AbortSignal): Promise<{ connection: Connection; giveBack(): void }>;
}

async function reachJump(dialler: Dialler, server: Server, signal: AbortSignal) {
  const jump = server.proxyCommand ? undefined : dialler.servers.jumpsOf(server).at(-1);
  if (!jump) return undefined;
  try {
    return { jump, ...(await dialler.borrowJump(jump, signal)) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A plain refusal: the key question and the lock after a refused login belong to the jump host's entry.
    const place = error.headers.jump_host ? '' : `At the jump host ${jump.name}: `;
    const message = { owner: place + ownerMessageOf(error), assistant: place + error.message };
    throw new Refusal(error.code, message, { jump_host: jump.name, ...error.headers });
  }
}

/** One login, by the server's own route, credential and pin. */
export async function logIn(dialler: Dialler, server: Server, signal: AbortSignal): Promise<Connection> {
  const { account, secrets, prompts, trust } = dialler;
  const credential = await loadCredential(server, secrets, account);
  const verifier = await trust.verifier(server);
  const via = await reachJump(dialler, server, signal);
  const way: Dialling['way'] = async (opening) => {
    if (via) return throughJump(server, via.jump, via.connection);
    return server.proxyCommand ? throughCommand(server, account.home) : directly(server, opening);
  };
  const askOwner: Dialling['askOwner'] = async ({ label, instructions, visible }, waiting) => {
    const text =
      `To log in as "${server.user}". The assistant never sees your answer.\n${instructions.slice(0, 2000)}`.trim();
    const question = { serverId: server.id, title: `${server.name} asks a question at login`, text };
    const answer = await prompts.ask(
      { ...question, login: { label: label.slice(0, 500), visible } },
      waiting,
    );
    if (answer && !visible && /password/i.test(label)) secrets.conceal(answer.value);
    return answer?.value ?? null;
  };
  try {
    const connection = await dial({ server, credential, verifier, way, askOwner, signal });
    void connection.closed.then(() => via?.giveBack());
    return connection;
  } catch (error) {
    via?.giveBack();
    throw error;
  }
}
