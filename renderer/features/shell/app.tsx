import { isThisComputer } from '../../../main/contract/settings.ts';
import type { AppState } from '../../../main/contract/views.ts';
import { useEngine } from '../../state/engine.ts';
import { useRoute, type Route } from '../../state/navigation.ts';
import { Loading } from '../../ui/layout.tsx';
import { Logo } from '../../ui/logo.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { Notices } from '../activity/notices.tsx';
import { GuidePage } from '../guide/guide-page.tsx';
import { ImportPage } from '../import/import-page.tsx';
import { RecipesPage } from '../recipes/recipes-page.tsx';
import { ServerFormPage } from '../server-form/server-form-page.tsx';
import { RemovedServerPage } from '../settings/removed-servers.tsx';
import { SettingsPage } from '../settings/settings-page.tsx';
import { TaskList } from '../tasks/task-list.tsx';
import { TaskPage } from '../tasks/task-page.tsx';
import { WaitingPanel } from '../waiting/waiting-panel.tsx';
import { ServerPage } from './server-page.tsx';
import { Sidebar } from './sidebar.tsx';
import { AccessBar } from './access-bar.tsx';
import { UnsavedNotices } from './unsaved-notices.tsx';

/** Where the owner went last if that still exists, else the first server, else the guide. */
function resolveRoute(wanted: Route | null, { servers }: AppState): Route {
  const serverId = wanted && 'serverId' in wanted ? wanted.serverId : null;
  if (wanted && (serverId === null || servers.some(({ id }) => id === serverId))) return wanted;
  const first = servers.find((server) => !isThisComputer(server));
  return first ? { page: 'server', serverId: first.id, tab: 'connection' } : { page: 'guide' };
}

function Content({ state, route }: { state: AppState; route: Route }) {
  const server = state.servers.find(({ id }) => 'serverId' in route && id === route.serverId) ?? null;
  switch (route.page) {
    case 'guide':
      return <GuidePage state={state} />;
    case 'import':
      return <ImportPage />;
    case 'settings':
      return <SettingsPage state={state} />;
    case 'removed':
      return <RemovedServerPage key={route.id} state={state} id={route.id} name={route.name} />;
    case 'tasks':
      return route.task === undefined ? <TaskList /> : <TaskPage key={route.task} task={route.task} />;
    case 'recipes':
      return <RecipesPage key={route.name} state={state} name={route.name} doing={route.doing} />;
    case 'form':
      return (
        <ServerFormPage
          key={route.proposal ?? server?.id}
          state={state}
          server={server}
          proposalJob={route.proposal}
        />
      );
    case 'server':
      return server && <ServerPage key={server.id} state={state} server={server} tab={route.tab} />;
  }
}

function Problems({ state, route }: { state: AppState; route: Route }) {
  const restarted = useEngine((engine) => engine.restarted);
  return (
    <div className="problems stack">
      <Notices state={state} />
      <UnsavedNotices state={state} current={route} />
      {restarted && (
        <Notice tone="warning" onDismiss={() => useEngine.setState({ restarted: false })}>
          Gatehouse's engine stopped and was started again, so every switch was turned off. Look in Activity
          for work that was cut short.
        </Notice>
      )}
      {state.problems.map((problem) => (
        <Failure key={problem} message={problem} />
      ))}
    </div>
  );
}

function NoEngine() {
  const problem = useEngine((engine) => engine.problem);
  return (
    <main className="no-engine">
      <Logo size={44} />
      {problem !== null && <Failure message={problem} />}
      <Loading>{problem === null ? 'Starting…' : 'Trying again. No assistant can get in meanwhile.'}</Loading>
    </main>
  );
}

export function App() {
  const state = useEngine((engine) => engine.state);
  const wanted = useRoute();
  if (!state) return <NoEngine />;
  const route = resolveRoute(wanted, state);
  return (
    <div className="app">
      <Sidebar state={state} route={route} />
      <AccessBar state={state} />
      <main>
        <Problems state={state} route={route} />
        <Content state={state} route={route} />
      </main>
      <WaitingPanel state={state} />
    </div>
  );
}
