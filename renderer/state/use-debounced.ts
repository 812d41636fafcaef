import { useEffect, useState } from 'react';

const DEBOUNCE_MS = 150;

/** The text once it has stopped changing, so that a search is not run for every key. */
export function useDebounced(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
