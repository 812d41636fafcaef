import { useState, type ReactNode } from 'react';
import { useCell } from '../state/cell.ts';
import type { PagedList } from '../state/paged-list.ts';
import { Loading } from './layout.tsx';
import { Failure } from './notice.tsx';
import { PickList } from './pick-list.tsx';

interface Props<Item> {
  label: string;
  list: PagedList<Item>;
  idOf: (item: Item) => string;
  /** What to show until the owner picks something. Without it, the newest item is shown. */
  preferred?: string;
  row: (item: Item) => ReactNode;
  details: (item: Item) => ReactNode;
  empty: ReactNode;
}

/** A newest-first list beside the details of one of its items. */
export function History<Item>({ label, list, idOf, preferred, row, details, empty }: Props<Item>) {
  const { items, error } = useCell(list.listing);
  const [picked, setPicked] = useState<string | null>(null);
  const failure = error !== null && <Failure message={error} onRetry={list.reload} />;
  if (!items) return failure || <Loading>Loading…</Loading>;
  const shown = items.find((item) => idOf(item) === (picked ?? preferred)) ?? items[0];
  if (shown === undefined) return empty;

  // Touching the details picks their item, so that a newer one cannot slip under a Stop or an Undo.
  const hold = () => {
    setPicked(idOf(shown));
  };
  return (
    <>
      {failure}
      <div className="history">
        <PickList
          label={label}
          items={items}
          idOf={idOf}
          rowHeight={52}
          selected={idOf(shown)}
          onSelect={(item) => {
            setPicked(idOf(item));
          }}
          onNearEnd={list.loadOlder}
        >
          {row}
        </PickList>
        <div className="history-details" onPointerMove={hold} onFocus={hold}>
          {details(shown)}
        </div>
      </div>
    </>
  );
}
