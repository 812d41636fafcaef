import { useEffect, useState } from 'react';
import { messageOf } from '../../main/contract/refusal.ts';

export interface Answer<Value> {
  value: Value | null;
  error: string | null;
  /** While true, `value` and `error` are those of the question before. */
  loading: boolean;
}

/** Asks again whenever `question` is another function, so wrap it in `useCallback`. */
export function useAnswer<Value>(question: () => Promise<Value>): Answer<Value> {
  const [last, setLast] = useState<{ question: unknown; value: Value | null; error: string | null }>({
    question: null,
    value: null,
    error: null,
  });
  useEffect(() => {
    let wanted = true;
    question().then(
      (value) => {
        if (wanted) setLast({ question, value, error: null });
      },
      (error: unknown) => {
        if (wanted) setLast({ question, value: null, error: messageOf(error) });
      },
    );
    return () => {
      wanted = false;
    };
  }, [question]);
  return { value: last.value, error: last.error, loading: last.question !== question };
}
