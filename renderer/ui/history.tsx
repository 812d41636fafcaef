import { useState, type ReactNode } from 'react';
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
  const { items, error } = list;
  const [picked, setPicked] = useState<string | null>(null);
  const [hovered, setHovered] = useState<string | null>(null);
  const failure = error !== null && <Failure message={error} onRetry={list.reload} />;
  if (!items) return failure || <Loading>Loading…</Loading>;
  const shown = items.find((item) => idOf(item) === (picked ?? hovered ?? preferred)) ?? items[0];
  if (shown === undefined) return empty;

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
          onSelect={(item) => setPicked(idOf(item))}
          onNearEnd={list.loadOlder}
        >
          {row}
        </PickList>
        <div
          className="history-details"
          role="group"
          aria-label="Details"
          tabIndex={0}
          // A newer item must not slip under a pointer that is about to press Stop or Undo.
          onPointerMove={({ target }) =>
            setHovered(target instanceof Element && target.closest('button') ? idOf(shown) : null)
          }
          onPointerLeave={() => setHovered(null)}
          onFocus={() => setPicked(idOf(shown))}
        >
          {details(shown)}
        </div>
      </div>
    </>
  );
}
