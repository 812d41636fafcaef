import { useCallback } from 'react';
import type { AppState } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import { place } from '../../state/place.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { Part } from '../../ui/layout.tsx';
import { ActivityTab } from '../activity/activity-tab.tsx';

export function RemovedServers() {
  const { value: servers } = useAnswer(useCallback(() => ask('listRemovedServers', {}), []));
  if (!servers?.length) return null;
  return (
    <Part title="Removed servers" about="What was done on them stays in the history, like any other call.">
      <ul className="box-list">
        {servers.map(({ id, name, lastCallAt }) => (
          <li key={id}>
            <span className="two-lines grow">
              <strong>{name}</strong>
              <small>Last call: {formatMoment(lastCallAt)}</small>
            </span>
            <Button
              aria-label={`See the history of ${name}`}
              onPress={() => place.set({ page: 'removed', id, name })}
            >
              See the history
            </Button>
          </li>
        ))}
      </ul>
    </Part>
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
