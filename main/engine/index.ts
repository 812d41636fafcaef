/** Puts the engine together. It imports nothing from Electron, so tests run it directly. */
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Engine, EngineOptions } from '../contract/desktop.ts';
import type { BridgeConfig } from '../contract/link.ts';
import type { Server } from '../contract/settings.ts';
import type { ApprovalView, AppState } from '../contract/views.ts';
import { Admission } from './core/access/admission.ts';
import { Grants } from './core/access/grants.ts';
import { Rules } from './core/access/rules.ts';
import type { Job } from './core/jobs/job.ts';
import { Jobs } from './core/jobs/jobs.ts';
import { Masker } from './core/jobs/masker.ts';
import { startLink, type LinkServer } from './core/link/link-server.ts';
import { Approvals } from './core/pipeline/approvals.ts';
import { Asking } from './core/pipeline/consent.ts';
import { Gate } from './core/pipeline/pipeline.ts';
import type { Proposals } from './core/pipeline/proposals.ts';
import { Runner } from './core/pipeline/runner.ts';
import { Leftovers } from './core/processes/leftovers.ts';
import { OwnerEvents } from './core/window/events.ts';
import type { Parts } from './core/window/handlers.ts';
import { windowRouter } from './core/window/router.ts';
import { AssistantSetUp } from './features/assistants/clients/set-up.ts';
import { History } from './features/history/history.ts';
import { Recipes } from './features/recipes/recipes.ts';
import { stateOf } from './features/servers/view.ts';
import { Terminals } from './features/terminals/live/terminals.ts';
import { KeyedMutex } from './platform/async/keyed-mutex.ts';
import { Hosts } from './platform/hosts/hosts.ts';
import { Prompts } from './platform/hosts/prompts.ts';
import { loadPolicy } from './platform/policy/index.ts';
import { Calls } from './platform/store/calls.ts';
import { Changes } from './platform/store/changes.ts';
import { requireOwnFolder, STAGING_FOLDER } from './platform/store/data-files.ts';
import { openStore } from './platform/store/index.ts';
import { Loads } from './platform/store/loads.ts';
import { RecipeStore } from './platform/store/recipes.ts';
import { Secrets } from './platform/store/secrets.ts';
import { ServerHistory } from './platform/store/server-history.ts';
import { Servers } from './platform/store/servers.ts';
import { Tasks } from './platform/store/tasks.ts';

const TIDY_MS = 60_000;

