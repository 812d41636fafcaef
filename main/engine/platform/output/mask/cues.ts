import type { Alphabet } from '../alphabet.ts';
import { StartFilter } from '../start-filter.ts';

/** Whether a text holds a cue: a short string without which a rule cannot match. */
export type HasCue = (cue: string) => boolean;

const pairAt = (text: string, at: number) => (text.charCodeAt(at) << 8) | text.charCodeAt(at + 1);

/** Looks for all of these cues in one pass, which is made only once a text has the characters of one. */
export function cueFinder(cues: readonly string[]): (text: string, alphabet: Alphabet) => HasCue {
  const sought = [...new Set(cues)].filter((cue) => cue.length > 1);
  const filter = StartFilter.byThree(sought);
  const byPair = new Map<number, string[]>();
  for (const cue of sought) byPair.set(pairAt(cue, 0), [...(byPair.get(pairAt(cue, 0)) ?? []), cue]);

  function cuesIn(text: string): Set<string> {
    const found = new Set<string>();
    for (const start of filter.startsIn(text))
      for (const cue of byPair.get(pairAt(text, start)) ?? [])
        if (text.startsWith(cue, start)) found.add(cue);
    return found;
  }

  return (text, alphabet) => {
    let present: Set<string> | undefined;
    return (cue) => {
      if (cue.length === 1) return alphabet.mayContain(cue);
      if (!present && !alphabet.mayContain(cue)) return false;
      return (present ??= cuesIn(text)).has(cue);
    };
  };
}
