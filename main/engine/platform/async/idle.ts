const LULL_MS = 100;

const waiting = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

/** Puts work off until nothing has been put off for a moment. Work that is given twice runs once. */
export function whenIdle(work: () => void): void {
  waiting.add(work);
  clearTimeout(timer);
  timer = setTimeout(() => {
    const due = [...waiting];
    waiting.clear();
    for (const each of due) each();
  }, LULL_MS).unref();
}
