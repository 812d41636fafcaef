import { ChevronRight } from 'lucide-react';
import { useState } from 'react';
import type { CallView } from '../../../main/contract/views.ts';
import { useAction } from '../../state/use-action.ts';
import type { Tint } from '../../ui/layout.tsx';
import { Sections } from '../../ui/long-text.tsx';
import { Failure, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { CallOutput, Explanation, StopButton } from './call-output.tsx';
import { CallRow } from './call-row.tsx';
import { isLive } from './call-status.ts';
import { useCall } from './use-call.ts';

function Body({ call }: { call: CallView }) {
  const { data: detail, error } = useCall(call.job);
  const stop = useAction();
  return (
    <div className="stack call-entry-body">
      {call.reason && (
        <p>
          <SafeText text={call.reason} />
        </p>
      )}
      <Explanation call={call} />
      {error !== null && <Failure message={error} />}
      {detail && <Sections sections={detail.sections} />}
      {detail && <CallOutput detail={detail} followEnd={isLive(call)} />}
      {isLive(call) && <StopButton job={call.job} action={stop} />}
      <ReportNotice report={stop.report} />
    </div>
  );
}

interface Props {
  call: CallView;
  context: string;
  outcome?: [Tint, string];
  /** Until the owner opens or closes it. */
  open: boolean;
}

/** A call's line, which opens in place to its command or diff and its output. */
export function CallEntry({ open: suggested, ...row }: Props) {
  const [chosen, setChosen] = useState<boolean | null>(null);
  const open = chosen ?? suggested;
  return (
    <details
      className="call-entry"
      open={open}
      onToggle={({ currentTarget }) => setChosen(currentTarget.open)}
    >
      <summary>
        <ChevronRight />
        <CallRow {...row} />
      </summary>
      {open && <Body call={row.call} />}
    </details>
  );
}
