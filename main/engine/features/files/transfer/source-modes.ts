import { posix } from 'node:path';
import type { ListedItem } from './local-folder.ts';

/**
 * Windows has no modes, and reports 0666 for folders and files alike. A folder that nobody may enter gives it
 * away: it and its files get the modes that they would have on Linux. `items` include the top folder, `.`.
 */
export function withPosixModes(items: ListedItem[]): ListedItem[] {
  const modeless = new Set(
    items.filter(({ kind, mode }) => kind === 'folder' && !(mode & 0o111)).map(({ name }) => name),
  );
  return items.map((item) => {
    const { kind, name, mode } = item;
    if (modeless.has(name)) return { ...item, mode: (mode | ((mode & 0o444) >> 2)) & 0o755 };
    return kind === 'file' && modeless.has(posix.dirname(name)) ? { ...item, mode: mode & 0o755 } : item;
  });
}
