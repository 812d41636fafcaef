/** The real engine with a real bridge and MCP client. Only Electron's main process is stood in for. */
import { execFileSync } from 'node:child_process';
import { chownSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import type { OwnerAnswer, OwnerMethod, OwnerParams } from '../../main/contract/window.ts';
import { BLANK_FORM, THIS_COMPUTER, type Level, type ServerForm } from '../../main/contract/settings.ts';
import { startEngine } from '../../main/engine/index.ts';
import { localFilesIn } from '../../mcp-bridge/local/in-process.ts';
import { connectAssistant, type AssistantOptions } from './assistant.ts';
import { memoryDesktop } from './memory-desktop.ts';
import { eventually, scratchFolder } from './scratch.ts';
import type { TestServer } from './sshd.ts';

export const CLAUDE_CODE = { name: 'claude-code', version: '2.1.358' };

export const formOf = (server: TestServer, changes: Partial<ServerForm> = {}): ServerForm => ({
  ...BLANK_FORM,
  name: 'shop',
  address: server.address,
  port: server.port,
  user: server.user,
  // The switch behind `npm run test:openssh`.
  sshClient: process.env.GATEHOUSE_TEST_SSH === 'system' ? 'system' : 'automatic',
  ...changes,
});

export async function startGatehouse({ dataFolder = scratchFolder(), desktop = memoryDesktop() } = {}) {
  const [homeFolder, folder] = [scratchFolder(), scratchFolder()];
  const engine = await startEngine({
    dataFolder,
    homeFolder,
    connectCommand: 'claude mcp add',
    desktop,
    localFilesIn,
  });
  engine.setWindowOpen(true);
  const closers: (() => Promise<void>)[] = [];
  const owner = <Method extends OwnerMethod>(method: Method, params: OwnerParams<Method>) =>
    engine.request(method, params) as Promise<OwnerAnswer<Method>>;
  const state = () => owner('state', {});
  const serverState = async (serverId: string) => (await state()).servers.find(({ id }) => id === serverId)!;

  async function connect(options: Partial<AssistantOptions> = {}) {
    const paths = { bridgePath: inject('bridgePath'), nodePath: inject('nodePath') };
    const assistant = await connectAssistant({
      ...paths,
      dataFolder,
      folder,
      client: CLAUDE_CODE,
      ...options,
    });
    closers.push(assistant.close);
    async function acceptRules(server?: string) {
      const { headers } = await assistant.call('remote_inspect', { command: 'true', server });
      if (headers.rules_id) await assistant.call('session_rules_accept', { rules_id: headers.rules_id });
    }
    return { ...assistant, acceptRules };
  }

  async function trust(serverId: string) {
    await owner('testConnection', { serverId });
    const { hostKeyQuestion } = await serverState(serverId);
    if (!hostKeyQuestion) return owner('testConnection', { serverId });
    return owner('trustHostKey', { serverId, fingerprint: hostKeyQuestion.presented.fingerprint });
  }

  async function addServer(server: TestServer, changes: Partial<ServerForm> = {}, level: Level = 'ask_here') {
    const password = changes.user === 'root' ? server.rootPassword : server.password;
    const secret = (changes.login ?? 'password') === 'password' ? { password } : {};
    const { serverId } = await owner('saveServer', {
      serverId: null,
      form: formOf(server, changes),
      ...secret,
    });
    await owner('setAccess', { serverId, level, timeLimitMinutes: null });
    return serverId;
  }

  const nextCard = () =>
    eventually(async () => {
      const [card] = (await state()).approvals;
      if (!card) throw new Error('No approval is waiting.');
      return card;
    });

  const nextPrompt = () =>
    eventually(async () => {
      const { prompts } = await state();
      expect(prompts).toHaveLength(1);
      return prompts[0]!;
    });

  /** Approves the card that a call raises, and returns both. */
  async function approving<Answer>(call: Promise<Answer>) {
    const card = await nextCard();
    await owner('approve', { job: card.job });
    return { ...(await call), card };
  }

  let closing: Promise<void> | undefined;
  const closeEngine = () => (closing ??= engine.close());

  async function stop() {
    await Promise.all(closers.splice(0).map((close) => close()));
    await closeEngine();
  }

  const owning = { owner, state, serverState, trust, addServer, nextCard, nextPrompt, approving };
  return { engine, desktop, dataFolder, homeFolder, folder, connect, closeEngine, stop, ...owning };
}

/** Everything up to the assistant's first call. At the default level, changes run without a card. */
export async function letIn(
  server: TestServer,
  changes: Partial<ServerForm> = {},
  level: Level = 'client_confirms',
) {
  const app = await startGatehouse();
  const serverId = await app.addServer(server, changes, level);
  expect(await app.trust(serverId)).toMatchObject({ ok: true });
  return switchOn(app, serverId);
}

async function switchOn(app: Awaited<ReturnType<typeof startGatehouse>>, serverId: string) {
  await app.owner('setLetIn', { serverId, on: true });
  const assistant = await app.connect();
  await assistant.acceptRules();
  const exec = (command: string, more = {}) => assistant.call('remote_exec', { command, ...more });
  return { ...app, serverId, assistant, call: assistant.call, exec };
}
export type LetIn = Awaited<ReturnType<typeof letIn>>;

/** The same for the built-in entry, whose home is the app's throw-away one. */
export async function letIntoThisComputer(level: Level = 'client_confirms'): Promise<LetIn> {
  const app = await startGatehouse();
  await app.owner('setAccess', { serverId: THIS_COMPUTER, level, timeLimitMinutes: null });
  return switchOn(app, THIS_COMPUTER);
}

let folders = 0;

/** A fresh folder of the server's user, which tests reach by the same path. */
export function remoteFolder(server: TestServer) {
  const path = join(server.home, `t${++folders}`);
  mkdirSync(path);
  chownSync(path, server.uid, server.gid);
  function put(name: string, content: string | Buffer, mode = 0o644) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content, { mode });
    execFileSync('chown', ['-hR', `${server.uid}:${server.gid}`, join(path, name.split('/')[0]!)]);
    return join(path, name);
  }
  return { path, put };
}

/** Starts things that are stopped, last first, when the test ends. */
export async function during<Thing extends { stop(): Promise<void> }>(
  starting: Promise<Thing>,
): Promise<Thing> {
  const thing = await starting;
  onTestFinished(() => thing.stop());
  return thing;
}

/** How often the server was offered a password. */
export const passwordAttempts = (server: TestServer) =>
  server.log().match(/(Accepted|Failed) password/g)?.length ?? 0;
