import { FlaskConical } from 'lucide-react';
import { useId, useState } from 'react';
import type { Choices } from '../../../main/contract/jobs.ts';
import type { Card } from '../../../main/contract/views.ts';
import { sizeInWords } from '../../../main/contract/words.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';

interface Props {
  card: Card;
  /** A choice is being planned, and the card still shows the plan from before it. */
  pending: boolean;
  onChoose: (choices: Choices) => void;
}

/** What the owner can have planned differently before answering. */
export function PlanChoices({ card: { space, canRehearse }, pending, onChoose }: Props) {
  const id = useId();
  const [last, setLast] = useState<Choices>({});
  const underWay = pending ? last : {};
  function choose(choices: Choices): void {
    if (pending) return;
    setLast(choices);
    onChoose(choices);
  }
  const freeNow = underWay.freeSpace ?? space?.freeNow;
  return (
    <>
      {space && (
        <div className="plan-choice space" role="radiogroup" aria-label="Disk space">
          <Choice
            kind="radio"
            group={id}
            label="Keep for undo"
            checked={!freeNow}
            onChange={() => choose({ freeSpace: false })}
          >
            The kept files take {sizeInWords(space.bytes)} on the server.
          </Choice>
          <Choice
            kind="radio"
            group={id}
            label="Free the space now"
            checked={freeNow === true}
            onChange={() => choose({ freeSpace: true })}
          >
            Frees up to {sizeInWords(space.bytes)}. What it deletes is gone for good.
          </Choice>
        </div>
      )}
      {canRehearse && (
        <div className="plan-choice trial">
          <Button
            icon={FlaskConical}
            isPending={underWay.rehearse}
            aria-describedby={`${id}-about`}
            onPress={() => choose({ rehearse: true })}
          >
            Try it on a copy
          </Button>
          <p id={`${id}-about`} className="hint" role="status">
            {underWay.rehearse
              ? 'Trying it now. This card will then show what it changed there.'
              : "Runs it on a throw-away copy of the server's files, to see what it would change. The copy guards against accidents, not against a hostile program."}
          </p>
        </div>
      )}
    </>
  );
}
