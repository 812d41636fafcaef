import { execFileSync, execSync, spawn } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, inject, onTestFinished, test, vi } from 'vitest';
import { createMessageConnection, SocketMessageWriter, StreamMessageReader } from 'vscode-jsonrpc/node';
import { LINK_CODEC, linkWriter } from '../../main/contract/link-bytes.ts';
import { LINK_FILE, LINK_VERSION, proofText, REFUSED } from '../../main/contract/link.ts';
import { tools } from '../../main/contract/tools.ts';
import { AppClient } from '../../mcp-bridge/app-client.ts';
import { connectAssistant } from '../support/assistant.ts';

const top = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-bridge-')));
const bridgePath = join(top, 'gatehouse-mcp.mjs');
const DONE = { text: 'status: done\n\nhello', isError: false };
const WRITE = {
  ownerFolders: [],
  kind: 'file',
  replace: false,
  exclude: [],
  preserveTimes: true,
  mode: 0o644,
  mtimeMs: 0,
};
const never = () => new Promise(() => undefined);
const until = (check) => vi.waitFor(check, { timeout: 30_000 });
let dataFolder, folder;

// A copy, so that it stands beside no other file and a user who is not root can reach it.
beforeAll(() => execFileSync('cp', ['-p', inject('bridgePath'), bridgePath]));
afterAll(() => {
  execFileSync('chmod', ['-R', 'u+w', top]);
  rmSync(top, { recursive: true });
});
beforeEach(() => {
  [dataFolder, folder] = [mkdtempSync(join(top, 'data-')), mkdtempSync(join(top, 'work-'))];
});

/** The app's end of the link. `overrides` replaces its methods. */
async function startApp(overrides = {}) {
  const [token, nonce, path] = [randomUUID(), randomUUID(), join(dataFolder, randomUUID().slice(0, 8))];
  const sign = (prover, text) => createHmac('sha256', token).update(proofText(prover, text)).digest('hex');
  const methods = {
    hello: (params) => ({ version: LINK_VERSION, proof: sign('app', params.nonce), nonce }),
    prove: ({ proof }) => (proof === sign('bridge', nonce) ? {} : Promise.reject(new Error('wrong proof'))),
    ping: () => ({}),
    call: () => DONE,
    ...overrides,
  };
  const [heard, sockets] = [[], []];
  const server = createServer((socket) => {
    sockets.push(socket);
    app.rpc = createMessageConnection(
      new StreamMessageReader(socket, LINK_CODEC),
      linkWriter(new SocketMessageWriter(socket), socket),
    );
    app.rpc.onRequest((method, params, cancellation) => {
      heard.push({ method, ...params });
      return methods[method](params, cancellation);
    });
    app.rpc.listen();
  });
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  const app = { sockets, path, stop, heard: (name) => heard.filter(({ method }) => method === name) };
  await once(server.listen(path), 'listening');
  writeFileSync(join(dataFolder, LINK_FILE), JSON.stringify({ socket: path, token }));
  onTestFinished(stop);
  return app;
}

async function connect(options = {}) {
  const assistant = await connectAssistant({ bridgePath, nodePath: 'node', dataFolder, folder, ...options });
  onTestFinished(assistant.close);
  return assistant;
}

async function linked(options?) {
  const app = await startApp();
  const assistant = await connect(options);
  expect((await assistant.call('remote_status')).text).toBe(DONE.text);
  return { app, assistant };
}

/** In this process, with a quick heartbeat. */
function impatientCall(tool, dataFolders = [dataFolder]) {
  const client = new AppClient({
    dataFolders,
    folder,
    client: () => ({ name: 'a', version: '1' }),
    bounds: never,
    beatMs: 200,
  });
  onTestFinished(() => {
    client.close();
  });
  return client.call(tool, {}, { signal: new AbortController().signal, onProgress: () => undefined });
}

