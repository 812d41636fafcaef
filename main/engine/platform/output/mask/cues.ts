import type { Alphabet } from '../alphabet.ts';
import { SHORTEST_STRING, StringSet } from './string-set.ts';

/** Whether a text holds a cue: a short string without which a rule cannot match. */
export type HasCue = (cue: string) => boolean;

/** Looks for all of these cues in one pass, which is made only once a text has the characters of one. */
export function cueFinder(cues: readonly string[]): (text: string, alphabet: Alphabet) => HasCue {
  const sought = new StringSet();
  for (const text of cues) sought.add({ text });
  return (text, alphabet) => {
    let present: Set<string> | undefined;
    return (cue) => {
      if (!present && !alphabet.mayContain(cue)) return false;
      if (cue.length < SHORTEST_STRING) return alphabet.mayContain(cue) && text.includes(cue);
      if (!present) {
        const found = (present = new Set());
        sought.find(text, (item) => found.add(item.text));
      }
      return present.has(cue);
    };
  };
}
