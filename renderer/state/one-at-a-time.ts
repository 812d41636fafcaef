const PAUSE_MS = 150;

/** Runs `work` at once. Calls that come meanwhile, however many, make one more run after a short pause. */
export function oneAtATime(work: () => Promise<void>): () => void {
  let calls = 0;
  async function drain(): Promise<void> {
    while (calls > 0) {
      const served = calls;
      await work();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      calls -= served;
    }
  }
  return () => {
    if (calls++ === 0) void drain();
  };
}
