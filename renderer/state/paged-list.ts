/** A newest-first history that is read a page at a time while it keeps changing. */
import {
  infiniteQueryOptions,
  keepPreviousData,
  useInfiniteQuery,
  type InfiniteData,
  type QueryKey,
} from '@tanstack/react-query';
import { useMemo } from 'react';
import { messageOf } from '../../main/contract/refusal.ts';
import type { OwnerEvent } from '../../main/contract/window.ts';
import { findQuery, queryClient, useRefetchOn } from './queries.ts';

export const PAGE_SIZE = 100;

export interface ListSource<Item> {
  queryKey: QueryKey;
  readPage: (before: string | null) => Promise<Item[]>;
  idOf: (item: Item) => string;
}

interface Page<Item> {
  items: Item[];
  /** Where the next page starts, or null after the last. `putItem` does not move it, or a gap would open. */
  next: string | null;
}

type Pages<Item> = InfiniteData<Page<Item>>;

/** Ids are a letter and a number that grows with time, such as j12. */
const rank = (id: string | null) => Number(id?.slice(1) ?? 0);

export function listOptions<Item>({ queryKey, readPage, idOf }: ListSource<Item>) {
  return infiniteQueryOptions<Page<Item>, Error, Pages<Item>, QueryKey, string | null>({
    queryKey,
    initialPageParam: null,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    async queryFn({ pageParam }) {
      // The first page grows by what is new, so that a refetch never pushes out the item that the owner is reading.
      const previous = pageParam === null && queryClient.getQueryData<Pages<Item>>(queryKey)?.pages[0];
      const items: Item[] = [];
      let next = pageParam;
      do {
        const page = await readPage(next);
        items.push(...page);
        next = page.map(idOf)[PAGE_SIZE - 1] ?? null;
      } while (previous && rank(next) > rank(previous.next));
      return { items, next };
    },
  });
}

/** Adds or replaces an item without a refetch. It waits for a fetch that is under way, which would overwrite it. */
export async function putItem<Item>({ queryKey, idOf }: ListSource<Item>, item: Item): Promise<void> {
  await Promise.allSettled([findQuery(queryKey)?.promise]);
  queryClient.setQueryData<Pages<Item>>(queryKey, (data) => {
    const first = data?.pages[0];
    if (!first) return undefined;
    const items = [item, ...first.items.filter((other) => idOf(other) !== idOf(item))];
    return { ...data, pages: data.pages.with(0, { ...first, items }) };
  });
}

/** Newest first. An item that `putItem` wrote to the first page replaces its copy on a later one. */
export function itemsOf<Item>({ pages }: Pages<Item>, idOf: (item: Item) => string): Item[] {
  const byId = new Map(pages.toReversed().flatMap(({ items }) => items.map((item) => [idOf(item), item])));
  return [...byId.values()].sort((a, b) => rank(idOf(b)) - rank(idOf(a)));
}

export interface PagedList<Item> {
  /** Null until the first page has come. */
  items: Item[] | null;
  error: string | null;
  reload: () => void;
  /** Absent while nothing older can be asked for. */
  loadOlder?: () => void;
}

export function usePagedList<Item>(
  source: ListSource<Item>,
  refetchOn: (event: OwnerEvent) => boolean,
): PagedList<Item> {
  const { queryKey, idOf } = source;
  const { data, error, isFetching, hasNextPage, fetchNextPage, refetch } = useInfiniteQuery(
    listOptions(source),
  );
  useRefetchOn(queryKey, (event) => event.event === 'history' || refetchOn(event));
  return {
    items: useMemo(() => (data ? itemsOf(data, idOf) : null), [data, idOf]),
    error: error && messageOf(error),
    reload: () => void refetch(),
    loadOlder:
      hasNextPage && !isFetching && !error ? () => void fetchNextPage({ cancelRefetch: false }) : undefined,
  };
}
