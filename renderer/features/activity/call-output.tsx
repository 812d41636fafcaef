import { Square } from 'lucide-react';
import type { CallDetail } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import type { Action } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { LongText } from '../../ui/long-text.tsx';

export function CallOutput({
  detail: { output, note, sections },
  followEnd,
}: {
  detail: CallDetail;
  followEnd: boolean;
}) {
  // The note of an edit repeats the diff, which is shown above it.
  const diff = sections.find(({ kind }) => kind === 'diff')?.text.trimEnd() ?? '';
  const result = note.replace(diff, '').replace(/^\n+/, '').trimEnd();
  return (
    <>
      {output && <LongText label="Output" kind="text" text={output} followEnd={followEnd} />}
      {result && <LongText label="Result" kind="text" text={result} />}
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
