/** A client inside WSL starts the Windows bridge. It speaks of Linux paths, which Windows reaches through a share. */
import { readdirSync } from 'node:fs';
import { basename, dirname, posix, win32 } from 'node:path';
import { codeOf } from '../../main/contract/refusal.ts';

export interface Wsl {
  /** Linux's `/` as Windows spells it, such as \\wsl.localhost\Ubuntu\. */
  root: string;
  /** Linux paths: the account's home, and the folder that holds Windows' drives. */
  home: string;
  drives: string;
}

/** Windows' path for a Linux path that starts with `/` or `~`. Any other path means the same on both sides. */
export function fromWsl({ root, home, drives }: Wsl, given: string): string {
  const expanded = given.replace(/^~(?=\/|$)/, () => home);
  if (!expanded.startsWith('/')) return given;
  const path = posix.normalize(expanded);
  const [first = '', ...rest] = posix.relative(drives, path).split('/');
  return /^[a-z]$/.test(first) ? win32.join(`${first.toUpperCase()}:\\`, ...rest) : win32.join(root, path);
}

const SHARE = String.raw`^\\\\wsl(\$|\.localhost)\\[^\\]+`;

export const isOnWslShare = (path: string) => new RegExp(SHARE, 'i').test(path);

const HOME_ON_SHARE = new RegExp(String.raw`${SHARE}\\(home\\[^\\]+|root)(?=\\|$)`, 'i');

/** Stands for the home of every account in every distribution, under both names of the share. */
export const ANY_WSL_HOME = String.raw`\\wsl\any\home`;

export const withAnyWslHome = (path: string) => path.replace(HOME_ON_SHARE, () => ANY_WSL_HOME);

/** Windows cannot be relied on to say where a Linux link leads, but it marks one in its folder's listing. */
export class WslLinks {
  readonly #byFolder = new Map<string, Set<string>>();

  /** Whether the path is a link, or lies below one. */
  crosses(path: string): boolean {
    const folder = dirname(path);
    return folder !== path && (this.crosses(folder) || this.#linksIn(folder).has(basename(path)));
  }

  #linksIn(folder: string): Set<string> {
    let links = this.#byFolder.get(folder);
    if (links) return links;
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      links = new Set(entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => name));
    } catch (error) {
      if (!['ENOENT', 'ENOTDIR'].includes(String(codeOf(error)))) throw error;
      links = new Set();
    }
    this.#byFolder.set(folder, links);
    return links;
  }
}