export async function startEngine(options: EngineOptions): Promise<Engine> {
  const { dataFolder, homeFolder, connectCommand, desktop } = options;
  requireOwnFolder(dataFolder);
  const stagingFolder = join(dataFolder, STAGING_FOLDER);
  rmSync(stagingFolder, { recursive: true, force: true });
  mkdirSync(stagingFolder, { recursive: true, mode: 0o700 });
  const servers = new Servers(desktop);
  const [policy] = await Promise.all([loadPolicy(), servers.load()]);
  const store = openStore(dataFolder);
  const database = store.history;

  let link: LinkServer | undefined = undefined;
  let switchedOff: string | null = null;
  const state = (): AppState =>
    stateOf(parts, { clients: link?.clients() ?? [], connectCommand, switchedOff });
  const events = new OwnerEvents(state);
  const changed = () => {
    events.changed();
    link?.review();
  };
  // A notification may be kept by the system, so it names no command.
  const notify = (title: string, body: string) => void desktop.notify(title, body).catch(() => undefined);

  const secrets: Secrets = new Secrets(desktop, (secret) => {
    for (const job of services.jobs.open) job.output?.addSecret(secret);
  });
  servers.onChange = secrets.onChange = changed;
  const calls = new Calls(database);
  const serverHistory = new ServerHistory(database);
  const prompts = new Prompts((raised) => {
    events.flush();
    if (raised) notify(raised.title, 'Open Gatehouse to answer.');
  });
  const account = { home: homeFolder, env: process.env };
  const hosts = new Hosts({
    dataFolder,
    account,
    servers,
    secrets,
    prompts,
    changed,
    reached: (server, facts) => serverHistory.followPort(server, facts),
  });
  const masker = new Masker(secrets, dataFolder, desktop);
  const jobs = new Jobs({ dataFolder, database, calls, masker, servers, changed: jobChanged });
  const leftovers = new Leftovers({ jobs, calls, servers, hosts });
  function jobChanged(job?: Job): void {
    if (job) leftovers.notice(job);
    events.changed(job);
  }
  const grants = new Grants(hosts, () => {
    switchedOff = null;
    terminals.review();
    changed();
  });
  const isLetIn = (server: Server) => grants.of(server) !== undefined;
  const terminals: Terminals = new Terminals({
    jobs,
    secrets,
    masker,
    prompts,
    servers,
    hosts,
    isLetIn,
    changed,
  });
  const stored = {
    calls,
    changes: new Changes(database, (serverId) => events.emit({ event: 'changes', serverId })),
    loads: new Loads(database),
    tasks: new Tasks(database, (task) => events.emit({ event: 'task', task })),
  };
  const shrunk = () => events.emit({ event: 'history' });
  const history = new History({ ...stored, dataFolder, database, jobs, servers, shrunk });
  const recipes = new Recipes(
    new RecipeStore(store.recipes),
    (text) => jobs.mask(text),
    () => {
      events.emit({ event: 'recipes' });
      changed();
    },
  );
  const services = {
    ...stored,
    history,
    recipes,
    servers,
    secrets,
    masker,
    policy,
    stagingFolder,
    jobs,
    leftovers,
    terminals,
    fileTurns: new KeyedMutex(),
  };
  const approvals = new Approvals<ApprovalView>((raised) => {
    events.flush();
    if (raised)
      notify(`${raised.client} asks for your approval`, `On ${raised.serverName}. Open Gatehouse to answer.`);
  });
  const proposals: Proposals = new Approvals((raised) => {
    events.flush();
    if (raised) notify(`${raised.client} has a suggestion`, 'Open Gatehouse to answer.');
  });
  const rules = new Rules(dataFolder);
  const admission = new Admission(services, grants, rules);
  const runner = new Runner(services, hosts, grants);
  const gate = new Gate(services, admission, new Asking(approvals, admission), proposals, runner);
  const windowIsOpen = () => admission.windowOpen;
  const parts: Parts = {
    ...services,
    desktop,
    hosts,
    prompts,
    grants,
    approvals,
    proposals,
    account,
    rules,
    gate,
    setUp: new AssistantSetUp(options),
    serverHistory,
    storeProblems: store.problems,
    windowIsOpen,
    emit: (event) => events.emit(event),
  };
  const desk = windowRouter(parts, state);

  void secrets.load(servers.all).then(changed);
  masker.load(servers.all.map(({ id }) => id));
  for (const job of services.jobs.recover()) void runner.follow(job, true);
  const tidy = async () => {
    terminals.tidy();
    await history.tidy();
    await masker.flush();
  };
  const tidyQuietly = () => void tidy().catch(() => undefined);
  const tidying = setInterval(tidyQuietly, TIDY_MS).unref();
  tidyQuietly();
  const offer = (): BridgeConfig => ({
    confirmationFlag: servers.preferences.confirmationFlag,
    prompts: recipes.prompts(servers.all.some(isLetIn)),
  });
  link = await startLink({ dataFolder, gate, offer, state, windowIsOpen, changed });

  return {
    request: (method, params) =>
      desk(method, params).finally(() => {
        // One comes for every piece of a terminal's output, and changes no state.
        if (method === 'acknowledgeTerminal') return;
        terminals.review();
        link.review();
        events.flush();
      }),
    subscribe: (listener) => events.subscribe(listener),
    state,
    switchOff(cause) {
      const open = servers.all.filter(isLetIn);
      for (const server of open) grants.close(server, cause ? `was turned off when ${cause}` : undefined);
      if (open.length > 0) switchedOff = cause;
      events.flush();
    },
    setWindowOpen(open) {
      admission.windowOpen = open;
      for (const server of open ? [] : servers.all) {
        grants.close(server, 'was turned off with the window');
        prompts.declineFor(server.id);
      }
    },
    async close() {
      clearInterval(tidying);
      const hungUp = terminals.close();
      services.jobs.close();
      link.close();
      for (const server of servers.all) grants.close(server);
      await hungUp;
      await masker.flush();
      hosts.closeAll();
      store.close();
    },
  };
}
