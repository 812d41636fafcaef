/** The product as it ships: the built app in Electron with its window open, and an MCP client on the built bridge. */
import assert from 'node:assert/strict';
import { BLANK_FORM } from '../main/contract/settings.ts';
import type { OwnerAnswer, OwnerMethod, OwnerParams } from '../main/contract/window.ts';
import { BRIDGE, launchApp, type App } from '../test/support/app.ts';
import { connectAssistant, type Answer } from '../test/support/assistant.ts';
import type { Lifetime } from './lifetime.ts';
import type { Cost } from './report.ts';
import { NODE, type Link, type Site } from './site.ts';
import type { Trial } from './timing.ts';
import { forgetPeak, peakMegabytes, processorMs } from './usage.ts';

/** A client that is known to confirm changes itself, so that no person's click is timed. */
const CLIENT = { name: 'claude-code', version: '2.1.358' };

export function requireDone({ isError, headers, text }: Answer): void {
  assert(!isError && headers.status === 'done' && (headers.exit_code ?? '0') === '0', text);
}

/** Makes a request as the window does. */
export function ownerOf({ page }: App) {
  return <Method extends OwnerMethod>(method: Method, params: OwnerParams<Method>) =>
    page.evaluate<OwnerAnswer<Method>>(
      `window.gatehouse.request(${JSON.stringify(method)}, ${JSON.stringify(params)})`,
    );
}

/** Resolves once the window shows what the engine has told it. */
export async function startApp(site: Site, lifetime: Lifetime, dataFolder: string): Promise<App> {
  const app = await launchApp(site.desktop, dataFolder);
  lifetime.atEnd(() => app.close());
  await app.page.getByRole('button', { name: 'Add server' }).first().waitFor();
  await app.page.evaluate(
    () =>
      new Promise((resolve) => window.gatehouse.watchEngine(({ state }) => state === 'ready' && resolve(0))),
  );
  return app;
}

export type Gatehouse = Awaited<ReturnType<typeof openGatehouse>>;

export async function openGatehouse(site: Site, lifetime: Lifetime, dataFolder = site.folder(lifetime)) {
  const project = site.folder(lifetime);
  const app = await startApp(site, lifetime, dataFolder);
  const owner = ownerOf(app);
  const assistant = await connectAssistant({
    bridgePath: BRIDGE,
    nodePath: NODE,
    dataFolder,
    folder: project,
    client: CLIENT,
  });
  lifetime.atEnd(assistant.close);
  const [engine, bridge] = [await app.enginePid(), assistant.pid];
  const window = (await app.pids()).filter((pid) => pid !== engine);

  async function letIn(serverId: string, name: string) {
    await owner('setLetIn', { serverId, on: true });
    const { headers } = await assistant.call('remote_inspect', { server: name, command: 'true' });
    if (headers.rules_id) await assistant.call('session_rules_accept', { rules_id: headers.rules_id });
  }

  /** Adds a server with a password, trusts its key and lets the assistant in. Returns its id. */
  async function addServer(
    name: string,
    { port }: Link,
    tags: string[] = [],
    asRoot = false,
    sshClient = BLANK_FORM.sshClient,
  ) {
    const { address, rootPassword } = site.server;
    const { user, password } = asRoot ? { user: 'root', password: rootPassword } : site.server;
    const form = { ...BLANK_FORM, name, address, port, user, tags, sshClient };
    const { serverId } = await owner('saveServer', { serverId: null, form, password });
    await owner('setAccess', { serverId, level: 'client_confirms', timeLimitMinutes: null });
    await owner('testConnection', { serverId });
    const question = (await owner('state', {})).servers.find(({ id }) => id === serverId)?.hostKeyQuestion;
    if (question) await owner('trustHostKey', { serverId, fingerprint: question.presented.fingerprint });
    await letIn(serverId, name);
    return serverId;
  }

  /** Follows a call that outlasts its wait, as an assistant would. */
  async function finish(answer: Answer): Promise<Answer> {
    if (answer.headers.status !== 'running') return answer;
    return finish(await assistant.call('job_read', { job: answer.headers.job, wait_s: 50 }));
  }

  const spent = () => ({
    Engine: processorMs([engine]),
    Bridge: processorMs([bridge]),
    Window: processorMs(window),
    Server: site.serverMs(),
    Relay: site.relayMs(),
  });

  return {
    app,
    owner,
    project,
    letIn,
    addServer,
    finish,
    start: assistant.call,
    call: async (tool: string, args: Record<string, unknown>) => finish(await assistant.call(tool, args)),

    /** Adds the peak memory during the work to the time that it reports. */
    async cost(work: Trial): Promise<Cost> {
      for (const pid of [engine, bridge]) forgetPeak(pid);
      const ms = await work();
      return { ms, engine: peakMegabytes(engine), bridge: peakMegabytes(bridge) };
    },

    /** Wraps a trial, and tells afterwards what each process spent on its mean run. */
    profiled(trial: Trial) {
      const total = new Map<string, number>();
      let runs = 0;
      const add = (sign: number) => {
        for (const [part, ms] of Object.entries(spent())) total.set(part, (total.get(part) ?? 0) + sign * ms);
      };
      return {
        trial: async () => {
          add(-1);
          const ms = await trial();
          add(1);
          runs++;
          return ms;
        },
        profile: () => Object.fromEntries([...total].map(([part, ms]) => [part, ms / runs])),
      };
    },
  };
}
