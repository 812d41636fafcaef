import { useVirtualizer } from '@tanstack/react-virtual';
import { Tags } from 'lucide-react';
import { useCallback, useEffect, useEffectEvent, useRef, useState } from 'react';
import { z } from 'zod';
import type { AppState, ServerView } from '../../../main/contract/views.ts';
import { showServer, type Route } from '../../state/navigation.ts';
import { persistedStore } from '../../state/persisted-store.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { rowsOf, MIN_SERVERS_FOR_SEARCH } from './server-rows.ts';
import { ServerEntry } from './sidebar-entry.tsx';
import { TagHeading } from './tag-heading.tsx';

const ENTRY_HEIGHT = 49;
const HEADING_HEIGHT = 32;

const useGrouping = persistedStore('grouping', z.object({ on: z.boolean(), folded: z.array(z.string()) }), {
  on: true,
  folded: [],
});

function toggleFold(key: string): void {
  const { folded } = useGrouping.getState();
  useGrouping.setState({ folded: folded.includes(key) ? folded.filter((k) => k !== key) : [...folded, key] });
}

/** Only the rows in view are drawn, so that hundreds of servers cost no more than a dozen. */
export function ServerList({
  state,
  servers,
  route,
}: {
  state: AppState;
  servers: ServerView[];
  route: Route;
}) {
  const [search, setSearch] = useState('');
  const { on, folded } = useGrouping();
  const action = useAction();
  const tagged = servers.some(({ tags }) => tags.length > 0);
  const rows = rowsOf(servers, { search, grouped: tagged && on, folded });

  const viewport = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => viewport.current,
    // A new function makes the virtualizer take the heights afresh.
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => (rows[index]?.group ? HEADING_HEIGHT : ENTRY_HEIGHT),
    overscan: 8,
    useFlushSync: false,
  });
  const shown = virtualizer.getVirtualItems();

  const selected = 'serverId' in route ? route.serverId : null;
  const reveal = useEffectEvent((serverId: string | null) => {
    // A server with two tags is listed twice, and the owner may have pressed the second entry.
    if (viewport.current?.contains(document.activeElement)) return;
    const index = rows.findIndex(({ server }) => server?.id === serverId);
    if (index >= 0) virtualizer.scrollToIndex(index);
  });
  useEffect(() => reveal(selected), [selected]);

  return (
    <>
      <div className="sidebar-label row">
        <span className="grow">Servers</span>
        {tagged && (
          <Button
            variant="quiet"
            icon={Tags}
            aria-label="Group by tag"
            aria-pressed={on}
            onPress={() => useGrouping.setState({ on: !on })}
          />
        )}
      </div>
      {(servers.length >= MIN_SERVERS_FOR_SEARCH || search !== '') && (
        <input
          type="search"
          className="input sidebar-search"
          aria-label="Search servers"
          placeholder={`Search ${servers.length} servers`}
          value={search}
          onChange={({ target }) => {
            setSearch(target.value);
            viewport.current?.scrollTo({ top: 0 });
          }}
          onKeyDown={({ key }) => {
            const first = rows.find(({ server }) => server)?.server;
            if (key === 'Enter' && first) showServer(first.id);
          }}
        />
      )}
      <nav ref={viewport} className="server-list" aria-label="Servers">
        <div style={{ height: virtualizer.getTotalSize(), paddingTop: shown[0]?.start }}>
          {shown.map(({ index, size }) => {
            const row = rows[index];
            if (!row) return null;
            const { key, group } = row;
            return (
              <div key={key} style={{ height: size }}>
                {group ? (
                  <TagHeading
                    group={group}
                    matching={row.matching}
                    folded={row.folded}
                    action={action}
                    onFold={() => toggleFold(group.key)}
                  />
                ) : (
                  <ServerEntry state={state} server={row.server} route={route} />
                )}
              </div>
            );
          })}
        </div>
        {rows.length === 0 && search !== '' && <p className="hint">No server matches</p>}
        {servers.length === 0 && search === '' && <p className="hint">None yet</p>}
      </nav>
      <ReportNotice report={action.report} onDismiss={action.dismiss} />
    </>
  );
}
