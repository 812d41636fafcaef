import { connect } from 'node:net';
import ssh2, {
  type BaseAgent,
  type IdentityCallback,
  type ParsedKey,
  type SignCallback,
  type SigningRequestOptions,
} from 'ssh2';
import { agentSockets, type AgentSearch } from './agent-sockets.ts';
import { requireUsableType } from './problem.ts';
import { typeOfBlob } from './wire.ts';

const ANSWER_WITHIN_MS = 2000;

/** The agent's usable keys, or undefined if none answers there. ssh2 leaves out certificates and sk- keys. */
function listKeys(path: string, timeout: number): Promise<ParsedKey[] | undefined> {
  return new Promise((resolve) => {
    const socket = connect({ path, timeout });
    const protocol = new ssh2.AgentProtocol(true);
    const finish = (keys?: ParsedKey[]) => {
      resolve(keys);
      socket.destroy();
    };
    for (const event of ['error', 'close', 'timeout']) socket.on(event, () => finish());
    protocol.on('error', () => finish());
    protocol.pipe(socket).pipe(protocol);
    protocol.getIdentities((error, keys) => finish(error ? undefined : keys));
  });
}

/**
 * The first agent that holds a key, or else the first that answers. Desktops start an empty agent of their
 * own, which would otherwise hide the one that the owner's shell points to.
 */
export async function findAgent(search: AgentSearch): Promise<string | undefined> {
  let empty: string | undefined;
  for (const socket of await agentSockets(search)) {
    const keys = await listKeys(socket, ANSWER_WITHIN_MS);
    if (keys?.length) return socket;
    if (keys) empty ??= socket;
  }
  return empty;
}

/** The keys to offer, in order. Throws an error for the owner when there is none. */
async function agentKeys(socket: string, preferred: Buffer | undefined, only: boolean): Promise<ParsedKey[]> {
  const alone = only && preferred !== undefined;
  if (alone) requireUsableType(typeOfBlob(preferred));
  // A locked password manager may ask its owner before it answers.
  const keys = await listKeys(socket, 60_000);
  if (!keys) throw new Error('The SSH agent does not answer. Start it or unlock it, then try again.');
  const first = keys.filter((key) => preferred?.equals(key.getPublicSSH()));
  const offered = alone ? first : [...new Set([...first, ...keys])];
  if (offered.length > 0) return offered;
  throw new Error(
    alone
      ? 'The SSH agent does not hold the key chosen for this server. Unlock the agent, or add the key with "ssh-add".'
      : 'The SSH agent holds no key that Gatehouse can use. Unlock the agent, or add a key with "ssh-add".',
  );
}

class SingleKeyAgent extends ssh2.BaseAgent<ParsedKey> {
  /** A signature is only asked for once the server has accepted the key. */
  accepted = false;
  readonly #agent: BaseAgent;
  readonly #key: ParsedKey;

  constructor(socket: string, key: ParsedKey) {
    super();
    this.#agent = new ssh2.OpenSSHAgent(socket);
    this.#key = key;
  }

  getIdentities(done: IdentityCallback<ParsedKey>): void {
    queueMicrotask(() => done(null, [this.#key]));
  }

  sign(
    key: ParsedKey,
    data: Buffer,
    options: SigningRequestOptions | SignCallback,
    done?: SignCallback,
  ): void {
    this.accepted = true;
    if (typeof options === 'function') this.#agent.sign(key, data, options);
    else this.#agent.sign(key, data, options, done);
  }
}

/**
 * A server hangs up after a few keys that it does not know, so the right one has to come first. Each key is an
 * agent of its own, for an `authHandler` to take one at a time, and they end with the first that the server
 * accepts. Within one agent ssh2 goes on to the other keys even then, and so uses up the tries of a server
 * that wants a password or a code after the key.
 */
export async function agentAttempts(
  socket: string,
  preferred: Buffer | undefined,
  only: boolean,
): Promise<Generator<BaseAgent, undefined>> {
  const keys = await agentKeys(socket, preferred, only);
  return (function* () {
    for (const key of keys) {
      const agent = new SingleKeyAgent(socket, key);
      yield agent;
      if (agent.accepted) break;
    }
    return undefined;
  })();
}
