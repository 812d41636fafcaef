import { copyFileSync, linkSync } from 'node:fs';
import { posix } from 'node:path';
import { Parser, type ReadEntry } from 'tar';
import { namesOf, paxNames, type PaxNames } from '../contract/pax-names.ts';
import { messageOf, Refusal } from '../contract/refusal.ts';
import { oneLine } from '../contract/result.ts';
import type { Selection } from './selection.ts';
import type { StagingFolder } from './staging-folder.ts';

const LONGEST_NAME = 4096;

export type ArchiveItem =
  | { kind: 'folder'; mode: number; mtime?: Date }
  | { kind: 'file'; staged: string; size: number; mtime?: Date }
  | { kind: 'link'; target: string; mtime?: Date }
  | { kind: 'leftOut' };

export function unsafeEntry(name: string, cause: string): Refusal {
  return new Refusal(
    'local_path_forbidden',
    `Nothing was loaded: the entry "${oneLine(name)}" from the server ${cause}.`,
  );
}

function damagedArchive(cause: string): Refusal {
  return new Refusal('file_failed', `Nothing was loaded: the archive from the server ${oneLine(cause)}.`);
}

/** The name relative to the destination; empty for the top folder. */
function safeName(path: string): string {
  if (path.length > LONGEST_NAME) throw damagedArchive(`has a name of more than ${LONGEST_NAME} characters`);
  const parts = path.split('/').filter((part) => part !== '' && part !== '.');
  if (posix.isAbsolute(path)) throw unsafeEntry(path, 'has an absolute path');
  if (parts.includes('..')) throw unsafeEntry(path, 'has ".." in its path');
  return parts.join('/');
}

/** Takes in an untrusted tar stream: contents go to the staging folder, names stay in memory. */
export class ArchiveExtractor {
  readonly #items = new Map<string, ArchiveItem>();
  readonly #parser = new Parser({ strict: true, brotli: false, zstd: false });
  readonly #selection: Selection;
  readonly #staging: StagingFolder;
  #paxNames: PaxNames = {};
  #complete = false;

  constructor(selection: Selection, staging: StagingFolder) {
    this.#selection = selection;
    this.#staging = staging;
    // Each entry is consumed at once, so the parser calls these, and they throw, inside `write`.
    const take = (entry: ReadEntry) => {
      this.#take(entry);
      entry.resume();
    };
    this.#parser.on('entry', take);
    this.#parser.on('ignoredEntry', take);
    this.#parser.on('meta', (text: string) => (this.#paxNames = paxNames(text)));
    this.#parser.on('eof', () => (this.#complete = true));
    this.#parser.on('error', (error: unknown) => {
      throw damagedArchive(`is damaged (${messageOf(error)})`);
    });
  }

  write(data: Buffer): void {
    if (!this.#complete) this.#parser.write(data);
  }

  /** Every entry by name, parents before their children. */
  end(): Map<string, ArchiveItem> {
    // Only the end marker tells a whole archive from one that was cut between two entries.
    if (!this.#complete) throw damagedArchive('is cut short');
    this.#staging.endFile();
    return this.#items;
  }

  #take(entry: ReadEntry): void {
    if (entry.meta) throw damagedArchive('has an oversized header');
    const { path, linkpath: target } = namesOf(entry, this.#paxNames);
    const name = safeName(path);
    this.#paxNames = {};
    if (name === '') {
      if (entry.type === 'Directory') return;
      throw unsafeEntry(entry.path, 'would take the place of the destination');
    }
    if (!this.#enterParents(name) || !this.#admit(name)) return;
    const earlier = this.#items.get(name);
    const item = this.#itemOf(entry, name, target);
    if (earlier?.kind === 'link' && item.kind !== 'link')
      throw unsafeEntry(name, 'would be written through a link');
    if (earlier && earlier.kind !== item.kind)
      throw unsafeEntry(name, 'comes twice, as different kinds of thing');
    this.#items.set(name, item);
  }

  /** Records the folders above a name, which an archive need not list. False if one of them takes no part. */
  #enterParents(name: string): boolean {
    const parent = posix.dirname(name);
    if (parent === '.') return true;
    const known = this.#items.get(parent);
    if (known?.kind === 'link') throw unsafeEntry(name, 'would be written through a link');
    if (known?.kind === 'file') throw damagedArchive(`has "${parent}" as both a file and a folder`);
    if (known) return known.kind === 'folder';
    if (!this.#enterParents(parent) || !this.#admit(parent)) return false;
    this.#items.set(parent, { kind: 'folder', mode: 0o777 });
    return true;
  }

  #admit(name: string): boolean {
    if (this.#items.get(name)?.kind === 'leftOut' || this.#selection.excludes(name)) return false;
    this.#selection.count();
    const skipReason = this.#selection.skipReason(name);
    if (skipReason) this.#items.set(name, this.#leaveOut(name, skipReason));
    return !skipReason;
  }

  #itemOf(entry: ReadEntry, name: string, target: string): ArchiveItem {
    const mtime = Number.isFinite(entry.mtime?.getTime()) ? entry.mtime : undefined;
    switch (entry.type) {
      case 'Directory':
        return { kind: 'folder', mode: entry.mode ?? 0o777, mtime };
      case 'SymbolicLink':
        if (target.length > LONGEST_NAME) throw damagedArchive(`has an overlong link at "${name}"`);
        return { kind: 'link', target, mtime };
      case 'Link':
        return this.#hardLink(name, safeName(target));
      case 'File':
      case 'OldFile':
      case 'ContiguousFile': {
        const staged = this.#staging.startFile(entry.mode ?? 0o666);
        entry.on('data', (data) => {
          this.#staging.append(data);
        });
        return { kind: 'file', staged, size: entry.size, mtime };
      }
      case 'CharacterDevice':
      case 'BlockDevice':
      case 'FIFO':
        return this.#leaveOut(name, 'a pipe or a device');
      default:
        return this.#leaveOut(name, `an unsupported kind of entry (${entry.type})`);
    }
  }

  #hardLink(name: string, originalName: string): ArchiveItem {
    const original = this.#items.get(originalName);
    if (original?.kind === 'link') return original;
    if (original?.kind !== 'file') {
      return this.#leaveOut(name, `a hard link to ${oneLine(originalName)}, which was not loaded`);
    }
    const staged = this.#staging.newPath();
    try {
      linkSync(original.staged, staged);
    } catch {
      // Not every disk has hard links.
      copyFileSync(original.staged, staged);
    }
    return { ...original, staged };
  }

  #leaveOut(name: string, why: string): ArchiveItem {
    this.#selection.leaveOut(name, why);
    return { kind: 'leftOut' };
  }
}
