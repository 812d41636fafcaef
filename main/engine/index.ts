/** Puts the engine together. It imports nothing from Electron, so tests run it directly. */
import type { Engine, EngineOptions } from '../contract/desktop.ts';
import type { BridgeConfig } from '../contract/link.ts';
import type { AppState } from '../contract/views.ts';
import type { Registry } from './core/feature.ts';
import { createCore } from './core/index.ts';
import { startLink, type LinkServer } from './core/link/link-server.ts';
import { Resources } from './core/resources.ts';
import { OwnerEvents } from './core/window/events.ts';
import { windowRouter } from './core/window/router.ts';
import { createFeatures } from './features/index.ts';

const TIDY_MS = 60_000;

export async function startEngine(options: EngineOptions): Promise<Engine> {
  const { dataFolder, connectCommand } = options;
  let link: LinkServer | undefined = undefined;
  let switchedOff: string | null = null;
  const state = (): AppState => ({
    ...features.state(),
    clients: link?.clients() ?? [],
    problems: [servers.problem, servers.unsaved, ...store.problems, jobs.problem].filter(
      (one) => one !== null,
    ),
    connectCommand,
    switchedOff,
  });
  const events = new OwnerEvents(state);
  const changed = () => {
    events.changed();
    link?.review();
  };
  const core = await createCore(options, {
    events,
    changed,
    registry: (): Registry => features.registry,
    accessChanged() {
      switchedOff = null;
      resources.review();
      changed();
    },
  });
  const { servers, secrets, masker, store, hosts, prompts, jobs, grants, admission, pipeline, isLetIn } =
    core;
  const resources = new Resources({ servers, hosts, isLetIn, changed });
  const features = createFeatures(core, resources);
  const { commands, history, recipes } = features;
  const route = windowRouter({ ...features.requests, state }, jobs);

  void secrets.load(servers.all).then(changed);
  masker.load(servers.all.map(({ id }) => id));
  for (const job of jobs.recover()) void commands.resume(job);
  const tidy = async () => {
    resources.tidy();
    void features.overview.tick();
    void history.seal();
    await history.prune();
    await masker.flush();
  };
  const tidyQuietly = () => void tidy().catch(() => undefined);
  const tidying = setInterval(tidyQuietly, TIDY_MS).unref();
  tidyQuietly();
  const bridgeConfig = (): BridgeConfig => ({
    confirmationFlag: servers.preferences.confirmationFlag,
    prompts: recipes.prompts(servers.all.some(isLetIn)),
  });
  const windowIsOpen = () => admission.windowOpen;
  link = await startLink({ dataFolder, pipeline, bridgeConfig, state, windowIsOpen, changed });

  return {
    request: (method, params) =>
      route(method, params).finally(() => {
        // One comes for every piece of a terminal's output, and changes no state.
        if (method === 'acknowledgeTerminal') return;
        resources.review();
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
      const hungUp = Promise.all([resources.close(), features.overview.close()]);
      jobs.close();
      link.close();
      for (const server of servers.all) grants.close(server);
      await hungUp;
      await Promise.all([masker.flush(), history.close()]);
      hosts.closeAll();
      store.close();
    },
  };
}
