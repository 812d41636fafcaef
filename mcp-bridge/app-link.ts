import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import {
  CancellationTokenSource,
  createMessageConnection,
  ResponseError,
  SocketMessageWriter,
  StreamMessageReader,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { LINK_CODEC, linkWriter } from '../main/contract/link-bytes.ts';
import {
  appMethods,
  LINK_VERSION,
  bridgeConfig,
  progress,
  proofText,
  readVariable,
  REFUSED,
  type Checkup,
  type ClientInfo,
  type BridgeConfig,
} from '../main/contract/link.ts';
import { Refusal } from '../main/contract/refusal.ts';
import type { ToolResult } from '../main/contract/result.ts';
import { asRefusal } from '../main/local-files/file-errors.ts';
import type { Transfers } from '../main/local-files/transfers.ts';

/** MCP has one notification for a user's cancel and for a client's time limit. Only its reason tells them apart. */
const isDeliberate = (reason: unknown) =>
  typeof reason === 'string' && reason !== '' && !/timed?[ _-]?out|time limit|deadline/i.test(reason);

export interface CallOptions {
  signal: AbortSignal;
  onProgress: (message: string) => void;
}

export interface Introduction {
  id: string;
  client: ClientInfo;
  folder: string;
}

interface Options {
  transfers: Transfers;
  /** Called when `config` has changed. */
  onConfigChange: () => void;
  beatMs?: number | undefined;
}

/** While it owes an answer, the app is checked on each beat, and may stay silent for so many of them. */
const BEAT_MS = 1000;
const HANDSHAKE_BEATS = 5;
const CALL_BEATS = 15;
/** The reader decodes asynchronously, so an answer sent just before the socket closed needs a moment. */
const DRAIN_MS = 200;

const noAnswer = () =>
  new Refusal(
    'app_no_answer',
    'The Gatehouse app is running but does not answer. Ask the owner to quit it and open it again.',
  );
const disconnected = () =>
  new Refusal(
    'app_not_running',
    'The Gatehouse app closed the connection before it answered. Ask the owner to open it again.',
  );

function checkVersion(version: number): void {
  const versions = `(link version ${version} in the app, ${LINK_VERSION} in the bridge)`;
  if (version < LINK_VERSION) {
    throw new Refusal(
      'app_outdated',
      `The running Gatehouse app is older than this bridge ${versions}. Ask the owner to update the app and open it again.`,
    );
  }
  if (version > LINK_VERSION) {
    throw new Refusal(
      'bridge_outdated',
      `This bridge is older than the Gatehouse app ${versions}. Ask the owner to restart the assistant; if that does not help, to register the bridge again with the line that the app shows.`,
    );
  }
}

/** One connection to one launch of the app. A request that the link does not outlive throws a Refusal. */
export class AppLink {
  /** The app's latest, while the link is open. */
  config: BridgeConfig | undefined;
  readonly #onConfigChange: () => void;
  readonly #socket: Socket;
  readonly #rpc: MessageConnection;
  readonly #transfers: Transfers;
  readonly #calls = new Map<number, CallOptions>();
  readonly #heartbeat: NodeJS.Timeout;
  #lastCall = 0;
  #unanswered = 0;
  #authenticated = false;
  #silentBeats = 0;
  #closeReason: Refusal | undefined;

  constructor(socket: Socket, { transfers, onConfigChange, beatMs = BEAT_MS }: Options) {
    this.#onConfigChange = onConfigChange;
    this.#socket = socket;
    this.#transfers = transfers;
    this.#rpc = createMessageConnection(
      new StreamMessageReader(socket, LINK_CODEC),
      linkWriter(new SocketMessageWriter(socket), socket),
    );
    // After a message that cannot be read, an answer may be lost for good.
    this.#rpc.onError(() => {
      this.close();
    });
    this.#rpc.listen();
    this.#heartbeat = setInterval(() => {
      this.#beat();
    }, beatMs);
    socket.on('data', () => {
      if (this.#authenticated) this.#silentBeats = 0;
    });
    for (const event of ['end', 'error', 'close']) {
      socket.on(event, () => {
        this.close();
      });
    }
  }

  get isOpen(): boolean {
    return this.#closeReason === undefined;
  }

  /** Says nothing about the assistant, and serves no file, until the other end has proved to be the app. */
  async handshake(token: string, introduction: Introduction): Promise<void> {
    const sign = (text: string) => createHmac('sha256', token).update(text).digest('hex');
    const nonce = randomBytes(24).toString('hex');
    const hello = appMethods.hello.result.parse(
      await this.#request('hello', { version: LINK_VERSION, nonce }),
    );
    checkVersion(hello.version);
    const [given, expected] = [Buffer.from(hello.proof), Buffer.from(sign(proofText('app', nonce)))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new Error('it gave a wrong proof');
    }
    this.#serve();
    await this.#request('prove', { proof: sign(proofText('bridge', hello.nonce)), ...introduction });
    this.#authenticated = true;
    this.#silentBeats = 0;
  }

  tellListed(flagged: boolean): void {
    // If it cannot be written, the link closes, and the next one is told.
    if (this.isOpen && this.#authenticated)
      this.#rpc.sendNotification('listed', { flagged }).catch(() => undefined);
  }

  async checkup(): Promise<Checkup> {
    return appMethods.checkup.result.parse(await this.#request('checkup', {}));
  }

  async call(tool: string, args: unknown, options: CallOptions): Promise<ToolResult> {
    const call = ++this.#lastCall;
    const source = new CancellationTokenSource();
    const cancel = () => {
      if (!this.isOpen) return;
      // Never both: the app handles a cancellation ahead of its queue, and would end the work.
      if (isDeliberate(options.signal.reason)) source.cancel();
      else this.#rpc.sendNotification('gaveUp', { call }).catch(() => undefined);
    };
    options.signal.addEventListener('abort', cancel);
    this.#calls.set(call, options);
    try {
      const answer = await this.#request('call', { call, tool, arguments: args }, source);
      return appMethods.call.result.parse(answer);
    } finally {
      this.#calls.delete(call);
      options.signal.removeEventListener('abort', cancel);
    }
  }

  close(why = disconnected()): void {
    if (this.#closeReason) return;
    this.#closeReason = why;
    clearInterval(this.#heartbeat);
    this.#socket.destroy();
    this.#transfers.close();
    this.config = undefined;
    this.#onConfigChange();
    setTimeout(() => {
      this.#rpc.dispose();
    }, DRAIN_MS);
  }

  async #request(method: string, params: object, source = new CancellationTokenSource()): Promise<unknown> {
    this.#unanswered++;
    try {
      return await this.#rpc.sendRequest(method, params, source.token);
    } catch (error) {
      throw this.#closeReason ?? error;
    } finally {
      this.#unanswered--;
    }
  }

  /** Counts beats rather than seconds, so that a computer that slept does not blame the app. */
  #beat(): void {
    if (this.#authenticated && this.#unanswered === 0) this.#silentBeats = 0;
    else if (++this.#silentBeats > (this.#authenticated ? CALL_BEATS : HANDSHAKE_BEATS))
      this.close(noAnswer());
    // The answer counts as it arrives on the socket, and a failure shows as silence.
    else if (this.#authenticated && this.#silentBeats === 2) this.#request('ping', {}).catch(() => undefined);
  }

  #serve(): void {
    this.#rpc.onNotification('offer', (params: unknown) => {
      if (!this.isOpen) return;
      this.config = bridgeConfig.safeParse(params).data;
      this.#onConfigChange();
    });
    this.#rpc.onNotification('progress', (params: unknown) => {
      const { data } = progress.safeParse(params);
      if (data) this.#calls.get(data.call)?.onProgress(data.message);
    });
    this.#rpc.onRequest(readVariable.method, (params: unknown) => {
      const { name } = readVariable.params.parse(params);
      return { value: Object.hasOwn(process.env, name) ? process.env[name] : null };
    });
    for (const [method, handle] of Object.entries(this.#transfers.methods)) {
      this.#rpc.onRequest(method, async (params: unknown) => {
        try {
          return await handle(params);
        } catch (error) {
          const { code, message } = asRefusal(error);
          throw new ResponseError(REFUSED, message, { code });
        }
      });
    }
  }
}
