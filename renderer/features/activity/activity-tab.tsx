import { Activity, SearchX } from 'lucide-react';
import { useMemo } from 'react';
import { create } from 'zustand';
import { contextOf } from '../../../main/contract/call-words.ts';
import type { CallFilter, CallSelection } from '../../../main/contract/history.ts';
import type { AppState, CallView, ServerView } from '../../../main/contract/views.ts';
import { ask, useEngineEvent } from '../../state/engine.ts';
import { PAGE_SIZE, putItem, usePagedList, type ListSource } from '../../state/paged-list.ts';
import { useAction } from '../../state/use-action.ts';
import { useDebounced } from '../../state/use-debounced.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { History } from '../../ui/history.tsx';
import { Empty } from '../../ui/layout.tsx';
import { MenuButton } from '../../ui/menu.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { CallDetails } from './call-details.tsx';
import { CallRow } from './call-row.tsx';
import { statusChangeDetector } from './call-status.ts';
import { EVERYTHING, ExportMenu } from './export-menu.tsx';

const outcomes: [CallFilter | null, string][] = [
  [null, 'Any outcome'],
  ['done', 'Finished'],
  ['failed', 'Ended with an error'],
  ['refused', 'Refused or denied'],
  ['running', 'Running'],
  ['awaiting_owner', 'Waiting for you'],
  ['cancelled', 'Stopped'],
  ['timed_out', 'Timed out'],
  ['outcome_unknown', 'Outcome unknown'],
];

/** By server. A search outlasts a look at its task or another tab. */
const useSearches = create<Partial<Record<string, CallSelection>>>(() => ({}));

const jobOf = (call: CallView) => call.job;

/** The server may be one that has been removed. */
export function ActivityTab({
  state,
  server: { id: serverId },
}: {
  state: AppState;
  server: Pick<ServerView, 'id'>;
}) {
  const typed = useSearches((searches) => searches[serverId] ?? EVERYTHING);
  const narrow = (part: Partial<CallSelection>) =>
    useSearches.setState({ [serverId]: { ...typed, ...part } });
  const { status, changesOnly } = typed;
  const query = useDebounced(typed.query.trim());
  const narrowed = query !== '' || status !== null || changesOnly;
  const exporting = useAction();
  const isNewStatus = useMemo(() => statusChangeDetector(), []);

  const source: ListSource<CallView> = {
    queryKey: ['calls', serverId, query, status, changesOnly],
    readPage(before) {
      const page = { serverId, before, limit: PAGE_SIZE };
      return narrowed
        ? ask('searchCalls', { ...page, task: null, query, status, changesOnly })
        : ask('listCalls', page);
    },
    idOf: jobOf,
  };
  const belongsHere = (call: CallView) => (call.serverId ?? serverId) === serverId;
  // Only the engine knows what matches a search.
  const calls = usePagedList(
    source,
    (event) => narrowed && event.event === 'call' && belongsHere(event.call) && isNewStatus(event.call),
  );
  useEngineEvent((event) => {
    if (event.event !== 'call' || !belongsHere(event.call)) return;
    if (!narrowed || calls.items?.some(({ job }) => job === event.call.job)) void putItem(source, event.call);
  });

  return (
    <>
      <div className="bar row wrap" role="search" aria-label="Calls">
        <SearchBox
          label="Search calls"
          placeholder="Search commands, reasons, output"
          value={typed.query}
          onChange={(text) => narrow({ query: text })}
        />
        <Choice
          kind="checkbox"
          label="Changes only"
          checked={changesOnly}
          onChange={(on) => narrow({ changesOnly: on })}
        />
        <MenuButton
          label="Show"
          options={outcomes}
          value={status}
          onPick={(next) => narrow({ status: next })}
        />
        <ExportMenu selection={{ ...typed, serverId }} action={exporting} />
      </div>
      <ReportNotice report={exporting.report} onDismiss={exporting.dismiss} />
      <History
        label="Calls"
        list={calls}
        idOf={jobOf}
        // A job that runs matters more than the calls that came after it.
        preferred={state.running.findLast((call) => call.serverId === serverId)?.job}
        row={(call) => <CallRow call={call} context={contextOf(call)} />}
        details={(call) => <CallDetails key={call.job} call={call} />}
        empty={
          narrowed ? (
            <Empty
              icon={SearchX}
              title="No call matches"
              action={<Button onPress={() => narrow(EVERYTHING)}>Show all calls</Button>}
            />
          ) : (
            <Empty icon={Activity} title="Nothing has happened yet">
              Every call by an assistant appears here as it happens, with its output. So does every refusal.
            </Empty>
          )
        }
      />
    </>
  );
}
