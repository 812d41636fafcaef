/** What a person or an assistant types in a search. It never reaches the index as syntax. */

export interface Term {
  /** Words that must stand next to each other, such as those of a path. */
  words: string[];
  /** The last word may go on. */
  isPrefix: boolean;
}

/** A shorter beginning would stand for a large part of all words. */
const MIN_PREFIX_LENGTH = 2;
const MIN_PART_LENGTH = 3;
/** Scripts that put no space between words, or before a particle. Each character counts as a word. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]\p{M}*/gu;
/** SQLite would take a symbol that is newer than its tables, such as an emoji, for a letter. */
const SYMBOL = /[^\0-\x7f\p{L}\p{N}\p{M}]\p{M}*/gu;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;

/** Begins the words by which the index filters. As a symbol, it is taken out of all text, so none can pose as one. */
export const TOKEN_PREFIX = '§';

/** Text as the index takes it. */
export function normalizeForIndex(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text;
  return text.replace(SYMBOL, ' ').normalize('NFKC').replace(UNSPACED, ' $& ');
}

export const wordsOf = (text: string): string[] => normalizeForIndex(text).match(WORD) ?? [];

/** The parts of words such as photo1 and siteBackup, so that each can be found by itself. */
export const partsOfWords = (text: string): string[] =>
  wordsOf(text).flatMap((word) => {
    const parts = word.split(/(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})|(?<=\p{Ll})(?=\p{Lu})/u);
    return parts.length > 1 ? parts.filter((part) => part.length >= MIN_PART_LENGTH) : [];
  });

export const asPrefix = (term: Term): Term => ({
  ...term,
  isPrefix: term.isPrefix || (term.words.at(-1)?.length ?? 0) >= MIN_PREFIX_LENGTH,
});

/** Double quotes hold words together, and a `*` at the end lets a word go on. All other symbols only separate. */
export function termsOf(query: string): Term[] {
  return (query.match(/["“„][^"“”]*["“”]\*?|\S+/g) ?? []).flatMap((text) => {
    const term = { words: wordsOf(text), isPrefix: false };
    if (term.words.length === 0) return [];
    return /[\p{L}\p{N}\p{M}]["”]?\*$/u.test(text) ? asPrefix(term) : term;
  });
}

export const phraseOf = ({ words, isPrefix }: Term) => `"${words.join(' ')}"${isPrefix ? '*' : ''}`;
