import { outcomeOf, summaryOf, verbOf } from '../../../main/contract/call-words.ts';
import type { CallView } from '../../../main/contract/views.ts';
import { formatDuration, formatMoment } from '../../ui/format.ts';
import { Badge, type Tint } from '../../ui/layout.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { runningSince } from './call-status.ts';

interface Props {
  call: CallView;
  /** Leads the second line: who asked, or where it ran. */
  context: string;
  outcome?: [Tint, string];
}

export function CallRow({ call, context, outcome: [tint, outcome] = outcomeOf(call) }: Props) {
  const verb = verbOf(call);
  const took = call.endedAt === null || call.status === 'refused' ? null : call.endedAt - runningSince(call);
  return (
    <>
      <span className="two-lines">
        <span>
          {verb !== null && <SafeText text={`${verb} `} />}
          <code>
            <SafeText text={summaryOf(call)} />
          </code>
        </span>
        <small>
          <SafeText text={context} /> · {formatMoment(call.startedAt)}
          {took !== null && ` · ${formatDuration(took)}`}
        </small>
      </span>
      <Badge tint={tint}>{outcome}</Badge>
    </>
  );
}
