import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { mcpSession, MESSAGE_BYTES } from '../mcp-server.ts';
import type { Rejection } from './request-guard.ts';

export const SESSIONS = 32;
export const IDLE_MS = 30 * 60_000;

/** One MCP session. It is idle while no request is open, its stream of notifications included. */
class Session {
  readonly id = randomUUID();
  /** Undefined while a request is open. */
  idleSince: number | undefined;
  readonly #transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: () => this.id,
    maxRequestBodySize: MESSAGE_BYTES,
  });
  readonly #ready: Promise<void>;
  readonly #expiry: NodeJS.Timeout;
  #open = 0;

  constructor(url: string, idleMs: number, ended: () => void) {
    const { server, app } = mcpSession({ url });
    this.#expiry = setTimeout(() => {
      if (this.#open === 0) this.close();
    }, idleMs);
    server.onclose = () => {
      clearTimeout(this.#expiry);
      app.close();
      ended();
    };
    this.#ready = server.connect(this.#transport);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.#open++;
    this.idleSince = undefined;
    response.on('close', () => {
      if (--this.#open > 0) return;
      this.idleSince = performance.now();
      this.#expiry.refresh();
      // Its first request was no `initialize`, so no other can name it.
      if (this.#transport.sessionId === undefined) this.close();
    });
    await this.#ready;
    await this.#transport.handleRequest(request, response);
  }

  close(): void {
    void this.#transport.close();
  }
}

/** Each has its own link to the app, and so its own accepted rules, task and approvals. */
export class Sessions {
  readonly #all = new Map<string, Session>();
  readonly #url: string;
  readonly #idleMs: number;

  constructor(url: string, idleMs = IDLE_MS) {
    this.#url = url;
    this.#idleMs = idleMs;
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<Rejection | undefined> {
    const id = request.headers['mcp-session-id'];
    if (id === undefined && request.method !== 'POST')
      return { status: 400, message: 'The Mcp-Session-Id header is missing. Start with initialize.' };
    const session = id === undefined ? this.#start() : this.#all.get(String(id));
    if (!session) {
      return id === undefined
        ? { status: 503, message: `${SESSIONS} sessions are in use. Close a client.` }
        : { status: 404, message: 'The session has ended. Start a new one with initialize.' };
    }
    await session.handle(request, response);
    return undefined;
  }

  close(): void {
    for (const session of this.#all.values()) session.close();
  }

  /** Many clients leave without ending their session, so the longest idle one makes room. */
  #start(): Session | undefined {
    if (this.#all.size >= SESSIONS) {
      const [idlest] = [...this.#all.values()]
        .filter(({ idleSince }) => idleSince !== undefined)
        .sort((one, other) => (one.idleSince ?? 0) - (other.idleSince ?? 0));
      if (!idlest) return undefined;
      idlest.close();
    }
    const session: Session = new Session(this.#url, this.#idleMs, () => this.#all.delete(session.id));
    this.#all.set(session.id, session);
    return session;
  }
}
