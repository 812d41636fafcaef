import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, expect, inject, onTestFinished, test, vi } from 'vitest';
import { REQUESTS_PER_MINUTE, tokenCheck } from '../../mcp-bridge/http/request-guard.ts';
import { startHttp } from '../../mcp-bridge/http/server.ts';
import { SESSIONS } from '../../mcp-bridge/http/sessions.ts';
import { loadToken } from '../../mcp-bridge/http/token.ts';
import { MESSAGE_BYTES } from '../../mcp-bridge/mcp-server.ts';
import { answerOf } from '../support/assistant.ts';
import { CLAUDE_CODE, letIntoThisComputer } from '../support/engine.ts';
import { bridgeEnv, startHttpBridge } from '../support/http-bridge.ts';
import { scratchFolder } from '../support/scratch.ts';

const INITIALIZE = {
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
};
let app, bridge;

beforeAll(async () => {
  app = await letIntoThisComputer();
  bridge = await startHttpBridge(app.dataFolder, app.folder);
});
afterAll(() => Promise.all([bridge.stop(), app.stop()]));

/** It calls itself Claude Code, and claims the bridge's working folder as its root. */
async function connect() {
  const client = new Client(CLAUDE_CODE, { capabilities: { roots: {} } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({
    roots: [{ uri: pathToFileURL(app.folder).href }],
  }));
  const transport = new StreamableHTTPClientTransport(new URL(bridge.url), {
    requestInit: { headers: { Authorization: `Bearer ${bridge.token}` } },
  });
  await client.connect(transport);
  onTestFinished(() => transport.terminateSession().then(() => client.close()));
  const { tools } = await client.listTools();
  const call = async (name, args = {}) => answerOf(await client.callTool({ name, arguments: args }));
  const inspect = () => call('remote_inspect', { command: 'echo hello' });
  const accept = async () => call('session_rules_accept', { rules_id: (await inspect()).headers.rules_id });
  return { transport, tools, call, inspect, accept };
}

async function open({ url, token }, { headers = {}, message = INITIALIZE, method = 'POST', body = '' } = {}) {
  const usual = { Accept: 'application/json, text/event-stream', 'Content-Type': 'application/json' };
  const sent = request(url, { method, headers: { ...usual, Authorization: `Bearer ${token}`, ...headers } });
  sent.on('error', () => undefined);
  sent.end(method === 'POST' ? body || JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }) : undefined);
  const [response] = await once(sent, 'response');
  return response;
}

async function send(to, options?) {
  const response = await open(to, options);
  const headers = { 'Mcp-Session-Id': response.headers['mcp-session-id'] };
  return { status: response.statusCode, headers, body: await text(response) };
}

const ping = async (to, { headers }) => (await send(to, { headers, message: { method: 'ping' } })).status;

async function inThisProcess(idleMs?) {
  vi.stubEnv('GATEHOUSE_HOME', app.dataFolder);
  const token = randomUUID();
  const http = await startHttp({ port: 0, token, idleMs });
  onTestFinished(http.close);
  return { url: http.url, token };
}

test('each session has the same tools, and its own rules and task', async () => {
  const [one, other] = [await connect(), await connect()];
  expect(one.tools).toEqual(app.assistant.firstTools);
  await one.accept();
  await one.call('task_update', { goal: 'Tidy up' });
  expect((await one.inspect()).body).toContain('hello');
  expect((await other.inspect()).headers.refused).toBe('rules_not_accepted');
  await other.accept();
  expect((await one.call('remote_status')).body).toContain('your current one');
  expect((await other.call('remote_status')).body).not.toContain('your current one');
});

test('the window asks even for Claude Code, and the approval goes with the session', async () => {
  const { accept, call, transport } = await connect();
  await accept();
  await call('remote_exec', { command: 'touch made', wait_s: 0 });
  expect(await app.nextCard()).toMatchObject({ client: 'Claude Code' });
  await transport.terminateSession();
  await expect.poll(async () => (await app.state()).approvals).toEqual([]);
});

