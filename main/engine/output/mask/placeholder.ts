export const PLACEHOLDERS = /\[masked:[\w-]{1,64}(?::[0-9a-f]{8})?\]/g;
export const UNFINISHED_PLACEHOLDER = /\[m(?:a|as|ask|aske|asked|asked:[\w:-]{0,73})?$/;
/** Stands in for each character of a placeholder while the rules look at a text. */
export const BLANK = '\ufffc';

export function placeholder(kind: string, hash?: string): string {
  return hash === undefined ? `[masked:${kind}]` : `[masked:${kind}:${hash}]`;
}

export function holdsPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDERS) >= 0;
}

export function blankPlaceholders(text: string): string {
  return text.includes('[masked:') ? text.replace(PLACEHOLDERS, (found) => BLANK.repeat(found.length)) : text;
}
