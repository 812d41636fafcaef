import { Activity } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { CallView } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import { PAGE_SIZE, pagedList } from '../../state/paged-list.ts';
import type { ServerProps } from '../../state/place.ts';
import { formatDuration, formatMoment } from '../../ui/format.ts';
import { History } from '../../ui/history.tsx';
import { Badge, Empty } from '../../ui/layout.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { CallDetails } from './call-details.tsx';
import { outcomeOf, runningSince, verbOf } from './call-words.ts';

function CallRow({ call }: { call: CallView }) {
  const [tint, outcome] = outcomeOf(call);
  const verb = verbOf(call);
  const took = call.endedAt === null || call.status === 'refused' ? null : call.endedAt - runningSince(call);
  return (
    <>
      <span className="two-lines">
        <span>
          {verb !== null && <Revealed text={`${verb} `} />}
          <code>
            <Revealed text={call.summary} />
          </code>
        </span>
        <small>
          <Revealed text={call.client} /> · {formatMoment(call.startedAt)}
          {took !== null && ` · ${formatDuration(took)}`}
        </small>
      </span>
      <Badge tint={tint}>{outcome}</Badge>
    </>
  );
}

const jobOf = (call: CallView) => call.job;

export function ActivityTab({ state, server: { id: serverId } }: ServerProps) {
  const [calls] = useState(() =>
    pagedList((before) => ask('listCalls', { serverId, before, limit: PAGE_SIZE }), jobOf),
  );
  useEffect(() => {
    calls.reload();
    return window.gatehouse.subscribe((news) => {
      if (news.event === 'call' && (news.call.serverId ?? serverId) === serverId) calls.put(news.call);
    });
  }, [calls, serverId]);

  return (
    <History
      label="Calls"
      list={calls}
      idOf={jobOf}
      // A job that runs matters more than the calls that came after it.
      preferred={state.running.findLast((call) => call.serverId === serverId)?.job}
      row={(call) => <CallRow call={call} />}
      details={(call) => <CallDetails key={call.job} call={call} />}
      empty={
        <Empty icon={Activity} title="Nothing has happened yet">
          Every call by an assistant appears here as it happens, with its output. So does every refusal.
        </Empty>
      }
    />
  );
}