test('the one built file runs by itself, and explains itself', () => {
  const run = (option) => execFileSync(bridgePath, [option], { encoding: 'utf8', stdio: 'pipe' });
  expect(run('--version')).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(run('--help')).toContain('GATEHOUSE_HOME');
  expect(() => run('--token=abc')).toThrow('unknown argument "--token"');
  expect(() => run('--port=80')).toThrow('--port goes with --http');
});

test('it lists tools while the app is closed, and finds the app at each launch', async () => {
  const assistant = await connect();
  expect((await assistant.client.listTools()).tools.map(({ name }) => name)).toEqual(Object.keys(tools));
  for (let launch = 0; launch < 2; launch++) {
    const refusal = await assistant.call('remote_status');
    expect(refusal).toMatchObject({ isError: true, headers: { refused: 'app_not_running' } });
    expect(refusal.body).toMatch(/Ask the owner to open it/);
    const app = await startApp();
    expect(await assistant.call('remote_status')).toMatchObject({
      headers: { status: 'done' },
      body: 'hello',
    });
    app.stop();
  }
  expect(assistant.stderr()).toBe('');
});

test('it introduces the assistant before any call, and sends many calls over that one link', async () => {
  const app = await startApp({ call: (params) => ({ text: params.arguments.job, isError: false }) });
  const client = { name: 'claude-code', version: '2.1.358' };
  const assistant = await connect({ client });
  await until(() => expect(app.heard('prove')).toMatchObject([{ client, folder }]));
  const jobs = Array.from({ length: 30 }, (_, index) => `j${index}`);
  const results = await Promise.all(
    jobs.map((job) => assistant.client.callTool({ name: 'job_read', arguments: { job } })),
  );
  expect(results).toEqual(jobs.map((text) => ({ content: [{ type: 'text', text }], isError: false })));
  expect(app.heard('hello')).toHaveLength(1);
});

test('an unknown tool is refused with the names of the real ones', async () => {
  const { headers, body } = await (await connect()).call('remote_shell');
  expect(headers.refused).toBe('invalid_arguments');
  expect(body).toContain('remote_exec');
});

test('a program that cannot prove to be the app is told nothing and served nothing', async () => {
  let answer;
  const app = await startApp({
    async hello() {
      answer = await app.rpc
        .sendRequest('local/describe', { path: '.', ownerFolders: [] })
        .catch((error) => error);
      return { version: LINK_VERSION, proof: 'f'.repeat(64), nonce: randomUUID() };
    },
  });
  expect((await impatientCall('remote_exec')).text).toMatch(/^refused: app_not_running.*wrong proof/s);
  expect(answer.message).toContain('Unhandled method');
  expect([...app.heard('prove'), ...app.heard('call')]).toEqual([]);
});

test.each([
  ['app_outdated', -1],
  ['bridge_outdated', 1],
])('it says %s, even if the app hangs up right after its hello', async (code, step) => {
  const result = { version: LINK_VERSION + step, proof: '', nonce: randomUUID() };
  const app = await startApp({
    hello() {
      const json = JSON.stringify({ jsonrpc: '2.0', id: 0, result });
      app.sockets[0].end(`Content-Length: ${json.length}\r\n\r\n${json}`);
      return never();
    },
  });
  expect((await impatientCall('remote_exec')).text).toMatch(
    new RegExp(`^refused: ${code}.*Ask the owner`, 's'),
  );
});

test('a damaged link file is named, and does not hide an app in the next folder', async () => {
  writeFileSync(join(folder, LINK_FILE), '{"socket":');
  expect((await impatientCall('remote_status', [folder])).text).toContain('link.json is damaged');
  await startApp();
  expect(await impatientCall('remote_status', [folder, dataFolder])).toEqual(DONE);
});

test('silence is app_no_answer, unless a change had been sent', async () => {
  await startApp({ hello: never });
  expect((await impatientCall('remote_exec')).text).toMatch(/^refused: app_no_answer/);
  await startApp({ call: never, ping: never });
  const [look, change] = await Promise.all([impatientCall('remote_inspect'), impatientCall('remote_exec')]);
  expect(look.text).toMatch(/^refused: app_no_answer/);
  expect(change).toEqual({ text: expect.stringMatching(/^status: outcome_unknown/), isError: true });
});

