import { BookOpen, FileInput, ListChecks, Plug, Plus, Settings } from 'lucide-react';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { AppState } from '../../../main/contract/views.ts';
import type { Route } from '../../state/navigation.ts';
import { Logo } from '../../ui/logo.tsx';
import { ServerList } from './server-list.tsx';
import { Entry, ServerEntry } from './sidebar-entry.tsx';

export function Sidebar({ state, route }: { state: AppState; route: Route }) {
  const remote = state.servers.filter((server) => !isThisComputer(server));
  // The guide has these buttons itself until there is a server.
  const offerAdd = remote.length > 0 || route.page !== 'guide';
  return (
    <section className="sidebar" aria-label="Sidebar">
      <div className="brand">
        <Logo size={22} /> Gatehouse
      </div>
      <ServerList state={state} servers={remote} route={route} />
      {offerAdd && (
        <>
          <Entry
            to={{ page: 'form', serverId: null }}
            current={route.page === 'form' && route.serverId === null}
          >
            <Plus /> Add server
          </Entry>
          <Entry to={{ page: 'import' }} current={route.page === 'import'}>
            <FileInput /> Import from SSH config
          </Entry>
        </>
      )}
      <nav className="built-in" aria-label="Built in">
        {state.servers.filter(isThisComputer).map((server) => (
          <ServerEntry key={server.id} state={state} server={server} route={route} />
        ))}
      </nav>
      <nav className="pages" aria-label="Pages">
        <Entry to={{ page: 'tasks' }} current={route.page === 'tasks'}>
          <ListChecks />
          Tasks
        </Entry>
        <Entry to={{ page: 'recipes' }} current={route.page === 'recipes'}>
          <BookOpen />
          Recipes
        </Entry>
        <Entry to={{ page: 'guide' }} current={route.page === 'guide'}>
          <Plug /> Connect an assistant
        </Entry>
        <Entry to={{ page: 'settings' }} current={route.page === 'settings'}>
          <Settings /> Settings
        </Entry>
      </nav>
    </section>
  );
}
