/** Runs on Windows' Node: the engine, and MCP clients that start the bridge. It takes orders from computer.ts. */
import { connect } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { startEngine } from '../../main/engine/index.ts';
import { connectAssistant, type Assistant, type AssistantOptions } from '../support/assistant.ts';
import { LOOPBACK } from '../support/loopback.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';

export type ClientOptions = Pick<AssistantOptions, 'folder' | 'roots' | 'rootUris' | 'args'>;

const home = homedir();
const bridgePath = join(import.meta.dirname, '../../out/bridge/gatehouse-mcp.mjs');
const engine = await startEngine({
  dataFolder: join(home, 'AppData', 'Roaming', 'Gatehouse'),
  homeFolder: home,
  connectCommand: '',
  bridge: { command: process.execPath, args: [bridgePath] },
  desktop: memoryDesktop(),
});
engine.setWindowOpen(true);

const assistants: Assistant[] = [];
const socket = connect(Number(process.argv[2]), LOOPBACK).on('error', () => undefined);
const rpc = createMessageConnection(socket, socket);
rpc.onRequest('owner', (method: string, params: unknown) => engine.request(method, params));
rpc.onRequest('connect', async (options: ClientOptions) => {
  const assistant = await connectAssistant({
    ...options,
    bridgePath,
    nodePath: process.execPath,
    // The bridge has to find the data folder by itself.
    dataFolder: '',
    env: { USERPROFILE: home },
    client: { name: 'claude-code', version: '2.1.358' },
  });
  return assistants.push(assistant) - 1;
});
rpc.onRequest('call', (index: number, tool: string, args: Record<string, unknown>) =>
  assistants[index]!.call(tool, args),
);
rpc.listen();
socket.on('close', () => {
  void Promise.all([engine.close(), ...assistants.map(({ close }) => close())]).finally(() => process.exit());
});
