import { Square } from 'lucide-react';
import { useCallback } from 'react';
import type { CallView } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button } from '../../ui/button.tsx';
import { formatDuration } from '../../ui/format.ts';
import { Facts } from '../../ui/layout.tsx';
import { LongText, Sections } from '../../ui/long-text.tsx';
import { Failure, Outcome } from '../../ui/notice.tsx';
import { Progress } from '../../ui/progress.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { TimeSince } from '../../ui/time.tsx';
import { isLive, runningSince, titleOf } from './call-words.ts';

const approvers = { owner: 'You, here', client: 'Left to the assistant’s own prompt' };

export function CallDetails({ call }: { call: CallView }) {
  // Each piece of news about the call is a new object, which is the cue to read its output again.
  const { value: detail, error } = useAnswer(useCallback(() => ask('readCall', { job: call.job }), [call]));
  const stop = useAction();
  const live = isLive(call);
  const took = call.endedAt === null ? null : formatDuration(call.endedAt - runningSince(call));
  return (
    <section className="details stack" aria-label="Call">
      <header className="row">
        <h2 className="grow">
          <Revealed text={titleOf(call)} /> <span className="hint">{call.job}</span>
        </h2>
        {live && (
          <Button
            look="danger"
            icon={Square}
            isPending={stop.pending}
            onPress={() => stop.runAndReport(() => ask('stopJob', { job: call.job }))}
          >
            Stop
          </Button>
        )}
      </header>
      <Outcome report={stop.report} />
      <Facts
        facts={{
          'Asked by': <Revealed text={call.client} />,
          'Its reason': call.reason && <Revealed text={call.reason} />,
          Approval: call.approvedBy && approvers[call.approvedBy],
          Started: new Date(call.startedAt).toLocaleString(),
          Duration: live ? <TimeSince since={runningSince(call)} /> : took,
          'Exit code': call.exitCode,
          Signal: call.signal,
          Refusal: call.refusal && <code>{call.refusal}</code>,
          Change: call.change,
        }}
      />
      {live && call.progress && <Progress {...call.progress} />}
      {error !== null && <Failure message={error} />}
      {detail && <Sections sections={detail.sections} />}
      {detail?.output && <LongText label="Output" kind="text" text={detail.output} followEnd />}
      {detail?.note && <LongText label="Result" kind="text" text={detail.note} />}
    </section>
  );
}
