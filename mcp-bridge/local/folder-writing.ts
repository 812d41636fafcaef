import { dirname } from 'node:path';
import type { LocalEntry, TransferReport } from '../../main/contract/link.ts';
import { Archive } from './archive.ts';
import type { Bounds } from './bounds.ts';
import { failure } from './file-errors.ts';
import { describeAgain, type WriteRequest } from './file-writing.ts';
import { planPlacement, type Addition } from './placement.ts';
import { Rearrangement } from './rearrangement.ts';
import { Selection } from './selection.ts';
import { Staging } from './staging.ts';

function refuseFile({ path, kind }: LocalEntry, { replace }: WriteRequest): void {
  if (kind !== 'file' || replace) return;
  throw failure(path, 'it is a file, and the source is a folder. Use another name, or if_exists "replace"');
}

export class FolderWriting {
  readonly #request: WriteRequest;
  readonly #selection: Selection;
  readonly #staging: Staging;
  readonly #archive: Archive;

  constructor(destination: LocalEntry, bounds: Bounds, request: WriteRequest) {
    refuseFile(destination, request);
    this.#request = request;
    this.#selection = new Selection(destination.path, bounds, request.exclude);
    this.#staging = new Staging(destination, bounds.allows(dirname(destination.path)));
    this.#archive = new Archive(this.#selection, this.#staging);
  }

  write(data: Buffer): void {
    this.#archive.write(data);
  }

  finish(): TransferReport {
    const { folder, bounds, leftOut } = this.#selection;
    const { replace, preserveTimes, mode, mtimeMs } = this.#request;
    const items = this.#archive.end();
    refuseFile(describeAgain(bounds, folder), this.#request);
    const { removals, additions } = planPlacement(this.#selection, items, replace);
    const top: Addition = { path: folder, item: { kind: 'folder', mode, mtime: new Date(mtimeMs) } };
    new Rearrangement(folder, this.#staging).apply(
      { removals, additions: [top, ...additions] },
      preserveTimes,
    );
    const sizes = additions.flatMap(({ item }) => (item.kind === 'file' ? [item.size] : []));
    return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0), leftOut };
  }

  close(): void {
    this.#staging.remove();
  }
}
