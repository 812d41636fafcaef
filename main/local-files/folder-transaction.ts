import { chmodSync, lstatSync, lutimesSync, mkdirSync, renameSync, rmdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../contract/refusal.ts';
import { withFileErrors, asRefusal, fileFailed } from './file-errors.ts';
import type { Addition, FolderPlan } from './folder-plan.ts';
import { entryAt, isInside } from './real-path.ts';
import type { StagingFolder } from './staging-folder.ts';

const OWNER = 0o700;

function identityOf(path: string): string {
  const { dev, ino } = lstatSync(path, { bigint: true });
  return `${dev}:${ino}`;
}

/** Carries out a folder's plan, and rolls it back if a step fails. What it removes is moved to the staging folder. */
export class FolderTransaction {
  readonly #folder: string;
  readonly #staging: StagingFolder;
  readonly #undo: (() => void)[] = [];
  /** Read-only folders stay writable until the end; these are the modes that they get then. */
  readonly #finalModes = new Map<string, number>();
  readonly #unlocked = new Set<string>();
  readonly #placed = new Set<string>();
  readonly #spellings = new Map<string, string>();

  constructor(folder: string, staging: StagingFolder) {
    this.#folder = folder;
    this.#staging = staging;
  }

  apply({ removals, additions }: FolderPlan, preserveTimes: boolean): void {
    try {
      for (const path of removals) withFileErrors(path, this.#remove.bind(this, path));
      this.#makeParents(dirname(this.#folder));
      for (const addition of additions) withFileErrors(addition.path, this.#add.bind(this, addition));
      for (const { path, item } of preserveTimes ? additions : []) {
        if (item.mtime) lutimesSync(path, new Date(), item.mtime);
      }
      const deepestFirst = [...this.#finalModes].sort(([a], [b]) => b.length - a.length);
      for (const [path, mode] of deepestFirst) this.#changeMode(path, mode);
    } catch (error) {
      throw this.#rollBack(asRefusal(error));
    }
  }

  #rollBack({ code, message }: Refusal): Refusal {
    let whole = true;
    for (const step of this.#undo.reverse()) {
      try {
        step();
      } catch {
        whole = false;
      }
    }
    const state = whole
      ? 'The destination is as it was.'
      : `The destination could not be put back in full; the files that it lacks are in ${this.#staging.keep()}.`;
    return new Refusal(code, `${message} ${state}`);
  }

  #add({ path, item }: Addition): void {
    const existing = entryAt(path);
    const sameButForCase = this.#spellings.get(path.toLowerCase()) ?? path;
    this.#spellings.set(path.toLowerCase(), path);
    const isTaken = existing && sameButForCase !== path && identityOf(sameButForCase) === identityOf(path);
    if (existing?.isDirectory() && item.kind === 'folder' && !isTaken) return;
    // The plan leaves only old files in the way, unless the disk takes two names for one.
    if (existing && (existing.isDirectory() || this.#placed.has(identityOf(path)))) {
      throw fileFailed(
        path,
        'two entries from the server lead to this name, by letter case or through a link. Leave one out with exclude',
      );
    }
    if (existing) this.#remove(path);
    if (item.kind === 'folder') this.#makeFolder(path, item.mode);
    else this.#move(item.kind === 'file' ? item.staged : this.#stageLink(item.target), path);
    this.#placed.add(identityOf(path));
  }

  #stageLink(target: string): string {
    const staged = this.#staging.newPath();
    symlinkSync(target, staged);
    return staged;
  }

  #makeParents(path: string): void {
    if (entryAt(path)) return;
    this.#makeParents(dirname(path));
    this.#makeFolder(path, 0o777);
  }

  #makeFolder(path: string, mode: number): void {
    this.#unlock(dirname(path));
    mkdirSync(path, (mode & 0o777) | OWNER);
    this.#undo.push(rmdirSync.bind(null, path));
    const withheld = OWNER & ~mode;
    if (withheld) this.#finalModes.set(path, lstatSync(path).mode & ~withheld);
  }

  #remove(path: string): void {
    // Moving a folder rewrites its entry for "..", so it must be writable itself.
    if (lstatSync(path).isDirectory()) this.#unlock(path);
    this.#move(path, this.#staging.newPath());
    this.#finalModes.delete(path);
    this.#unlocked.delete(path);
  }

  #move(from: string, to: string): void {
    for (const path of [from, to]) this.#unlock(dirname(path));
    renameSync(from, to);
    this.#undo.push(renameSync.bind(null, to, from));
  }

  #unlock(folder: string): void {
    if (this.#unlocked.has(folder) || !isInside(this.#folder, folder)) return;
    this.#unlocked.add(folder);
    const { mode } = lstatSync(folder);
    if ((mode & OWNER) === OWNER) return;
    this.#changeMode(folder, mode | OWNER);
    this.#finalModes.set(folder, mode);
  }

  #changeMode(path: string, mode: number): void {
    const before = lstatSync(path).mode;
    chmodSync(path, mode & 0o7777);
    this.#undo.push(chmodSync.bind(null, path, before & 0o7777));
  }
}
