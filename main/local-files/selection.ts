import { join } from 'node:path';
import picomatch from 'picomatch';
import { exclusion } from '../contract/exclude.ts';
import { limits } from '../contract/limits.ts';
import { Refusal } from '../contract/refusal.ts';
import { oneLine } from '../contract/result.ts';
import type { Bounds } from './bounds.ts';
import { linkAt } from './real-path.ts';
import { NOT_ON_WINDOWS, windowsRefuses } from './windows-names.ts';

/** Which entries of a folder take part in a transfer. A name is relative to the folder, with slashes. */
export class Selection {
  readonly folder: string;
  readonly bounds: Bounds;
  readonly leftOut: string[] = [];
  /** Looks at this name alone: callers do not descend into what is excluded. */
  readonly excludes: (name: string) => boolean;
  #entries = 0;

  constructor(folder: string, bounds: Bounds, exclude: string[]) {
    this.folder = folder;
    this.bounds = bounds;
    this.excludes = exclusion(exclude, picomatch);
  }

  pathOf(name: string): string {
    return join(this.folder, name);
  }

  /** Why an entry can never be transferred, if so. */
  skipReason(name: string): string | undefined {
    if (name.includes('\uFFFD')) return 'its name is not UTF-8';
    if (windowsRefuses(name.split('/'))) return NOT_ON_WINDOWS;
    const path = this.pathOf(name);
    const asLink = this.bounds.whyLinkIsForbidden(path);
    return this.bounds.whyForbidden(path) ?? (asLink && linkAt(path) ? asLink : undefined);
  }

  leaveOut(name: string, why: string): void {
    this.leftOut.push(`${oneLine(name)}: ${why}`);
  }

  count(): void {
    if (++this.#entries <= limits.folderEntries) return;
    throw new Refusal(
      'limit_exceeded',
      `The folder holds more than ${limits.folderEntries} entries. Leave some out with exclude, or transfer it in parts.`,
    );
  }
}
