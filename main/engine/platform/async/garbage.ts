import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

type Kind = 'major' | 'minor';

let collect: ((options: { type: Kind }) => void) | undefined;

function collectEvery(betweenBytes: number, type: Kind): (bytes: number) => void {
  let sinceLast = 0;
  return (bytes) => {
    if ((sinceLast += bytes) < betweenBytes) return;
    sinceLast = 0;
    if (!collect) {
      setFlagsFromString('--expose-gc');
      collect = runInNewContext('gc') as NonNullable<typeof collect>;
    }
    collect({ type });
  };
}

/**
 * For work that turns a long stream into objects. With a heap as small as the engine's, V8 lets 100 MB of garbage
 * gather before it looks at the old generation.
 */
export const collectGarbageAfter = collectEvery(8_000_000, 'major');

/**
 * For bytes that pass through short-lived buffers. These hardly fill the young generation, so V8 would free them by
 * marking the whole heap, many times a second. Every 4 MB was too seldom to prevent that.
 */
export const freeBuffersAfter = collectEvery(1_000_000, 'minor');
