import type { AppState } from '../../../main/contract/views.ts';
import { navigate } from '../../state/navigation.ts';
import { useRequest } from '../../state/queries.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { PageSection } from '../../ui/layout.tsx';
import { ActivityTab } from '../activity/activity-tab.tsx';

export function RemovedServers() {
  const { data: servers } = useRequest('listRemovedServers', {});
  if (!servers?.length) return null;
  return (
    <PageSection
      title="Removed servers"
      about="What was done on them stays in the history, like any other call."
    >
      <ul className="box-list">
        {servers.map(({ id, name, lastCallAt }) => (
          <li key={id}>
            <span className="two-lines grow">
              <strong>{name}</strong>
              <small>Last call: {formatMoment(lastCallAt)}</small>
            </span>
            <Button
              aria-label={`See the history of ${name}`}
              onPress={() => navigate({ page: 'removed', id, name })}
            >
              See the history
            </Button>
          </li>
        ))}
      </ul>
    </PageSection>
  );
}

export function RemovedServerPage({ state, id, name }: { state: AppState; id: string; name: string }) {
  return (
    <div className="server-page">
      <header className="server-heading">
        <h1 className="one-line">{name}</h1>
        <span className="hint one-line">This server was removed, so its changes cannot be undone.</span>
      </header>
      <div className="tab-panel">
        <ActivityTab state={state} server={{ id }} />
      </div>
    </div>
  );
}
