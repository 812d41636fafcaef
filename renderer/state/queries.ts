/** Reads from the engine through React Query. The engine's events say when a result is out of date. */
import {
  keepPreviousData,
  notifyManager,
  QueryClient,
  skipToken,
  useQuery,
  type QueryKey,
} from '@tanstack/react-query';
import { messageOf } from '../../main/contract/refusal.ts';
import type { OwnerEvent, OwnerMethod, OwnerParams } from '../../main/contract/window.ts';
import { ask, useEngineEvent } from './engine.ts';

const REFETCH_INTERVAL_MS = 150;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Some requests log in to a server, and a repeated failure counts against the account.
      retry: false,
      refetchOnWindowFocus: false,
      // The engine is on this computer, so it answers without a network.
      networkMode: 'always',
      // A result may be a file that holds secrets. It is dropped as soon as nothing shows it.
      gcTime: 0,
    },
  },
});

// The default is a timer, which a hidden window would delay.
notifyManager.setScheduler(queueMicrotask);

export const findQuery = (queryKey: QueryKey) => queryClient.getQueryCache().find({ queryKey });

const awaitingRefetch = new WeakSet<object>();

/**
 * Any number of calls make one refetch, which starts after the fetch that is under way. `invalidateQueries` would
 * miss an event during the first fetch, and would cancel each later fetch for as long as events keep coming.
 */
export async function refetchThrottled(queryKey: QueryKey): Promise<void> {
  const query = findQuery(queryKey);
  if (!query || awaitingRefetch.has(query)) return;
  awaitingRefetch.add(query);
  await Promise.allSettled([query.promise]);
  const sinceLast = Date.now() - Math.max(query.state.dataUpdatedAt, query.state.errorUpdatedAt);
  if (sinceLast >= 0 && sinceLast < REFETCH_INTERVAL_MS)
    await new Promise((resolve) => setTimeout(resolve, REFETCH_INTERVAL_MS - sinceLast));
  // A further page may have been asked for meanwhile, and the refetch would cancel it.
  await Promise.allSettled([query.promise]);
  awaitingRefetch.delete(query);
  await queryClient.refetchQueries({ queryKey, exact: true, type: 'active' });
}

type EventFilter = (event: OwnerEvent) => boolean;

export function useRefetchOn(queryKey: QueryKey, refetchOn?: EventFilter): void {
  useEngineEvent((event) => {
    if (refetchOn?.(event)) void refetchThrottled(queryKey);
  });
}

/** When the key changes, the previous result stays until the new one has come. A null `read` reads nothing. */
export function useEngineQuery<Data>(
  queryKey: QueryKey,
  read: (() => Promise<Data>) | null,
  refetchOn?: EventFilter,
) {
  const { data, error, isFetched, isFetching, refetch } = useQuery<Data>({
    queryKey,
    queryFn: read ?? skipToken,
    placeholderData: read ? keepPreviousData : undefined,
  });
  useRefetchOn(queryKey, refetchOn);
  return {
    // What can no longer be read, such as a deleted recipe, must not stay on the page.
    data: error ? null : (data ?? null),
    error: error && messageOf(error),
    isLoading: isFetching && !isFetched,
    isFetching,
    refetch,
  };
}

/** The engine's answer to one request. With null `params`, nothing is asked. */
export function useRequest<Method extends OwnerMethod>(
  method: Method,
  params: OwnerParams<Method> | null,
  refetchOn?: EventFilter,
) {
  return useEngineQuery([method, params], params === null ? null : () => ask(method, params), refetchOn);
}
