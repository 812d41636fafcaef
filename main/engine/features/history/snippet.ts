import type { Term } from '../../platform/store/search-query.ts';

const CHARACTERS_BEFORE = 60;
const CHARACTERS = 200;
const NO_LETTER = String.raw`[^\p{L}\p{N}]`;

/** Without accents, like the index. */
const withoutAccents = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '');

/** Words hold only letters and digits, so they need no escaping. A whole word is preferred to a part of one. */
function patternsOf({ words }: Term): RegExp[] {
  const phrase = words.map(withoutAccents).join(`${NO_LETTER}{0,100}`);
  return [String.raw`(?<![a-z\d])${phrase}(?![a-z\d])`, phrase].map((source) => new RegExp(source, 'iu'));
}

function lineAround(text: string, folded: string, index: number): string {
  const above = folded.slice(0, index).split('\n');
  const line = text.split('\n')[above.length - 1] ?? '';
  const share = (above.at(-1)?.length ?? 0) / Math.max(1, withoutAccents(line).length);
  const start = Math.max(
    0,
    Math.min(Math.round(share * line.length) - CHARACTERS_BEFORE, line.length - CHARACTERS),
  );
  const end = start + CHARACTERS;
  return `${start > 0 ? '…' : ''}${line.slice(start, end).trim()}${end < line.length ? '…' : ''}`.toWellFormed();
}

/** The line of `parts` that shows why a call matched. A term that `shown` holds needs none. */
export function snippetOf(terms: Term[], shown: string, parts: () => string[]): string | undefined {
  const hidden = terms.map(patternsOf).find(([whole]) => !whole?.test(withoutAccents(shown)));
  if (!hidden) return undefined;
  const text = parts().join('\n');
  const folded = withoutAccents(text);
  for (const pattern of hidden) {
    const index = folded.search(pattern);
    if (index >= 0) return lineAround(text, folded, index);
  }
  return undefined;
}
