import { ChevronDown, ChevronRight, History as HistoryIcon } from 'lucide-react';
import { LOCKED_OUT } from '../../../main/contract/call-words.ts';
import type { ChangeView } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import { PAGE_SIZE, usePagedList } from '../../state/paged-list.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { History } from '../../ui/history.tsx';
import { Badge, Empty, type Tint } from '../../ui/layout.tsx';
import { Sections } from '../../ui/long-text.tsx';
import { Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { useUndo } from '../activity/call-undo.tsx';
import { changeStates } from './change-states.ts';
import { useWork } from './work.ts';

function ChangeRow({ change }: { change: ChangeView }) {
  const [tint, words]: [Tint, string] = change.lockedOut ? ['bad', LOCKED_OUT] : changeStates[change.state];
  return (
    <>
      <span className="two-lines">
        <span>
          <SafeText text={change.title} />
        </span>
        <small>
          <SafeText text={change.client} /> · {formatMoment(change.at)}
        </small>
      </span>
      <Badge tint={tint}>{words}</Badge>
    </>
  );
}

function ChangeDetails({ change }: { change: ChangeView }) {
  const undo = useUndo(change.id);
  return (
    <section className="details stack" aria-label="Change">
      {undo.button}
      <header className="row">
        <div className="grow">
          <h2>
            <SafeText text={change.title} />
          </h2>
          {change.reason && (
            <p className="hint">
              <SafeText text={change.reason} />
            </p>
          )}
        </div>
      </header>
      {undo.outcome}
      {change.state === 'put_back' && (
        <Notice tone={change.lockedOut ? 'warning' : 'info'}>
          {change.lockedOut
            ? 'This change locked you out of the server, so it was reversed.'
            : 'This change was stopped or did not pass its check, so it was reversed.'}
        </Notice>
      )}
      {change.state === 'unknown' && (
        <Notice tone="warning">
          Gatehouse could not confirm how this change ended. Activity says why. Look at the server to see if
          it was made.
        </Notice>
      )}
      <Sections sections={change.sections} />
    </section>
  );
}

const idOf = (change: ChangeView) => change.id;

function ChangeList({ serverId }: { serverId: string }) {
  const changes = usePagedList(
    {
      queryKey: ['changes', serverId],
      readPage: (before) => ask('listChanges', { serverId, before, limit: PAGE_SIZE }),
      idOf,
    },
    (event) => event.event === 'changes' && event.serverId === serverId,
  );

  return (
    <History
      label="Changes"
      list={changes}
      idOf={idOf}
      row={(change) => <ChangeRow change={change} />}
      details={(change) => <ChangeDetails key={change.id} change={change} />}
      empty={
        <Empty icon={HistoryIcon} title="No changes yet">
          Each change that is made through Gatehouse appears here, with a way back.
        </Empty>
      }
    />
  );
}

export function Changes({
  serverId,
  isOpen,
  onToggle,
}: {
  serverId: string;
  isOpen: boolean;
  onToggle: () => void;
}) {
  // After the owner's own change, the list shows that one again, whatever was picked in it.
  const lastChange = useWork((work) => work.lastChange);
  return (
    <section className={`changes ${isOpen ? 'open' : ''}`}>
      <h2 className="bar">
        <Button
          variant="quiet"
          icon={isOpen ? ChevronDown : ChevronRight}
          aria-expanded={isOpen}
          onPress={onToggle}
        >
          Changes
        </Button>
      </h2>
      {isOpen && <ChangeList key={lastChange} serverId={serverId} />}
    </section>
  );
}
