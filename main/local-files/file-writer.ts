import { fchmodSync, fchownSync, fsyncSync, futimesSync, mkdirSync, renameSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { BridgeParams, LocalEntry, TransferReport } from '../contract/link.ts';
import type { Bounds } from './bounds.ts';
import { fileFailed } from './file-errors.ts';
import { entryAt } from './real-path.ts';
import { StagingFolder } from './staging-folder.ts';

export type WriteRequest = BridgeParams<'local/startWrite'>;

/** A long load gives the path time to change, for instance into a link that leads elsewhere. */
export function describeAgain(bounds: Bounds, path: string): LocalEntry {
  const now = bounds.describe(path);
  if (now.path !== path) throw fileFailed(path, 'it became a link during the load');
  return now;
}

function refuseFolder({ path, kind }: LocalEntry): void {
  if (kind !== 'folder') return;
  throw fileFailed(path, 'it is a folder, and the source is a file. Give the name that the copy should have');
}

function keepOwner(fd: number, uid: number, gid: number): void {
  try {
    fchownSync(fd, uid, gid);
  } catch {
    // Only root may give a file away. For anyone else the new file is their own, as after any editor's save.
  }
}

const FLUSH_BYTES = 16 * 1024 * 1024;

/** On a descriptor of its own, so that the last `fsync`, which decides, still hears of any failure. */
async function flushEarly(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.datasync().finally(() => handle.close());
}

export class FileWriter {
  readonly #request: WriteRequest;
  readonly #bounds: Bounds;
  readonly #path: string;
  readonly #staging: StagingFolder;
  readonly #staged: string;
  #bytes = 0;
  /** The disk starts on a large file while the rest arrives. Windows cannot rename a file that is open. */
  #flushAt = process.platform === 'win32' ? Infinity : FLUSH_BYTES;

  constructor(destination: LocalEntry, bounds: Bounds, request: WriteRequest) {
    refuseFolder(destination);
    this.#request = request;
    this.#bounds = bounds;
    this.#path = destination.path;
    this.#staging = new StagingFolder(destination, true);
    try {
      this.#staged = this.#staging.startFile(request.mode);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  write(data: Buffer): void {
    this.#staging.append(data);
    this.#bytes += data.length;
    if (this.#bytes < this.#flushAt) return;
    this.#flushAt = Infinity;
    flushEarly(this.#staged).then(
      () => (this.#flushAt = this.#bytes + FLUSH_BYTES),
      () => undefined,
    );
  }

  finish(): TransferReport {
    refuseFolder(describeAgain(this.#bounds, this.#path));
    const old = entryAt(this.#path);
    this.#staging.endFile((fd) => {
      if (old) {
        keepOwner(fd, old.uid, old.gid);
        fchmodSync(fd, old.mode & 0o777);
      }
      if (this.#request.preserveTimes) futimesSync(fd, new Date(), new Date(this.#request.mtimeMs));
      fsyncSync(fd);
    });
    mkdirSync(dirname(this.#path), { recursive: true });
    renameSync(this.#staged, this.#path);
    return { files: 1, bytes: this.#bytes, leftOut: [] };
  }

  close(): void {
    this.#staging.remove();
  }
}
