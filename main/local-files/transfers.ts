/**
 * The `local/…` methods of one link. Disk work is synchronous on purpose: chunks keep their order, each
 * answer is the back-pressure, and neither a signal nor a lost link can stop a merge halfway.
 */
import {
  bridgeMethods,
  type BridgeMethod,
  type BridgeParams,
  type BridgeResult,
  type LocalFiles,
} from '../contract/link.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Bounds } from './bounds.ts';
import { withFileErrors, asRefusal, notFound } from './file-errors.ts';
import { FileWriter, type WriteRequest } from './file-writer.ts';
import { FolderWriter } from './folder-writer.ts';
import { ManifestReader } from './manifest-reader.ts';
import { LocalReader } from './reader.ts';
import { Selection } from './selection.ts';

export type BoundsFor = (ownerFolders: string[]) => Promise<Bounds>;

type Log = (message: string) => void;
type Transfer = LocalReader | ManifestReader | FileWriter | FolderWriter;
type Methods = {
  [Method in BridgeMethod]: (params: unknown) => BridgeResult<Method> | Promise<BridgeResult<Method>>;
};

interface OpenTransfer {
  /** After a failure, the refusal: chunks that were in flight, and a finish, must not succeed. */
  state: Transfer | Refusal;
  /** The path to name in an error; a read names the very file that failed. */
  destination?: string;
}

const noSuchTransfer = () => new Refusal('file_failed', 'The transfer has ended, or is of another kind.');

function release({ state }: OpenTransfer, log?: Log): void {
  try {
    if (!(state instanceof Refusal)) state.close();
  } catch {
    log?.('a temporary folder could not be removed');
  }
}

export class Transfers {
  readonly #boundsFor: BoundsFor;
  readonly #log: Log | undefined;
  readonly #open = new Map<number, OpenTransfer>();
  #last = 0;
  #closed = false;

  readonly methods: Methods = {
    'local/describe': async (params) => {
      const { path, ownerFolders } = bridgeMethods['local/describe'].params.parse(params);
      return (await this.#boundsFor(ownerFolders)).describe(path);
    },
    'local/startRead': (params) => this.#startRead(bridgeMethods['local/startRead'].params.parse(params)),
    'local/startWrite': (params) => this.#startWrite(bridgeMethods['local/startWrite'].params.parse(params)),
    'local/read': (params) => {
      const { transfer: id, want } = bridgeMethods['local/read'].params.parse(params);
      return this.#use(id, (transfer) => {
        if (!('read' in transfer)) throw noSuchTransfer();
        return { data: transfer.read(want) };
      });
    },
    'local/write': (params) => {
      const { transfer: id, data } = bridgeMethods['local/write'].params.parse(params);
      return this.#use(id, (transfer) => {
        if ('read' in transfer) throw noSuchTransfer();
        transfer.write(Buffer.from(data.buffer, data.byteOffset, data.length));
        return {};
      });
    },
    'local/finish': (params) => {
      const { transfer: id } = bridgeMethods['local/finish'].params.parse(params);
      try {
        return this.#use(id, (transfer) => transfer.finish());
      } finally {
        this.#end(id);
      }
    },
    'local/abort': (params) => {
      this.#end(bridgeMethods['local/abort'].params.parse(params).transfer);
      return {};
    },
  };

  constructor(boundsFor: BoundsFor, log?: Log) {
    this.#log = log;
    this.#boundsFor = boundsFor;
  }

  /** The methods for a caller in this process, which fail as they would over a link. */
  inProcess(): LocalFiles {
    const promised = Object.entries(this.methods).map(([name, method]) => [
      name,
      (params: unknown) =>
        new Promise((settle) => settle(method(params))).catch((error: unknown) => {
          throw asRefusal(error);
        }),
    ]);
    return Object.fromEntries(promised) as LocalFiles;
  }

  close(): void {
    this.#closed = true;
    for (const id of this.#open.keys()) this.#end(id);
  }

  async #startRead({ path: given, ownerFolders, exclude, manifest }: BridgeParams<'local/startRead'>) {
    const bounds = await this.#boundsFor(ownerFolders);
    const { path, kind } = bounds.describe(given);
    if (kind === 'missing') throw notFound(path);
    if (manifest && kind === 'folder') {
      const state = new ManifestReader(new Selection(path, bounds, exclude), manifest.gitignore);
      return { ...this.#begin({ state }), manifest: state.manifest };
    }
    return this.#begin({
      state: new LocalReader(kind === 'file' ? path : new Selection(path, bounds, exclude)),
    });
  }

  async #startWrite(request: WriteRequest) {
    const bounds = await this.#boundsFor(request.ownerFolders);
    const destination = bounds.describe(request.path);
    const Writer = request.kind === 'file' ? FileWriter : FolderWriter;
    const state = withFileErrors(destination.path, () => new Writer(destination, bounds, request));
    return this.#begin({ state, destination: destination.path });
  }

  #begin(open: OpenTransfer) {
    const transfer = ++this.#last;
    this.#open.set(transfer, open);
    // The link may have gone while the client was asked for its roots.
    if (this.#closed) this.#end(transfer);
    return { transfer };
  }

  #use<Result>(id: number, work: (transfer: Transfer) => Result): Result {
    const open = this.#open.get(id);
    if (!open) throw noSuchTransfer();
    if (open.state instanceof Refusal) throw open.state;
    try {
      return work(open.state);
    } catch (error) {
      release(open, this.#log);
      open.state = asRefusal(error, open.destination);
      throw open.state;
    }
  }

  #end(id: number): void {
    const open = this.#open.get(id);
    if (open) release(open, this.#log);
    this.#open.delete(id);
  }
}
