/** Compares what a load received with the hashes of the files on the server. */
import { Refusal } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import type { FileEntry } from '../../../../contract/views.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { observed } from '../../../platform/async/batches.ts';
import { readDetails } from '../server/listing.ts';
import { inBatches, statCommands } from '../server/shell-functions.ts';
import { takeSnapshot } from '../server/snapshot.ts';
import { entryOf, statsAt } from '../sftp/paths.ts';
import { hashLargeFile, LARGE_BYTES } from './parallel-transfer.ts';

/** By absolute path on the server. */
type ByPath<Value> = Map<string, Value>;

async function hashesOf(remote: Remote, paths: string[]): Promise<ByPath<string>> {
  const found = await takeSnapshot(remote, paths);
  return new Map(
    paths.flatMap((path) => {
      const state = found.stateOf(path);
      return state.kind === 'file' ? [[path, state.sha256]] : [];
    }),
  );
}

async function firstHashes(remote: Remote, listed: ByPath<FileEntry>): Promise<ByPath<string>> {
  const [only] = listed.size === 1 ? listed : [];
  if (!only || only[1].size < LARGE_BYTES || remote.facts.sftpOnly)
    return hashesOf(remote, [...listed.keys()]);
  const hash = await hashLargeFile(remote, only[0]);
  return new Map(hash === undefined ? [] : [[only[0], hash]]);
}

async function detailsOf(remote: Remote, paths: string[]): Promise<ByPath<FileEntry>> {
  const { host, access, facts } = remote;
  if (facts.sftpOnly)
    return new Map([...(await statsAt(remote, paths))].map(([path, stats]) => [path, entryOf(path, stats)]));
  const script = inBatches(statCommands(facts).details, paths.map(quote)).join('\n');
  const { stdout } = await query(host, access, script);
  return new Map(readDetails(stdout.toString()).map((entry) => [entry.name, entry]));
}

/** The server hashes the listed files while they travel. Close it when the load ends. */
export class LoadVerifier {
  readonly #closed = new AbortController();
  readonly #remote: Remote;
  readonly #listed: ByPath<FileEntry>;
  readonly #hashes: Promise<ByPath<string>>;

  constructor(remote: Remote, listed: ByPath<FileEntry>) {
    const signal = AbortSignal.any([remote.access.signal, this.#closed.signal]);
    this.#remote = { ...remote, access: { ...remote.access, signal } };
    this.#listed = listed;
    this.#hashes = observed(firstHashes(this.#remote, listed));
  }

  /**
   * Returns the files that cannot be verified because they changed on the server meanwhile, as a log does.
   * Any other difference is damage, and is thrown.
   */
  async verify(received: ByPath<string>): Promise<string[]> {
    const first = await this.#hashes;
    const mismatched = [...new Set([...this.#listed.keys(), ...received.keys()])].filter(
      // A name that is not UTF-8 cannot be asked for, and the bridge leaves it out.
      (path) => !path.includes('\ufffd') && (!first.has(path) || first.get(path) !== received.get(path)),
    );
    if (mismatched.length === 0) return [];
    const second = await hashesOf(this.#remote, mismatched);
    const details = await detailsOf(this.#remote, mismatched);
    const differing = mismatched.filter((path) => second.get(path) !== received.get(path));
    const damaged = differing.find((path) => {
      const [then, now] = [this.#listed.get(path), details.get(path)];
      // Files under /proc have no size, and are made anew for each reader.
      if (now?.size === 0 && received.has(path)) return false;
      return (
        first.get(path) === second.get(path) && then?.size === now?.size && then?.mtimeMs === now?.mtimeMs
      );
    });
    if (damaged === undefined) return differing;
    const how = !received.has(damaged)
      ? 'did not arrive'
      : second.has(damaged)
        ? 'arrived with another hash than it has on the server'
        : 'arrived, but is no file on the server';
    throw new Refusal('file_failed', {
      owner: `Nothing was downloaded, because ${oneLine(damaged)} did not arrive as it is on the server. Try again.`,
      assistant: `Nothing was loaded: ${oneLine(damaged)} ${how}. Try again. If a folder keeps failing, load that file by itself or exclude it.`,
    });
  }

  close(): void {
    this.#closed.abort();
  }
}