test('a call may take as long as it needs while the app answers pings', async () => {
  const app = await startApp({
    call: () => until(() => expect(app.heard('ping').length).toBeGreaterThan(9)).then(() => DONE),
  });
  expect(await impatientCall('remote_exec')).toEqual(DONE);
});

test.each([
  ['remote_exec', { status: 'outcome_unknown' }],
  ['remote_load', { status: 'outcome_unknown' }],
  ['remote_read', { refused: 'app_not_running' }],
])('when the app dies during %s the answer is %j, and the call is not resent', async (tool, headers) => {
  const first = await startApp({ call: never });
  const assistant = await connect();
  const answer = assistant.call(tool);
  await until(() => expect(first.heard('call')).toHaveLength(1));
  const second = await startApp();
  first.stop();
  expect(await answer).toMatchObject({ isError: true, headers });
  await assistant.call('remote_status');
  expect(second.heard('call')).toMatchObject([{ tool: 'remote_status' }]);
});

test('an app that fails inside a call is never taken for success or for a clean refusal of a change', async () => {
  await startApp({ call: () => Promise.reject(new Error('out of memory')) });
  expect((await impatientCall('remote_save')).text).toMatch(/^status: outcome_unknown.*out of memory/s);
  expect((await impatientCall('remote_read')).text).toMatch(/^refused: app_failed/);
});

test('progress reaches the assistant, and its cancellation reaches the app', async () => {
  let cancellation;
  const app = await startApp({
    call({ call }, token) {
      cancellation = token;
      return app.rpc.sendNotification('progress', { call, message: 'Waiting for the owner' }).then(never);
    },
  });
  const stop = new AbortController();
  const onProgress = (message) => {
    stop.abort(message);
  };
  await expect(
    (await connect()).call('remote_exec', {}, { signal: stop.signal, onProgress }),
  ).rejects.toThrow('Waiting for the owner');
  await until(() => expect(cancellation.isCancellationRequested).toBe(true));
});

test('the log has tool names and timings, and no argument or variable', async () => {
  const secret = randomUUID();
  const { assistant } = await linked({ env: { GATEHOUSE_LOG: '1', API_KEY: secret } });
  await assistant.call('remote_exec', { command: secret });
  await until(() => expect(assistant.stderr()).toMatch(/remote_exec answered in \d+ ms/));
  expect(assistant.stderr()).not.toContain(secret);
});

test("local paths follow the client's roots as they change, and spare the bridge's own file", async () => {
  const roots = [join(folder, 'first root')];
  const { app, assistant } = await linked({ roots });
  const describe = (path) => app.rpc.sendRequest('local/describe', { path, ownerFolders: [] });
  const forbidden = { code: REFUSED, data: { code: 'local_path_forbidden' } };
  expect(await describe('first root/a')).toMatchObject({ kind: 'missing' });
  await expect(describe('a')).rejects.toMatchObject(forbidden);
  roots[0] = top;
  await assistant.client.sendRootsListChanged();
  expect(await describe('a')).toMatchObject({ path: join(folder, 'a') });
  await expect(describe(bridgePath)).rejects.toMatchObject(forbidden);
  await expect(describe(join(dataFolder, LINK_FILE))).rejects.toMatchObject(forbidden);
});

test('chunks that are in flight together keep their order, in both directions', async () => {
  const { rpc } = (await linked()).app;
  const chunks = Array.from({ length: 8 }, (_, index) => Buffer.alloc(512 * 1024, index));
  const write = await rpc.sendRequest('local/startWrite', { ...WRITE, path: 'file' });
  await Promise.all([
    ...chunks.map((data) => rpc.sendRequest('local/write', { ...write, data })),
    rpc.sendRequest('local/finish', write),
  ]);
  const read = await rpc.sendRequest('local/startRead', { path: 'file', ownerFolders: [], exclude: [] });
  const answers = await Promise.all([...chunks, ''].map(() => rpc.sendRequest('local/read', read)));
  expect(Buffer.concat(answers.map(({ data }) => data)).equals(Buffer.concat(chunks))).toBe(true);
});

