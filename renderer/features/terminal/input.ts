/** Which keys belong to the window and not to the program, and what of a paste may pass. */

export type Shortcut = 'copy' | 'paste' | 'find' | 'new' | 'leave';

interface Keys {
  key: string;
  code: string;
  ctrlKey: boolean;
  shiftKey: boolean;
  altKey: boolean;
  metaKey: boolean;
}

const SHORTCUTS = new Map<string, Shortcut>([
  ['c', 'copy'],
  ['v', 'paste'],
  ['f', 'find'],
  ['t', 'new'],
  ['l', 'leave'],
]);

/** Ctrl with a letter is always the program's. The window takes Ctrl+Shift, or ⌘ on a Mac. */
export function shortcutOf(
  { key, code, ctrlKey, shiftKey, altKey, metaKey }: Keys,
  mac: boolean,
): Shortcut | null {
  if (altKey || !(mac ? metaKey && !ctrlKey : ctrlKey && shiftKey && !metaKey)) return null;
  // A layout without Latin letters goes by the key's position.
  const letter = /^[ -~]$/.test(key) ? key : code.replace('Key', '');
  return SHORTCUTS.get(letter.toLowerCase()) ?? null;
}

/** Without control characters, a paste cannot end its own brackets or press keys that it does not show. */
export const pasteable = (text: string) => text.replace(/(?![\t\n\r])\p{Cc}/gu, '');