test("only the owner's folders are open, not the client's roots or the working folder", async () => {
  const { accept, call } = await connect();
  await accept();
  const [source, granted] = [join(scratchFolder(), 'file'), scratchFolder()];
  writeFileSync(source, 'content');
  const load = (folder) => call('remote_load', { remote_path: source, local_path: join(folder, 'copy') });
  await app.owner('setLocalFolders', { folders: [granted] });
  expect((await load(app.folder)).headers.refused).toBe('local_path_forbidden');
  expect((await load(granted)).headers.status).toBe('done');
  expect(readFileSync(join(granted, 'copy'), 'utf8')).toBe('content');
});

test.each([
  ['no token', 401, { headers: { Authorization: '' } }],
  ['a wrong token', 401, { headers: { Authorization: `Bearer ${randomUUID()}` } }],
  ['another host', 403, { headers: { Host: 'localhost.example' } }],
  ['a web page', 403, { headers: { Origin: 'https://example.com' } }],
  ['a page on another local port', 403, { headers: { Origin: 'http://127.0.0.1:1' } }],
  ['a sandboxed page', 403, { headers: { Origin: 'null' } }],
  ['an unknown session', 404, { headers: { 'Mcp-Session-Id': randomUUID() } }],
  ['a call before initialize', 400, { message: { method: 'tools/list' } }],
  ['a stream before initialize', 400, { method: 'GET' }],
  ['broken JSON', 400, { body: '{' }],
  ['too long a body', 413, { headers: { 'Content-Length': MESSAGE_BYTES + 1, Connection: 'close' } }],
])('a request with %s gets %i and a reason', async (_, status, options) => {
  const answer = await send(bridge, options);
  expect(answer.status).toBe(status);
  expect(JSON.parse(answer.body).error.message).toMatch(/\w+ \w+/);
});

test('/health needs no token, and only 127.0.0.1 listens', async () => {
  expect(await (await fetch(new URL('/health', bridge.url))).json()).toEqual({ status: 'ok' });
  const elsewhere = connectSocket(Number(new URL(bridge.url).port), '127.0.0.2');
  await expect(once(elsewhere, 'connect')).rejects.toThrow('ECONNREFUSED');
});

test('requests without the token cannot use up the rate of those with it', () => {
  const check = tokenCheck('right');
  const statuses = (token) =>
    Array.from(
      { length: REQUESTS_PER_MINUTE + 1 },
      () => check({ authorization: `Bearer ${token}` })?.status,
    );
  expect(statuses('wrong').slice(-2)).toEqual([401, 429]);
  expect(statuses('right').slice(-2)).toEqual([undefined, 429]);
});

test('an idle session ends and leaves the window, but not one that holds its stream open', async () => {
  const http = await inThisProcess(1500);
  const listening = await send(http);
  await open(http, { method: 'GET', headers: listening.headers });
  const idle = await send(http);
  await send(http, { headers: idle.headers, message: { method: 'tools/list' } });
  const shown = async () => (await app.state()).clients.some(({ folder }) => folder === http.url);
  expect(await shown()).toBe(true);
  await expect.poll(shown).toBe(false);
  expect([await ping(http, idle), await ping(http, listening)]).toEqual([404, 200]);
});

test('at the limit of sessions the longest idle one makes room, and a busy one never does', async () => {
  const http = await inThisProcess();
  const idle = await send(http);
  for (let count = 0; count < SESSIONS; count++)
    await open(http, { method: 'GET', headers: (await send(http)).headers });
  expect(await ping(http, idle)).toBe(404);
  expect((await send(http)).status).toBe(503);
});

test('the token is private, lasts, is never printed, and is refused once others can read it', async () => {
  expect(statSync(join(app.dataFolder, 'http-token')).mode & 0o777).toBe(0o600);
  expect(bridge.printed()).not.toContain(bridge.token);
  vi.stubEnv('GATEHOUSE_HOME', join(scratchFolder(), 'new'));
  const { token, file } = loadToken();
  expect(token).not.toBe(bridge.token);
  writeFileSync(file, `\uFEFF${token}\r\n\r\n`);
  expect(loadToken().token).toBe(token);
  chmodSync(file, 0o644);
  expect(loadToken).toThrow('is open to other accounts. Delete it');
  writeFileSync(file, '');
  expect(loadToken).toThrow('does not hold a token');
});

test('a port that is taken is named', async () => {
  const args = [inject('bridgePath'), '--http', '--port', new URL(bridge.url).port];
  const second = promisify(execFile)(inject('nodePath'), args, { env: bridgeEnv(app.dataFolder) });
  await expect(second).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining('it is in use') });
});
