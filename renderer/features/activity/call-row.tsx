import { outcomeOf, summaryOf, verbOf } from '../../../main/contract/call-words.ts';
import type { CallView } from '../../../main/contract/views.ts';
import { formatDuration, formatMoment } from '../../ui/format.ts';
import { Badge, type Tint } from '../../ui/layout.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { runningSince } from './call-words.ts';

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
          {verb !== null && <Revealed text={`${verb} `} />}
          <code>
            <Revealed text={summaryOf(call)} />
          </code>
        </span>
        <small>
          <Revealed text={context} /> · {formatMoment(call.startedAt)}
          {took !== null && ` · ${formatDuration(took)}`}
        </small>
      </span>
      <Badge tint={tint}>{outcome}</Badge>
    </>
  );
}
