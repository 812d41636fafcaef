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

/** Longer than any placeholder, also in UTF-16. */
const OVERLAP = 200;

/** Looks for a placeholder in a file's bytes. UTF-16 spells one with a NUL beside each character. */
export class PlaceholderWatch {
  found: string | undefined;
  #tail = '';

  push(chunk: Buffer): void {
    const isSuspect = chunk.includes('[masked:') || chunk.includes('[\0m\0a\0');
    const text = this.#tail + chunk.toString('latin1', 0, isSuspect ? chunk.length : OVERLAP);
    this.found ??= text.match(PLACEHOLDERS)?.[0];
    if (text.includes('[\0m\0a\0')) this.found ??= text.replaceAll('\0', '').match(PLACEHOLDERS)?.[0];
    this.#tail = (this.#tail + chunk.toString('latin1', Math.max(0, chunk.length - OVERLAP))).slice(-OVERLAP);
  }
}
