import { homedir } from 'node:os';
import { dirname, isAbsolute, parse, sep } from 'node:path';
import type { LocalEntry } from '../../main/contract/link.ts';
import { Refusal } from '../../main/contract/refusal.ts';
import { oneLine } from '../../main/contract/result.ts';
import { describeResolved } from '../../main/local-files/bounds.ts';
import { OutOfBounds } from './out-of-bounds.ts';
import { resolveOnDisk, isInside, type ResolvedPath } from '../../main/local-files/real-path.ts';
import { fromWsl, isOnWslShare, WslLinks, type Wsl } from './wsl.ts';

interface Grants {
  /** The bridge's working folder. */
  folder: string;
  roots: string[];
  ownerFolders: string[];
  ownFile: string;
  /** Set when the client runs inside WSL, and its roots and paths are Linux's. */
  wsl?: Wsl | undefined;
}

/** Does not normalise: what `..` means depends on the links before it. */
function absolute(path: string, folder: string): string {
  if (path === '~' || path.startsWith('~/') || path.startsWith(`~${sep}`)) return homedir() + path.slice(1);
  return isAbsolute(path) ? path : folder + sep + path;
}

/** A client with no project starts its servers in the home folder or the root of a disk. Nobody meant that as a grant. */
const isDefaultFolder = (folder: string, homes: string[]) =>
  dirname(folder) === folder ||
  homes.some((home) => isInside(resolveOnDisk(folder).end, resolveOnDisk(home).end));

/** Such as \\host\share\, for a Windows path that starts with no drive. */
const shareOf = (path: string) =>
  /^\\\\.*[^\\]/.exec(parse(path).root.replaceAll('/', sep).toLowerCase())?.[0];

/** Decides which paths on this computer an assistant's transfer may touch. */
export class Bounds {
  readonly #folder: string;
  readonly #allowed: string[];
  readonly #outOfBounds: OutOfBounds;
  readonly #shares: (string | undefined)[];
  readonly #wsl: Wsl | undefined;
  #wslLinks = new WslLinks();

  constructor({ folder, roots, ownerFolders, ownFile, wsl }: Grants) {
    this.#wsl = wsl;
    const homes = [homedir(), ...(wsl ? [fromWsl(wsl, '~')] : [])];
    const working = isDefaultFolder(folder, homes) ? [] : [folder];
    const own = roots.length > 0 ? roots.map((root) => this.#translate(root)) : working;
    const granted = [...own, ...ownerFolders.filter((path) => path.trim())];
    this.#folder = folder;
    this.#allowed = [...new Set(granted.map((path) => resolveOnDisk(absolute(path, folder)).end))];
    this.#outOfBounds = new OutOfBounds(this.#allowed, ownFile, homes);
    this.#shares = [folder, ...homes, ...granted, ...this.#allowed].map(shareOf);
  }

  allows(realPath: string): boolean {
    // Windows' comparison of paths ignores letter case, and WSL's disk does not.
    return this.#allowed.some(
      (folder) => isInside(folder, realPath) && (!this.#isInWsl(folder) || realPath.startsWith(folder)),
    );
  }

  /** Why a path is always out of bounds, if it is. */
  whyForbidden(path: string): string | undefined {
    const isLink = this.#isInWsl(path) && this.#wslLinks.crosses(path);
    return isLink ? 'a link inside WSL, or below one' : this.#outOfBounds.why(path);
  }

  /** Making or removing a link at this path would move something that is always out of bounds. */
  whyLinkIsForbidden(path: string): string | undefined {
    return this.#outOfBounds.leadsToForbidden(path)
      ? 'a link on the way to a place that is out of bounds'
      : undefined;
  }

  whyResolvedIsForbidden({ end, links }: ResolvedPath): string | undefined {
    return [end, ...links].map((path) => this.whyForbidden(path)).find(Boolean);
  }

  /** Resolves a path that the assistant gave, or refuses it. */
  describe(given: string): LocalEntry {
    if (given === '' || given.includes('\0')) {
      throw new Refusal('invalid_arguments', 'A local path cannot be empty or hold a NUL character.');
    }
    const wanted = absolute(this.#translate(given), this.#folder);
    const share = shareOf(wanted);
    // At the first look, Windows would log in to that computer with the owner's account.
    if (share && !this.#shares.includes(share))
      throw this.#forbid(`${oneLine(given)} is a network or device path outside the allowed folders.`);
    this.#wslLinks = new WslLinks();
    const resolved = resolveOnDisk(wanted);
    const path = resolved.end;
    const shown = oneLine(path === given ? given : `${given} (${path})`);
    const why = this.whyResolvedIsForbidden(resolved);
    if (why) throw this.#forbid(`${shown} is always out of bounds: it is ${why}. Use another path.`);
    if (!this.allows(path)) {
      throw this.#forbid(
        `${shown} is outside the folders that Gatehouse may touch on this computer. Use a path inside them, or ask the owner to add the folder in Gatehouse's settings.`,
      );
    }
    return describeResolved(given, resolved);
  }

  #translate(path: string): string {
    return this.#wsl ? fromWsl(this.#wsl, path) : path;
  }

  #isInWsl(path: string): boolean {
    return isOnWslShare(path) || (this.#wsl !== undefined && isInside(this.#wsl.root, path));
  }

  #forbid(cause: string): Refusal {
    const allowed = this.#allowed.map(oneLine).join(', ') || 'none, as the assistant has no project folder';
    return new Refusal('local_path_forbidden', `${cause}\nAllowed folders: ${allowed}`);
  }
}
