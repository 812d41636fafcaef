import { Undo2 } from 'lucide-react';
import { useRef, useState } from 'react';
import type { AssistantView, SetUpAction, SetUpPreview } from '../../../main/contract/assistants.ts';
import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Badge } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { ReportNotice } from '../../ui/notice.tsx';

type Proposed = SetUpPreview & { action: SetUpAction };

const LABELS: Record<AssistantView['state'], { status: string; verb: string; action: SetUpAction }> = {
  not_found: { status: 'Not found on this computer', verb: 'Set up', action: 'add' },
  not_set_up: { status: 'Found on this computer', verb: 'Set up', action: 'add' },
  differs: { status: 'Set up for another copy of Gatehouse', verb: 'Update', action: 'add' },
  set_up: { status: 'Set up, and connects whenever it runs', verb: 'Remove from', action: 'remove' },
  unreadable: { status: '', verb: 'Set up', action: 'add' },
};

/** Brings the whole row into view once the change has its height, with the keyboard on Cancel. */
function revealPreview(cancel: HTMLButtonElement | null): void {
  cancel?.focus({ preventScroll: true });
  requestAnimationFrame(() => cancel?.closest('li')?.scrollIntoView({ block: 'nearest' }));
}

function Preview({
  name,
  change,
  onAnswer,
}: {
  name: string;
  change: Proposed;
  onAnswer: (yes: boolean) => void;
}) {
  const adding = change.action === 'add';
  return (
    <div className="stack" role="group" aria-label={`The change for ${name}`}>
      <LongText
        kind="diff"
        label={`${change.isNewFile ? 'New file' : 'In'} ${change.file}`}
        text={change.diff}
      />
      <p className="hint">
        {!change.isNewFile && 'The rest of the file stays as it is, and a copy is kept. '}
        {adding && `This approves nothing: ${name} gets in only where you turn the switch on.`}
      </p>
      <div className="row end">
        <Button ref={revealPreview} onPress={() => onAnswer(false)}>
          Cancel
        </Button>
        <Button variant={adding ? 'primary' : 'danger'} onPress={() => onAnswer(true)}>
          Make this change
        </Button>
      </div>
    </div>
  );
}

interface Props {
  assistant: AssistantView;
  isConnected: boolean;
  onChanged: () => void;
}

export function AssistantRow({ assistant, isConnected, onChanged }: Props) {
  const { id, name, state, problem, file, canUndo } = assistant;
  const { status, verb, action } = LABELS[state];
  const work = useAction();
  const [proposed, setProposed] = useState<Proposed | null>(null);
  const opener = useRef<HTMLButtonElement>(null);

  async function preview(): Promise<void> {
    setProposed({ ...(await ask('previewSetUp', { assistant: id, action })), action });
  }
  async function apply(change: Proposed) {
    const params = { assistant: id, action: change.action, id: change.id };
    const { copy } = await ask('applySetUp', params).finally(onChanged);
    const done =
      change.action === 'add'
        ? `Restart ${name} to connect it.`
        : `Gatehouse is gone from ${name} once that restarts.`;
    return {
      ok: true,
      message: `Done. ${done}${copy === null ? '' : `\nA copy of the old file is in ${copy.replace(/[\\/][^\\/]*$/, '')}.`}`,
    };
  }
  async function undo() {
    await ask('undoSetUp', { assistant: id }).finally(onChanged);
    return { ok: true, message: `The change to ${file} is undone.` };
  }
  /** The button that was pressed is about to go, and the keyboard must not lose its place. */
  function closePreview(): void {
    setProposed(null);
    opener.current?.focus();
  }

  return (
    <li className="stack" aria-label={name}>
      <div className="row">
        <div className="grow">
          <div className="row">
            <strong>{name}</strong>
            {isConnected ? (
              <Badge tint="good">Connected now</Badge>
            ) : (
              state === 'set_up' && <Badge tint="accent">Ready</Badge>
            )}
          </div>
          <small className={problem === null ? undefined : 'field-error'}>
            {problem ?? (isConnected && state === 'not_found' ? 'Set up in another place' : status)}
          </small>
        </div>
        {canUndo && (
          <Button
            variant="quiet"
            icon={Undo2}
            aria-label={`Undo the change to ${name}`}
            onPress={() => {
              closePreview();
              work.runAndReport(undo);
            }}
          >
            Undo
          </Button>
        )}
        <Button
          ref={opener}
          variant={state === 'set_up' || state === 'not_found' ? 'quiet' : 'plain'}
          aria-label={`${verb} ${name}`}
          aria-expanded={proposed !== null}
          isPending={work.pending}
          onPress={() => (proposed ? closePreview() : work.run(preview))}
        >
          {action === 'add' ? verb : 'Remove'}…
        </Button>
      </div>
      {proposed && (
        <Preview
          name={name}
          change={proposed}
          onAnswer={(yes) => {
            closePreview();
            if (yes) work.runAndReport(() => apply(proposed));
          }}
        />
      )}
      <ReportNotice report={work.report} onDismiss={work.dismiss} />
    </li>
  );
}
