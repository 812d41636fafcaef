import { Square } from 'lucide-react';
import { explanationOf, outcomeOf } from '../../../main/contract/call-words.ts';
import type { CallDetail, CallView } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import type { Action } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { More } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { isOwners } from './call-words.ts';

export function Explanation({ call }: { call: CallView }) {
  const explanation = explanationOf(call);
  const [tint] = outcomeOf(call);
  if (explanation === null) return null;
  return (
    <Notice tone={tint === 'bad' || tint === 'warning' ? 'warning' : 'info'}>
      <Revealed text={explanation} />
    </Notice>
  );
}

export function CallOutput({
  detail: { call, output, note },
  followEnd,
}: {
  detail: CallDetail;
  followEnd: boolean;
}) {
  return (
    <>
      {output && <LongText label="Output" kind="text" text={output} followEnd={followEnd} />}
      {note && note !== call.forOwner && (
        <More label={isOwners(call) ? 'Technical report' : 'What the assistant was told'}>
          <LongText label="Result" kind="text" text={note} />
        </More>
      )}
    </>
  );
}

export function StopButton({ job, action }: { job: string; action: Action }) {
  return (
    <Button
      look="danger"
      icon={Square}
      isPending={action.pending}
      onPress={() => action.runAndReport(() => ask('stopJob', { job }))}
    >
      Stop
    </Button>
  );
}
