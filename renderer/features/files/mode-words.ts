/** Who may do what with an entry, in a few words. `mode` is octal text. */
export function accessInWords(mode: string): string {
  const bits = parseInt(mode, 8);
  if (bits & 0o002) return 'Anyone can change';
  if (bits & 0o004) return bits & 0o020 ? 'Group can change' : 'Anyone can read';
  if (bits & 0o020) return 'Group can change';
  return bits & 0o040 ? 'Group can read' : 'Private';
}
