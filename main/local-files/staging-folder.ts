import {
  accessSync,
  closeSync,
  constants,
  mkdtempSync,
  openSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { LocalEntry } from '../contract/link.ts';
import { fileFailed } from './file-errors.ts';
import { nearestExisting } from './real-path.ts';

export const STAGING_PREFIX = '.gatehouse-load-';

function canRenameFrom(parent: string, folder: string): boolean {
  try {
    accessSync(parent, constants.W_OK);
    return statSync(parent).dev === statSync(folder).dev;
  } catch {
    return false;
  }
}

/**
 * A private folder on the destination's disk, where a load waits until it is whole. Its files are
 * numbered, so no name from a server is used before the whole archive has been checked.
 */
export class StagingFolder {
  readonly #folder: string;
  #names = 0;
  #open: number | undefined;
  #kept = false;

  constructor(destination: LocalEntry, parentIsAllowed: boolean) {
    // Missing parents are made only at the end, so that an abort leaves none behind.
    const parent = nearestExisting(dirname(destination.path));
    if (!statSync(parent).isDirectory()) throw fileFailed(destination.path, `${parent} is not a folder`);
    const within =
      destination.kind === 'folder' && !(parentIsAllowed && canRenameFrom(parent, destination.path));
    this.#folder = mkdtempSync(join(within ? destination.path : parent, STAGING_PREFIX));
  }

  newPath(): string {
    return join(this.#folder, String(++this.#names));
  }

  /** Starts the file that `append` writes to. The umask applies; the setuid, setgid and sticky bits are dropped. */
  startFile(mode: number): string {
    this.endFile();
    const path = this.newPath();
    this.#open = openSync(path, 'wx', mode & 0o777);
    return path;
  }

  append(data: Buffer): void {
    if (this.#open === undefined) throw new Error('no file is being written');
    writeFileSync(this.#open, data);
  }

  endFile(beforeClosing?: (fd: number) => void): void {
    const fd = this.#open;
    if (fd === undefined) return;
    this.#open = undefined;
    try {
      beforeClosing?.(fd);
    } finally {
      closeSync(fd);
    }
  }

  /** Spares the folder, because it holds the only copy of something. Returns where it is. */
  keep(): string {
    this.#kept = true;
    return this.#folder;
  }

  remove(): void {
    try {
      this.endFile();
    } finally {
      if (!this.#kept) rmSync(this.#folder, { recursive: true, force: true });
    }
  }
}
