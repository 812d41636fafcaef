import { Square } from 'lucide-react';
import { explanationOf, outcomeOf } from '../../../main/contract/call-words.ts';
import type { CallDetail, CallView } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import type { Action } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Collapsible } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { isOwnerCall } from './call-status.ts';

export function Explanation({ call }: { call: CallView }) {
  const explanation = explanationOf(call);
  const [tint] = outcomeOf(call);
  if (explanation === null) return null;
  return (
    <Notice tone={tint === 'bad' || tint === 'warning' ? 'warning' : 'info'}>
      <SafeText text={explanation} />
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
        <Collapsible label={isOwnerCall(call) ? 'Technical report' : 'What the assistant was told'}>
          <LongText label="Result" kind="text" text={note} />
        </Collapsible>
      )}
    </>
  );
}

export function StopButton({ job, action }: { job: string; action: Action }) {
  return (
    <Button
      variant="danger"
      icon={Square}
      isPending={action.pending}
      onPress={() => action.runAndReport(() => ask('stopJob', { job }))}
    >
      Stop
    </Button>
  );
}
