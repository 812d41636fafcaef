// The criteria of a Match line.
import { matchesPatternList } from '../../policy/wildcard.ts';

export interface MatchFacts {
  host: string;
  originalhost: string;
  user: string;
  localuser: string;
  tagged: string;
  final: boolean;
}

function criteriaOf(words: string[]) {
  const criteria = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, not, written = '', joined] = /^(!?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const name = written.toLowerCase();
    const value = ['all', 'canonical', 'final'].includes(name) ? '' : (joined ?? rest.shift());
    criteria.push({ name, negated: not === '!', value });
  }
  return criteria;
}

function holds(name: string, value: string | undefined, facts: MatchFacts): boolean | undefined {
  if (value === undefined) return undefined;
  switch (name) {
    case 'all':
      return true;
    case 'canonical':
    case 'final':
      return facts.final;
    case 'host':
    case 'originalhost':
      return matchesPatternList(value.toLowerCase().split(','), facts[name].toLowerCase());
    case 'user':
    case 'localuser':
    case 'tagged':
      return matchesPatternList(value.split(','), facts[name]);
    default:
      return undefined;
  }
}

/** Undefined when the answer hangs on something that Gatehouse does not check, above all `exec`. */
export function matchHolds(words: string[], facts: MatchFacts): boolean | undefined {
  let decided = words.length > 0;
  for (const { name, negated, value } of criteriaOf(words)) {
    const result = holds(name, value, facts);
    if (result === negated) return false;
    if (result === undefined) decided = false;
  }
  return decided ? true : undefined;
}

export const asksForFinalPass = (words: string[]) => criteriaOf(words).some(({ name }) => name === 'final');
