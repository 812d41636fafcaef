import { CircleHelp, History, Lock, Play, RefreshCw, Undo2, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Receipt, ReceiptLine } from '../../../main/contract/tasks.ts';
import { Button } from '../../ui/button.tsx';
import type { Tint } from '../../ui/layout.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

const FIRST_LINES = 8;

interface Group {
  key: Exclude<keyof Receipt, 'summary' | 'canRollBack'>;
  title: string;
  about?: string;
  Icon: LucideIcon;
  tint: Tint;
}

/** What may need the owner's attention comes first. */
const groups: Group[] = [
  { key: 'running', title: 'Still running', Icon: Play, tint: 'accent' },
  {
    key: 'doubtful',
    title: 'May or may not have happened',
    about: 'Gatehouse did not see how these ended. Look at the server to be sure.',
    Icon: CircleHelp,
    tint: 'bad',
  },
  { key: 'undoable', title: 'Changed, and can be undone', Icon: Undo2, tint: 'good' },
  { key: 'reloads', title: 'Checks and reloads', Icon: RefreshCw, tint: 'neutral' },
  {
    key: 'permanent',
    title: 'Cannot be undone',
    about: 'Rolling back leaves these as they are.',
    Icon: Lock,
    tint: 'warning',
  },
  {
    key: 'unknown',
    title: 'Effects not known',
    about: 'Gatehouse could not tell whether these changed anything. Rolling back leaves them.',
    Icon: CircleHelp,
    tint: 'neutral',
  },
  { key: 'reversed', title: 'Already taken back', Icon: History, tint: 'neutral' },
];

function Lines({ group: { title, about, Icon, tint }, lines }: { group: Group; lines: ReceiptLine[] }) {
  const [all, setAll] = useState(false);
  if (lines.length === 0) return null;
  return (
    <div className={`receipt-group ${tint}`}>
      <Icon />
      <div className="grow">
        <h3>{title}</h3>
        {about && <p className="hint">{about}</p>}
        <ul aria-label={title}>
          {(all ? lines : lines.slice(0, FIRST_LINES)).map(
            ({ serverName, text, details, caveats }, index) => (
              <li key={index}>
                <SafeText text={text} />
                <small>
                  <SafeText text={[`On ${serverName}`, ...details].join(' · ')} />
                </small>
                {caveats && caveats.length > 0 && (
                  <small className="receipt-caveat">
                    <SafeText text={caveats.join(' ')} />
                  </small>
                )}
              </li>
            ),
          )}
        </ul>
        {lines.length > FIRST_LINES && (
          <Button variant="quiet" aria-expanded={all} onPress={() => setAll(!all)}>
            {all ? 'Show fewer' : `Show all ${lines.length}`}
          </Button>
        )}
      </div>
    </div>
  );
}

export function ReceiptBox({ receipt, action }: { receipt: Receipt; action: ReactNode }) {
  return (
    <section className="box receipt" aria-label="Receipt">
      <header className="row wrap">
        <div className="grow">
          <h2>Receipt</h2>
          <p>{receipt.summary}</p>
        </div>
        {action}
      </header>
      {groups.map((group) => (
        <Lines key={group.key} group={group} lines={receipt[group.key]} />
      ))}
    </section>
  );
}
