import { Square } from 'lucide-react';
import type { CallDetail } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import type { Action } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { LongText } from '../../ui/long-text.tsx';

export function CallOutput({ detail: { output, note } }: { detail: CallDetail }) {
  return (
    <>
      {output && <LongText label="Output" kind="text" text={output} followEnd />}
      {note && <LongText label="Result" kind="text" text={note} />}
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
