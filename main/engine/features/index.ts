/** Gives each feature the dependencies that it names, and joins what they bring. */
import { join } from 'node:path';
import type { Registry } from '../core/feature.ts';
import type { Core } from '../core/index.ts';
import type { Resources } from '../core/resources.ts';
import type { Handlers } from '../core/window/handlers.ts';
import { STAGING_FOLDER } from '../platform/store/data-files.ts';
import { Notes } from '../platform/store/notes.ts';
import { OldVersions } from '../platform/store/old-versions.ts';
import { RecipeStore } from '../platform/store/recipes.ts';
import { assistantsFeature } from './assistants/index.ts';
import { commandsFeature } from './commands/index.ts';
import { databasesFeature } from './databases/index.ts';
import { filesFeature } from './files/index.ts';
import { historyFeature } from './history/index.ts';
import { jobsFeature } from './jobs/index.ts';
import { notesFeature } from './notes/index.ts';
import { overviewFeature } from './overview/index.ts';
import { plansFeature } from './plans/index.ts';
import { recipesFeature } from './recipes/index.ts';
import { serversFeature } from './servers/index.ts';
import { sitesFeature } from './sites/index.ts';
import { tasksFeature } from './tasks/index.ts';
import { terminalsFeature } from './terminals/index.ts';
import { tunnelsFeature } from './tunnels/index.ts';
import { undoFeature } from './undo/index.ts';

export function createFeatures(core: Core, resources: Resources) {
  const { options, servers, secrets, hosts, prompts, calls, changes, tasks, loads, jobs, masker, grants } =
    core;
  const { undo, judgeOn, pipeline, proposals, emit, changed } = core;

  const commands = commandsFeature({ servers, secrets, masker, hosts, grants, changes, jobs, undo });
  const files = filesFeature({
    ...{ servers, masker, loads, hosts, jobs, pipeline },
    desktop: options.desktop,
    oldVersions: new OldVersions(options.dataFolder),
    commandAction: commands.api.action,
  });
  const databases = databasesFeature({ servers, secrets, masker, hosts, grants, pipeline });
  const terminals = terminalsFeature({
    servers,
    secrets,
    masker,
    hosts,
    prompts,
    jobs,
    grants,
    resources,
    emit,
    changed,
  });
  const tunnels = tunnelsFeature({ servers, hosts, resources, changed });
  const noteStore = new Notes(options.dataFolder);
  const notes = notesFeature({ notes: noteStore, servers, masker, emit });
  const sites = sitesFeature({
    ...{ servers, hosts, changes, masker, undo, pipeline, changed },
    isLetIn: core.isLetIn,
    checked: (serverId): void => overview.api.tell(serverId),
    desktop: options.desktop,
  });
  const taskList = tasksFeature({
    servers,
    masker,
    calls,
    changes,
    tasks,
    jobs,
    undo,
    resources,
  });
  const taskReader = taskList.api;
  const undoing = undoFeature({
    servers,
    changes,
    tasks,
    jobs,
    undo,
    taskReader,
    pipeline,
    commandStep: commands.api.recipeStep,
  });
  const recipes = recipesFeature({
    ...{
      servers,
      secrets,
      masker,
      calls,
      changes,
      tasks,
      jobs,
      taskReader,
      judgeOn,
      pipeline,
      proposals,
    },
    stagingFolder: join(options.dataFolder, STAGING_FOLDER),
    localFilesIn: (folders) => options.localFilesIn(folders, options.dataFolder),
    store: new RecipeStore(core.store.recipes),
    stepKinds: {
      command: commands.api.recipeStep,
      file: files.api.recipeStep,
      upload: files.api.uploadStep,
      sql: databases.api.recipeStep,
    },
    changed() {
      emit({ event: 'recipes' });
      changed();
    },
  });
  const history = historyFeature({
    ...{ servers, calls, changes, loads, tasks, jobs, taskReader },
    dataFolder: options.dataFolder,
    database: core.store.history,
    secrets,
    desktop: options.desktop,
    onPruned: () => emit({ event: 'history' }),
  });
  const { approvals, leftovers, rules, admission, account, serverHistory } = core;
  const jobList = jobsFeature({
    servers,
    prompts,
    jobs,
    grants,
    approvals,
    leftovers,
    taskReader,
    tunnels: tunnels.api,
  });
  const serverList = serversFeature({
    servers,
    secrets,
    masker,
    hosts,
    prompts,
    jobs,
    grants,
    rules,
    admission,
    account,
    serverHistory,
    proposals,
    judgeOn,
    notes: noteStore,
    probeFiles: files.api.probe,
  });
  const { allowances } = core;
  const plans = plansFeature({
    allowances,
    approvals,
    servers,
    masker,
    judgeOn,
    resolvePath: files.api.resolve,
  });
  const assistants = assistantsFeature({
    allowances,
    hosts,
    servers,
    changes,
    tasks,
    jobs,
    options,
    terminals: terminals.api,
    tunnels: tunnels.api,
    notes: notes.api,
  });

  const overview = overviewFeature({
    ...{ servers, hosts, grants, masker, emit },
    dataFolder: options.dataFolder,
    siteChecks: (serverId) => sites.state().siteChecks[serverId],
  });

  const registry: Registry = {
    tools: {
      ...assistants.tools,
      ...commands.tools,
      ...databases.tools,
      ...files.tools,
      ...history.tools,
      ...jobList.tools,
      ...plans.tools,
      ...overview.tools,
      ...recipes.tools,
      ...serverList.tools,
      ...taskList.tools,
      ...terminals.tools,
      ...tunnels.tools,
      ...notes.tools,
      ...undoing.tools,
    },
    operations: {
      ...commands.operations,
      ...databases.operations,
      ...files.operations,
      ...plans.operations,
      ...recipes.operations,
      ...terminals.operations,
      ...tunnels.operations,
      ...undoing.operations,
    },
    undoKinds: { ...commands.undoKinds, ...databases.undoKinds, ...files.undoKinds },
    watch: sites.api,
  };
  const requests: Omit<Handlers, 'state'> = {
    ...assistants.requests,
    ...commands.requests,
    ...databases.requests,
    ...files.requests,
    ...history.requests,
    ...jobList.requests,
    ...plans.requests,
    ...overview.requests,
    ...recipes.requests,
    ...serverList.requests,
    ...taskList.requests,
    ...terminals.requests,
    ...tunnels.requests,
    ...notes.requests,
    ...sites.requests,
    ...undoing.requests,
  };
  const state = () => ({
    ...serverList.state(),
    ...jobList.state(),
    ...terminals.state(),
    ...tunnels.state(),
    ...plans.state(),
    ...sites.state(),
  });
  return {
    registry,
    requests,
    state,
    commands: commands.api,
    history: history.api,
    overview: overview.api,
    recipes: recipes.api,
  };
}
