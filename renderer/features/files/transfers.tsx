import { useState } from 'react';
import type { CallView } from '../../../main/contract/views.ts';
import { ask, useEngineEvent } from '../../state/engine.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { Progress } from '../../ui/progress.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

function Transfer({ call }: { call: CallView }) {
  const { job } = call;
  const cancel = useAction();
  // A call's events come more often than the app's whole state.
  const [latest, setLatest] = useState(call.progress);
  useEngineEvent((event) => {
    if (event.event === 'call' && event.call.job === job) setLatest(event.call.progress);
  });
  const progress = latest ?? call.progress;
  if (!progress) return null;
  return (
    <div className="row transfer">
      <code className="grow one-line">
        <SafeText text={call.summary} />
      </code>
      {cancel.report?.ok === false && <ReportNotice report={cancel.report} />}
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
