import { TriangleAlert, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Card } from '../../../main/contract/views.ts';
import { hasInvisible } from '../../ui/invisible.ts';
import { Facts } from '../../ui/layout.tsx';
import { Sections } from '../../ui/long-text.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';

const INVISIBLE =
  'This holds invisible characters, shown here by their codes. They can disguise what it does.';

function warningsOf({ title, sections, warnings }: Card): string[] {
  // Windows line ends are ordinary in a file. They are marked, but raise no alarm.
  const texts = sections.map(({ kind, text }) => (kind === 'diff' ? text.replaceAll('\r\n', '\n') : text));
  return [title, ...texts].some(hasInvisible) ? [...warnings, INVISIBLE] : warnings;
}

export function Effects({ effects }: { effects: string[] }) {
  return (
    <ul className="effects">
      {effects.map((effect, index) => (
        <li key={index}>
          <Revealed text={effect} />
        </li>
      ))}
    </ul>
  );
}

interface Props {
  card: Card;
  facts: Record<string, ReactNode>;
  /** Follows the commands and diffs. */
  children?: ReactNode;
}

/** All that a yes would set going, whether an assistant asks for it or the owner does. */
export function Plan({ card, facts, children }: Props) {
  const { effects, sections, undo } = card;
  return (
    <div className="stack">
      {warningsOf(card).map((warning, index) => (
        <Notice key={index} tone="warning">
          <Revealed text={warning} />
        </Notice>
      ))}
      <Facts facts={facts} />
      {effects.length > 0 && (
        <div>
          <h4>What it does</h4>
          <Effects effects={effects} />
        </div>
      )}
      <Sections sections={sections} />
      {children}
      {undo && (
        <p className={`way-back ${undo.possible ? 'possible' : ''}`}>
          {undo.possible ? <Undo2 /> : <TriangleAlert />}
          <span>
            <Revealed text={undo.text} />
          </span>
        </p>
      )}
    </div>
  );
}
