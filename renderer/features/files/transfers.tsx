import type { CallView } from '../../../main/contract/views.ts';
import { useEffect, useState } from 'react';
import { ask } from '../../state/engine.ts';
import type { ServerProps } from '../../state/place.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Outcome } from '../../ui/notice.tsx';
import { Progress } from '../../ui/progress.tsx';
import { Revealed } from '../../ui/revealed.tsx';

function Transfer({ call }: { call: CallView }) {
  const { job } = call;
  const cancel = useAction();
  // News of a call comes more often than the app's whole state.
  const [news, setNews] = useState(call.progress);
  useEffect(
    () =>
      window.gatehouse.subscribe((event) => {
        if (event.event === 'call' && event.call.job === job) setNews(event.call.progress);
      }),
    [job],
  );
  const progress = news ?? call.progress;
  if (!progress) return null;
  return (
    <div className="bar row">
      <code className="grow one-line">
        <Revealed text={call.summary} />
      </code>
      {cancel.report?.ok === false && <Outcome report={cancel.report} />}
      <Progress {...progress} />
      <Button isPending={cancel.pending} onPress={() => cancel.runAndReport(() => ask('stopJob', { job }))}>
        Cancel
      </Button>
    </div>
  );
}

/** The transfers under way to and from this server, whoever started them. */
export function Transfers({ state, server }: ServerProps) {
  return state.running
    .filter(({ serverId }) => serverId === server.id)
    .map((call) => <Transfer key={call.job} call={call} />);
}
