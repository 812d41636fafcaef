/** An owner's Windows computer: Gatehouse under Wine, steered from this side over loopback. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import type { OwnerAnswer, OwnerMethod, OwnerParams } from '../../main/contract/window.ts';
import { WINDOWS_NODE } from '../../scripts/setup/windows-node.mjs';
import type { Answer } from '../support/assistant.ts';
import { formOf } from '../support/engine.ts';
import { LOOPBACK } from '../support/loopback.ts';
import { eventually, scratchFolder } from '../support/scratch.ts';
import type { TestServer } from '../support/sshd.ts';
import type { ClientOptions } from './windows-main.ts';
import { WINDOWS_MAIN, WINE, wineEnvironment } from './wine.ts';

export const HOME = `C:\\users\\${userInfo().username}`;
export const DATA_FOLDER = `${HOME}\\AppData\\Roaming\\Gatehouse`;

/** The path by which this side reaches a Windows path. */
export const onDisk = (path: string) =>
  join(inject('winePrefix'), `drive_${path[0]!.toLowerCase()}`, ...path.slice(3).split('\\'));

export const read = (path: string) => readFileSync(onDisk(path), 'utf8');

export function write(path: string, content: string | Buffer): void {
  mkdirSync(dirname(onDisk(path)), { recursive: true });
  writeFileSync(onDisk(path), content);
}

export type Computer = Awaited<ReturnType<typeof startComputer>>;
export type Call = (tool: string, args?: Record<string, unknown>) => Promise<Answer>;

async function startWindowsMain() {
  const listener = createServer().listen(0, LOOPBACK);
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  // Node under Wine cannot use this side's pipes.
  const logFile = join(scratchFolder(), 'log');
  const log = openSync(logFile, 'w');
  const child = spawn(WINE, [WINDOWS_NODE, '--no-warnings', `Z:${WINDOWS_MAIN}`, String(port)], {
    env: wineEnvironment(inject('winePrefix')),
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  const exited = once(child, 'exit');
  const failed = exited.then(() => Promise.reject(new Error(readFileSync(logFile, 'utf8'))));
  const [socket] = await Promise.race([once(listener, 'connection'), failed]).finally(() => listener.close());
  return { socket: socket as Socket, exited, failed };
}

export async function startComputer() {
  rmSync(onDisk(DATA_FOLDER), { recursive: true, force: true });
  mkdirSync(onDisk(DATA_FOLDER), { recursive: true });
  const { socket, exited, failed } = await startWindowsMain();
  const rpc = createMessageConnection(socket, socket);
  rpc.listen();
  const ask = <Result>(method: string, ...params: unknown[]) =>
    Promise.race([rpc.sendRequest<Result>(method, ...params), failed]);
  const owner = <Method extends OwnerMethod>(method: Method, params: OwnerParams<Method>) =>
    ask<OwnerAnswer<Method>>('owner', method, params);

  async function letIn(serverId: string) {
    await owner('setAccess', { serverId, level: 'client_confirms', timeLimitMinutes: null });
    await owner('setLetIn', { serverId, on: true });
  }

  async function trust(serverId: string) {
    await owner('testConnection', { serverId });
    const { hostKeyQuestion } = (await owner('state', {})).servers.find(({ id }) => id === serverId)!;
    return owner('trustHostKey', { serverId, fingerprint: hostKeyQuestion!.presented.fingerprint });
  }

  async function addServer(server: TestServer) {
    const { password } = server;
    const { serverId } = await owner('saveServer', { serverId: null, form: formOf(server), password });
    await trust(serverId);
    await letIn(serverId);
  }

  async function connect(options: ClientOptions): Promise<Call> {
    mkdirSync(onDisk(options.folder), { recursive: true });
    const index = await ask<number>('connect', options);
    const call: Call = (tool, args = {}) => ask<Answer>('call', index, tool, args);
    const { rules_id } = (await call('remote_inspect', { command: 'true' })).headers;
    if (rules_id) await call('session_rules_accept', { rules_id });
    return call;
  }

  async function approving(call: Promise<Answer>) {
    const card = await eventually(async () => {
      const [first] = (await owner('state', {})).approvals;
      if (!first) throw new Error('No approval is waiting.');
      return first;
    });
    await owner('approve', { job: card.job });
    return { ...(await call), card };
  }

  async function stop() {
    socket.destroy();
    await exited;
  }
  return { owner, letIn, trust, addServer, connect, approving, stop };
}
