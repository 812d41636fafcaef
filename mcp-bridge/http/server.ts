/** The same tools over Streamable HTTP, for clients that cannot start a process. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { codeOf, messageOf } from '../../main/contract/refusal.ts';
import { oneLine } from '../../main/contract/result.ts';
import { checkOrigin, tokenCheck, type Rejection } from './request-guard.ts';
import { Sessions } from './sessions.ts';
import { loadToken } from './token.ts';

const LOOPBACK = '127.0.0.1';
const CONNECTIONS = 512;
/** JSON-RPC leaves this code to servers. */
const SERVER_ERROR = -32000;

function reply(response: ServerResponse, status: number, body: object, headers = {}): void {
  response.writeHead(status, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store', ...headers });
  response.end(JSON.stringify(body));
}

function reject(response: ServerResponse, { status, message, headers }: Rejection): void {
  if (response.headersSent) response.destroy();
  else reply(response, status, { jsonrpc: '2.0', id: null, error: { code: SERVER_ERROR, message } }, headers);
}

export async function startHttp({ port, token, idleMs }: { port: number; token: string; idleMs?: number }) {
  const server = createServer();
  server.maxConnections = CONNECTIONS;
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new Error(`Cannot listen on port ${port}: ${cause}. Choose another with --port.`, { cause: error });
  });
  const address = server.address();
  const url = `http://${LOOPBACK}:${address && typeof address === 'object' ? address.port : port}/mcp`;
  const sessions = new Sessions(url, idleMs);
  const checkToken = tokenCheck(token);

  async function route(request: IncomingMessage, response: ServerResponse): Promise<Rejection | undefined> {
    const path = request.url?.split('?')[0];
    if (path === '/mcp') return checkToken(request.headers) ?? sessions.handle(request, response);
    if (path !== '/health') return { status: 404, message: 'There are only /mcp and /health.' };
    // It needs no token, so it says nothing of the app or the servers.
    reply(response, 200, { status: 'ok' });
    return undefined;
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const rejection = checkOrigin(request.headers) ?? (await route(request, response));
      if (rejection) reject(response, rejection);
    } catch (error) {
      reject(response, { status: 500, message: `The bridge failed: ${messageOf(error)}` });
    }
  }

  server.on('request', (request, response) => void answer(request, response));
  return {
    url,
    close(): void {
      sessions.close();
      server.close();
      server.closeAllConnections();
    },
  };
}

export async function serveHttp(port: number): Promise<void> {
  const { token, file } = loadToken();
  const http = await startHttp({ port, token });
  process.on('exit', () => http.close());
  process.stdout.write(`Listening on ${http.url}\nThe bearer token is in ${oneLine(file)}\n`);
}
