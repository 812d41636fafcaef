import { useEffect, useState } from 'react';

const SETTLE_MS = 150;

/** The text once it has stopped changing, so that a search is not run for every key. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
