import { useEffect, useEffectEvent, useState } from 'react';
import { messageOf } from '../../main/contract/refusal.ts';
import type { OwnerEvent } from '../../main/contract/window.ts';
import { oneAtATime } from './one-at-a-time.ts';

export interface Answer<Value> {
  value: Value | null;
  error: string | null;
  /** While true, `value` and `error` are those of the question before. */
  loading: boolean;
}

/**
 * Asks again whenever `question` is another function, so wrap it in `useCallback`, and after each event that
 * `outdates` the answer.
 */
export function useAnswer<Value>(
  question: () => Promise<Value>,
  outdates?: (news: OwnerEvent) => boolean,
): Answer<Value> {
  const [last, setLast] = useState<{ question: unknown; value: Value | null; error: string | null }>({
    question: null,
    value: null,
    error: null,
  });
  const isOutdatedBy = useEffectEvent((news: OwnerEvent) => outdates?.(news));
  useEffect(() => {
    const left = new AbortController();
    const keep = (value: Value | null, error: string | null) => {
      if (!left.signal.aborted) setLast({ question, value, error });
    };
    const renew = oneAtATime(async () => {
      if (left.signal.aborted) return;
      await question().then(
        (value) => keep(value, null),
        (error: unknown) => keep(null, messageOf(error)),
      );
    });
    renew();
    const unsubscribe = window.gatehouse.subscribe((news) => {
      if (isOutdatedBy(news)) renew();
    });
    return () => {
      left.abort();
      unsubscribe();
    };
  }, [question]);
  return { value: last.value, error: last.error, loading: last.question !== question };
}
