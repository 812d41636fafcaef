import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import {
  createMessageConnection,
  ErrorCodes,
  ResponseError,
  SocketMessageWriter,
  StreamMessageReader,
  type CancellationToken,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import type { z } from 'zod';
import { LINK_CODEC, linkWriter } from '../../../contract/link-bytes.ts';
import {
  appMethods,
  bridgeMethods,
  gaveUp,
  LINK_VERSION,
  listed,
  proofText,
  readVariable,
  refused,
  REFUSED,
  type BridgeConfig,
  type Checkup,
} from '../../../contract/link.ts';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import type { ToolResult } from '../../../contract/result.ts';
import type { ClientView } from '../../../contract/views.ts';
import { sizeInWords } from '../../../contract/words.ts';
import type { Caller } from '../access/caller.ts';
import type { LocalFiles } from '../access/local-files.ts';
import { GaveUp, Stopped, type Job } from '../jobs/job.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { recognise } from './clients.ts';

const HANDSHAKE_MS = 10_000;
const HANDSHAKE_BYTES = 65_536;

function progressOf({ id, record, progress }: Job): string {
  if (record.status === 'awaiting_owner') return `${id} awaits the owner in Gatehouse's window`;
  if (!progress) return `${id} has run for ${Math.round((Date.now() - record.startedAt) / 1000)} s`;
  return `${id} has moved ${sizeInWords(progress.done)}${progress.total ? ` of ${sizeInWords(progress.total)}` : ''}`;
}

interface SessionDeps {
  token: string;
  pipeline: Pipeline;
  /** Gives the same object for as long as nothing in it has changed. */
  bridgeConfig: () => BridgeConfig;
  checkup: () => Checkup;
  changed: () => void;
}

/** One bridge. It gets nothing but the handshake until it has proved that it knows the token. */
export class Session {
  readonly #socket: Socket;
  readonly #rpc: MessageConnection;
  readonly #gone = new AbortController();
  readonly #bridgeConfig: () => BridgeConfig;
  /** The calls that await their answer, by the bridge's number. */
  readonly #calls = new Map<number, AbortController>();
  #caller: Caller | undefined;
  #shown: Pick<ClientView, 'id' | 'folder'> | undefined;
  #told: BridgeConfig | undefined;
  #flagged = false;

  constructor(id: number, socket: Socket, { token, pipeline, bridgeConfig, checkup, changed }: SessionDeps) {
    this.#bridgeConfig = bridgeConfig;
    this.#socket = socket;
    const reader = new StreamMessageReader(socket, LINK_CODEC);
    reader.partialMessageTimeout = 0;
    this.#rpc = createMessageConnection(reader, linkWriter(new SocketMessageWriter(socket), socket));
    const proof = (prover: 'app' | 'bridge', nonce: string) =>
      createHmac('sha256', token).update(proofText(prover, nonce)).digest('hex');
    const nonce = randomBytes(16).toString('hex');
    const deadline = setTimeout(() => this.close(), HANDSHAKE_MS).unref();
    let greeted = false;

    this.#rpc.onRequest('hello', (params: unknown) => {
      const hello = appMethods.hello.params.parse(params);
      greeted = hello.version === LINK_VERSION;
      return { version: LINK_VERSION, proof: proof('app', hello.nonce), nonce };
    });
    this.#rpc.onRequest('prove', (params: unknown) => {
      const proven = appMethods.prove.params.parse(params);
      const [given, wanted] = [Buffer.from(proven.proof), Buffer.from(proof('bridge', nonce))];
      if (!greeted || this.#caller || given.length !== wanted.length || !timingSafeEqual(given, wanted))
        throw this.#turnAway();
      clearTimeout(deadline);
      const { name, honoursFlag } = recognise(proven.client);
      const confirms = () => honoursFlag && this.#flagged && bridgeConfig().confirmationFlag;
      this.#caller = {
        id: proven.id ?? randomBytes(16).toString('hex'),
        name,
        get confirms() {
          return confirms();
        },
        local: this.#localFiles(),
        readVariable: (variable) => this.#readVariable(variable),
        readHashes: new Map(),
        acceptedRules: new Set(),
        gone: this.#gone.signal,
      };
      this.#shown = { id, folder: proven.folder };
      this.review();
      changed();
      return {};
    });
    this.#rpc.onNotification('listed', (params: unknown) => {
      if (!this.#caller) return;
      this.#flagged = listed.safeParse(params).data?.flagged ?? false;
      changed();
    });
    this.#rpc.onNotification('gaveUp', (params: unknown) => {
      const call = gaveUp.safeParse(params).data?.call;
      if (call !== undefined) this.#calls.get(call)?.abort(new GaveUp('The client stopped waiting.'));
    });
    this.#rpc.onRequest('ping', () => ({}));
    this.#rpc.onRequest('checkup', () => {
      if (!this.#caller) throw this.#turnAway();
      return checkup();
    });
    this.#rpc.onRequest('call', (params: unknown, cancellation: CancellationToken) => {
      if (!this.#caller) throw this.#turnAway();
      return this.#call(pipeline, this.#caller, params, cancellation);
    });
    this.#rpc.onError(() => this.close());
    socket.on('error', () => this.close());
    socket.on('close', () => {
      clearTimeout(deadline);
      this.#gone.abort(new Stopped('The assistant disconnected.'));
      this.#rpc.dispose();
    });
    this.#rpc.listen();
    socket.on('data', () => {
      if (!this.#caller && socket.bytesRead > HANDSHAKE_BYTES) this.close();
    });
  }

  async #call(
    pipeline: Pipeline,
    caller: Caller,
    params: unknown,
    cancellation: CancellationToken,
  ): Promise<ToolResult> {
    const { call, tool, arguments: args } = appMethods.call.params.parse(params);
    const cancelled = new AbortController();
    this.#calls.set(call, cancelled);
    const cancel = () => cancelled.abort(new Stopped('The client cancelled the call.'));
    const listening = cancellation.onCancellationRequested(cancel);
    if (cancellation.isCancellationRequested) cancel();
    let awaited: Job | undefined;
    const ticking = setInterval(() => {
      if (!awaited || this.#gone.signal.aborted || this.#socket.destroyed) return;
      this.#rpc.sendNotification('progress', { call, message: progressOf(awaited) }).catch(() => undefined);
    }, 1000);
    try {
      return await pipeline.call({
        caller,
        tool,
        args,
        signal: cancelled.signal,
        waitsFor: (job) => (awaited = job),
      });
    } finally {
      this.#calls.delete(call);
      clearInterval(ticking);
      listening.dispose();
    }
  }

  #localFiles(): LocalFiles {
    const forward =
      <Result extends z.ZodType>(method: keyof typeof bridgeMethods, { result }: { result: Result }) =>
      async (params: object): Promise<z.infer<Result>> => {
        try {
          return result.parse(await this.#rpc.sendRequest(method, params));
        } catch (error) {
          const data: unknown =
            error instanceof ResponseError && error.code === REFUSED ? error.data : undefined;
          const code = refused.safeParse(data).data?.code;
          if (code) throw new Refusal(code, messageOf(error));
          throw new Refusal('file_failed', `The bridge could not reach the local file: ${messageOf(error)}`);
        }
      };
    return {
      'local/describe': forward('local/describe', bridgeMethods['local/describe']),
      'local/startRead': forward('local/startRead', bridgeMethods['local/startRead']),
      'local/read': forward('local/read', bridgeMethods['local/read']),
      'local/startWrite': forward('local/startWrite', bridgeMethods['local/startWrite']),
      'local/write': forward('local/write', bridgeMethods['local/write']),
      'local/finish': forward('local/finish', bridgeMethods['local/finish']),
      'local/abort': forward('local/abort', bridgeMethods['local/abort']),
    };
  }

  async #readVariable(name: string): Promise<string | null> {
    try {
      return readVariable.result.parse(await this.#rpc.sendRequest(readVariable.method, { name })).value;
    } catch (error) {
      if (!(error instanceof ResponseError && error.code === ErrorCodes.MethodNotFound))
        throw new Refusal('unavailable', `The bridge did not give the variable ${name}: ${messageOf(error)}`);
      const why = `This bridge is too old to read the variable ${name}, so nothing was typed.`;
      throw new Refusal('bridge_outdated', {
        owner: `${why} Restart the assistant. If that does not help, press Update under "Connect an assistant".`,
        assistant: `${why} Everything else still works. Ask the owner to restart you, or to store the value as a named secret.`,
      });
    }
  }

  #turnAway(): Error {
    this.close();
    return new Error('The bridge has not proved itself.');
  }

  get view(): ClientView | undefined {
    if (!this.#caller || !this.#shown) return undefined;
    return { ...this.#shown, name: this.#caller.name, confirms: this.#caller.confirms };
  }

  /** Sends the config, unless the bridge has it. */
  review(): void {
    if (!this.#caller || this.#socket.destroyed) return;
    const config = this.#bridgeConfig();
    if (config === this.#told) return;
    this.#told = config;
    this.#rpc.sendNotification('offer', config).catch(() => undefined);
  }

  close(): void {
    this.#socket.destroy();
  }
}