test.each([
  ['the link is lost', ({ app }) => app.stop()],
  ['the client leaves', ({ assistant }) => assistant.close()],
  ['SIGINT arrives', ({ assistant }) => process.kill(assistant.pid, 'SIGINT')],
  ['SIGTERM arrives', ({ assistant }) => process.kill(assistant.pid, 'SIGTERM')],
])('half a load leaves nothing when %s', async (_, end) => {
  const both = await linked();
  const transfer = await both.app.rpc.sendRequest('local/startWrite', { ...WRITE, path: 'a/file' });
  await both.app.rpc.sendRequest('local/write', { ...transfer, data: Buffer.alloc(3) });
  expect(readdirSync(folder)).toHaveLength(1);
  await end(both);
  await until(() => expect(readdirSync(folder)).toEqual([]));
});

test('it exits when its input closes in mid-call, having written nothing but protocol', async () => {
  const app = await startApp({ call: never });
  const env = { PATH: process.env.PATH, HOME: folder, GATEHOUSE_HOME: dataFolder, GATEHOUSE_LOG: '1' };
  const child = spawn(bridgePath, { cwd: folder, env, stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill());
  const output = child.stdout.toArray();
  const send = (id, method, params) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  child.stdin.write('not JSON\n');
  send(1, 'initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'a', version: '1' },
  });
  send(2, 'tools/call', { name: 'remote_status' });
  await until(() => expect(app.heard('call')).toHaveLength(1));
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(JSON.parse(Buffer.concat(await output).toString())).toMatchObject({
    id: 1,
    result: { serverInfo: { name: 'gatehouse' } },
  });
});

test('a user who is not root can load, merge and replace read-only folders', async () => {
  const app = await startApp();
  const unprivileged = join(top, 'unprivileged.mjs');
  writeFileSync(
    unprivileged,
    `if (process.getuid() === 0) process.setuid(65534); await import('./gatehouse-mcp.mjs');`,
  );
  for (const path of [top, dataFolder, join(dataFolder, LINK_FILE), app.path, folder]) chmodSync(path, 0o777);
  await (await connect({ bridgePath: unprivileged })).call('remote_status');
  const source = join(dataFolder, 'source');
  for (const [name, replace, expected] of [
    ['a', false, '. 555,./ro 555,./ro/a 555,./ro/a/file 444'],
    ['b', false, '. 555,./ro 555,./ro/a 555,./ro/a/file 444,./ro/b 555,./ro/b/file 444'],
    ['b', true, '. 555,./ro 555,./ro/b 555,./ro/b/file 444'],
  ]) {
    mkdirSync(join(source, 'ro', name), { recursive: true });
    writeFileSync(join(source, 'ro', name, 'file'), name);
    const data = execSync('tar -cf - --mode=a=rX .', { cwd: source });
    rmSync(source, { recursive: true });
    const transfer = await app.rpc.sendRequest('local/startWrite', {
      ...WRITE,
      path: 'site',
      kind: 'folder',
      mode: 0o555,
      replace,
    });
    await app.rpc.sendRequest('local/write', { ...transfer, data });
    await app.rpc.sendRequest('local/finish', transfer);
    const found = execSync(`find . -printf '%p %m\\n'`, { cwd: join(folder, 'site'), encoding: 'utf8' });
    expect(found.trim().split('\n').sort().join()).toBe(expected);
    expect(readdirSync(folder)).toEqual(['site']);
  }
  await expect(app.rpc.sendRequest('local/startWrite', { ...WRITE, path: 'site/ro/x' })).rejects.toThrow(
    'permission is denied',
  );
});
