import { History as HistoryIcon, Undo2 } from 'lucide-react';
import { useCallback } from 'react';
import type { ChangeView } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import { PAGE_SIZE } from '../../state/paged-list.ts';
import { useAction } from '../../state/use-action.ts';
import { usePagedList } from '../../state/use-paged-list.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { History } from '../../ui/history.tsx';
import { Badge, Empty, type Tint } from '../../ui/layout.tsx';
import { Sections } from '../../ui/long-text.tsx';
import { Notice, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';

export const changeStates: Record<ChangeView['state'], [Tint, string]> = {
  applied: ['good', 'Applied'],
  undone: ['neutral', 'Undone'],
  put_back: ['warning', 'Put back'],
  unknown: ['bad', 'Outcome unknown'],
};

function ChangeRow({ change }: { change: ChangeView }) {
  const [tint, words] = changeStates[change.state];
  return (
    <>
      <span className="two-lines">
        <span>
          <Revealed text={change.title} />
        </span>
        <small>
          <Revealed text={change.client} /> · {formatMoment(change.at)}
        </small>
      </span>
      <Badge tint={tint}>{words}</Badge>
    </>
  );
}

function ChangeDetails({ change }: { change: ChangeView }) {
  const undo = useAction();
  return (
    <section className="details stack" aria-label="Change">
      <header className="row">
        <div className="grow">
          <h2>
            <Revealed text={change.title} />
          </h2>
          {change.reason && (
            <p className="hint">
              <Revealed text={change.reason} />
            </p>
          )}
        </div>
        {change.canUndo && (
          <Button
            icon={Undo2}
            isPending={undo.pending}
            onPress={() => undo.runAndReport(() => ask('undoChange', { change: change.id }))}
          >
            Undo
          </Button>
        )}
      </header>
      <Outcome report={undo.report} />
      {change.state === 'put_back' && (
        <Notice tone="info">Its check or its guard reversed this change.</Notice>
      )}
      {change.state === 'unknown' && (
        <Notice tone="warning">
          The connection was lost during this change. Look at the file to see if it was made.
        </Notice>
      )}
      <Sections sections={change.sections} />
    </section>
  );
}

const idOf = (change: ChangeView) => change.id;

export function Changes({ serverId }: { serverId: string }) {
  const changes = usePagedList(
    useCallback((before) => ask('listChanges', { serverId, before, limit: PAGE_SIZE }), [serverId]),
    idOf,
    (news, list) => {
      if (news.event === 'changes' && news.serverId === serverId) list.reload();
    },
  );

  return (
    <section className="changes">
      <h2 className="bar">Changes</h2>
      <History
        label="Changes"
        list={changes}
        idOf={idOf}
        row={(change) => <ChangeRow change={change} />}
        details={(change) => <ChangeDetails key={change.id} change={change} />}
        empty={
          <Empty icon={HistoryIcon} title="No changes yet">
            Each file that is changed through Gatehouse appears here, with a way back.
          </Empty>
        }
      />
    </section>
  );
}
