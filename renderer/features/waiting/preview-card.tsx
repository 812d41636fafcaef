import type { Card } from '../../../main/contract/views.ts';
import { Button } from '../../ui/button.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { Plan, switchedAccounts } from './plan.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

interface Props {
  card: Card;
  serverNames: string[];
  verb: string;
  onAnswer: (yes: boolean) => void;
}

function bringIntoView(card: HTMLElement | null): void {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: 'nearest' });
}

/** The last review before something that the owner starts. Its buttons come after all that it shows. */
export function PreviewCard({ card, serverNames, verb, onAnswer }: Props) {
  return (
    <article ref={bringIntoView} className="card preview stack" aria-label="Preview" tabIndex={-1}>
      <h2>
        <SafeText text={card.title} />
      </h2>
      <Plan
        card={card}
        facts={{
          On: <strong>{serverNames.join(', ')}</strong>,
          Uses: switchedAccounts(card),
        }}
      />
      <div className="row end wrap">
        <Button onPress={() => onAnswer(false)}>Cancel</Button>
        <ClickGuardButton
          scrolls
          variant={card.warnings.length > 0 ? 'danger' : 'primary'}
          onPress={() => onAnswer(true)}
        >
          {verb}
        </ClickGuardButton>
      </div>
    </article>
  );
}
