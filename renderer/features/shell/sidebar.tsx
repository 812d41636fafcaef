import { Plug, Plus, Settings } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from 'react-aria-components';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { AppState, ServerView } from '../../../main/contract/views.ts';
import { place, type Place } from '../../state/place.ts';
import { count } from '../../ui/format.ts';
import { Dot, type Tint } from '../../ui/layout.tsx';
import { Logo } from '../../ui/logo.tsx';
import { isTerminalRecord } from '../activity/call-words.ts';
import { isShared } from '../terminal/terminal-words.ts';

function standingOf(server: ServerView, state: AppState): [Tint, string] {
  const here = ({ serverId }: { serverId: string | null }) => serverId === server.id;
  if (server.hostKeyQuestion?.pinned.length) return ['bad', 'Its key has changed'];
  if (server.hostKeyQuestion || state.approvals.some(here) || state.prompts.some(here)) {
    return ['warning', 'Waiting for you'];
  }
  if (server.connection.state === 'failed')
    return ['bad', server.letIn ? 'Let in, no connection' : 'No connection'];
  if (server.connection.state === 'connecting') return ['accent', 'Connecting…'];
  const shared = state.terminals.filter(here).filter(isShared).length;
  if (server.letIn && shared > 0) return ['good', `Let in, ${count(shared, 'terminal')}`];
  const running = state.running.filter((call) => here(call) && !isTerminalRecord(call)).length;
  if (server.letIn) return ['good', running > 0 ? `Let in, ${running} running` : 'Let in'];
  return running > 0 ? ['warning', `Closed, ${running} still running`] : ['neutral', 'Closed'];
}

function Entry({ to, current, children }: { to: Place; current: boolean; children: ReactNode }) {
  return (
    <Button
      className="sidebar-entry"
      aria-current={current ? 'page' : undefined}
      onPress={() => place.set(to)}
    >
      {children}
    </Button>
  );
}

export function Sidebar({ state, here }: { state: AppState; here: Place }) {
  const selected = 'serverId' in here ? here.serverId : null;
  const tab = here.page === 'server' ? here.tab : 'connection';
  const remote = state.servers.filter((server) => !isThisComputer(server));
  // The guide has this button itself until there is a server.
  const offerAdd = remote.length > 0 || here.page !== 'guide';
  function entryOf(server: ServerView) {
    const [tint, words] = standingOf(server, state);
    return (
      <Entry
        key={server.id}
        to={{ page: 'server', serverId: server.id, tab }}
        current={server.id === selected}
      >
        <Dot tint={tint} />
        <span className="two-lines">
          <strong>{server.name}</strong>
          <small>{words}</small>
        </span>
      </Entry>
    );
  }
  return (
    <div className="sidebar">
      <div className="brand">
        <Logo size={22} /> Gatehouse
      </div>
      <div className="sidebar-label">Servers</div>
      <nav aria-label="Servers">
        {remote.map(entryOf)}
        {!offerAdd && <p className="hint">None yet</p>}
      </nav>
      {offerAdd && (
        <Entry to={{ page: 'form', serverId: null }} current={here.page === 'form' && selected === null}>
          <Plus /> Add server
        </Entry>
      )}
      <nav className="built-in" aria-label="Built in">
        {state.servers.filter(isThisComputer).map(entryOf)}
      </nav>
      <footer>
        <Entry to={{ page: 'guide' }} current={here.page === 'guide'}>
          <Plug /> Connect an assistant
        </Entry>
        <Entry to={{ page: 'settings' }} current={here.page === 'settings'}>
          <Settings /> Settings
        </Entry>
      </footer>
    </div>
  );
}
