import { dirname } from 'node:path';
import type { LocalEntry, TransferReport } from '../contract/link.ts';
import { ArchiveExtractor } from './archive-extractor.ts';
import type { Bounds } from './bounds.ts';
import { fileFailed } from './file-errors.ts';
import { describeAgain, type WriteRequest } from './file-writer.ts';
import { planFolder, type Addition } from './folder-plan.ts';
import { FolderTransaction } from './folder-transaction.ts';
import { Selection } from './selection.ts';
import { StagingFolder } from './staging-folder.ts';

function refuseFile({ path, kind }: LocalEntry, { replace }: WriteRequest): void {
  if (kind !== 'file' || replace) return;
  throw fileFailed(
    path,
    'it is a file, and the source is a folder. Use another name, or if_exists "replace"',
  );
}

export class FolderWriter {
  readonly #request: WriteRequest;
  readonly #selection: Selection;
  readonly #staging: StagingFolder;
  readonly #archive: ArchiveExtractor;

  constructor(destination: LocalEntry, bounds: Bounds, request: WriteRequest) {
    refuseFile(destination, request);
    this.#request = request;
    this.#selection = new Selection(destination.path, bounds, request.exclude);
    this.#staging = new StagingFolder(destination, bounds.allows(dirname(destination.path)));
    this.#archive = new ArchiveExtractor(this.#selection, this.#staging);
  }

  write(data: Buffer): void {
    this.#archive.write(data);
  }

  finish(): TransferReport {
    const { folder, bounds, leftOut } = this.#selection;
    const { replace, preserveTimes, mode, mtimeMs } = this.#request;
    const items = this.#archive.end();
    refuseFile(describeAgain(bounds, folder), this.#request);
    const { removals, additions } = planFolder(this.#selection, items, replace);
    const top: Addition = { path: folder, item: { kind: 'folder', mode, mtime: new Date(mtimeMs) } };
    new FolderTransaction(folder, this.#staging).apply(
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
