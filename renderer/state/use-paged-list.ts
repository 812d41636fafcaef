import { useEffect, useEffectEvent, useMemo, useState } from 'react';
import type { OwnerEvent } from '../../main/contract/window.ts';
import { useCell } from './cell.ts';
import { pagedList, type PagedList } from './paged-list.ts';

/**
 * Starts afresh whenever `readPage` is another function, so wrap it in `useCallback`. The list before stays
 * until the new one has come, so that nothing flickers while a search is typed.
 */
export function usePagedList<Item>(
  readPage: (before: string | null) => Promise<Item[]>,
  idOf: (item: Item) => string,
  onNews: (news: OwnerEvent, list: PagedList<Item>) => void,
): PagedList<Item> {
  const list = useMemo(() => pagedList(readPage, idOf), [readPage, idOf]);
  const tell = useEffectEvent(onNews);
  useEffect(() => {
    list.reload();
    return window.gatehouse.subscribe((news) => {
      if (news.event === 'history') list.reload();
      else tell(news, list);
    });
  }, [list]);

  const { items, error } = useCell(list.listing);
  const [shown, setShown] = useState(list);
  if (shown !== list && (items ?? error) !== null) setShown(list);
  return shown;
}
