/** Others' text, made fit for one line of a sentence. */
export function excerpt(text: string, limit = 100): string {
  const line = text.slice(0, limit).replace(/\s+/g, ' ').toWellFormed();
  return text.length > limit ? `${line}…` : line;
}

export function listed(names: readonly string[], whenEmpty = 'what it is given', most = 4): string {
  const shown = names.slice(0, most).map((name) => excerpt(name));
  if (names.length > shown.length) shown.push(`${names.length - shown.length} more`);
  const last = shown.pop() ?? whenEmpty;
  return shown.length > 0 ? `${shown.join(', ')} and ${last}` : last;
}

/** Names are kept in space-separated tables, which read better than arrays of short strings. */
export const nameSet = (names: string): ReadonlySet<string> => new Set(names.split(/\s+/).filter(Boolean));
