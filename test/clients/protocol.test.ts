import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { tools } from '../../main/contract/tools.ts';
import { letIntoThisComputer } from '../support/engine.ts';
import { bridgeEnv, startHttpBridge } from '../support/http-bridge.ts';

/** The others need the suite's own sample tools and prompts, or capabilities that the bridge does not declare. */
const SCENARIOS = [
  'server-initialize',
  'ping',
  'tools-list',
  'tools-call-error',
  'prompts-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];
let app, bridge, relay;

/** Both need Node 22, so they run on Electron's. Without `defaultApp`, commander miscounts the arguments there. */
async function run(script, ...args) {
  const start = ['--import', 'data:text/javascript,process.defaultApp=true'];
  const path = join(inject('clientModules'), '@modelcontextprotocol', script);
  const env = { ...bridgeEnv(app.dataFolder), ELECTRON_RUN_AS_NODE: '1', NO_COLOR: '1' };
  const options = { cwd: app.folder, env };
  return (await promisify(execFile)(process.execPath, [...start, path, ...args], options)).stdout;
}

const inspect = async (...args) =>
  JSON.parse(await run('inspector/clients/launcher/build/index.js', '--cli', ...args));
const overStdio = (...args) =>
  inspect(inject('nodePath'), inject('bridgePath'), '-e', `GATEHOUSE_HOME=${app.dataFolder}`, ...args);
const relayUrl = () => `http://127.0.0.1:${relay.address().port}/mcp`;

beforeAll(async () => {
  app = await letIntoThisComputer();
  bridge = await startHttpBridge(app.dataFolder);
  // The suite cannot send a token. This adds it, and passes on every other header, Host included.
  relay = createServer((incoming, response) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${bridge.token}` };
    const onward = request(bridge.url, { method: incoming.method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    incoming.pipe(onward).on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
});
afterAll(async () => {
  relay.close();
  relay.closeAllConnections();
  await Promise.all([bridge.stop(), app.stop()]);
});

test('the Inspector lists the tools, and its strict check of their schemas passes', async () => {
  const list = await overStdio('--method', 'tools/list', '--strict');
  expect(list.tools.map(({ name }) => name)).toEqual(Object.keys(tools));
});

test('the Inspector gets a recipe as a prompt', async () => {
  const { messages } = await overStdio('--method', 'prompts/get', '--prompt-name', 'disk-usage');
  expect(messages[0].content.text).toContain('{"name":"disk-usage"}');
});

test.each([
  ['stdio', overStdio],
  ['HTTP', (...args) => inspect(relayUrl(), ...args)],
])('the Inspector calls a tool over %s', async (_, over) => {
  const { content } = await over('--method', 'tools/call', '--tool-name', 'remote_status');
  expect(content[0].text).toMatch(/^status: done\n.*let_in: 1\n/s);
});

test.each(SCENARIOS)('the conformance scenario %s passes', async (scenario) => {
  const report = await run(
    'conformance/dist/index.js',
    'server',
    '--url',
    relayUrl(),
    '--scenario',
    scenario,
  );
  expect(report).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
});
