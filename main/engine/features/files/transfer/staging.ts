/** Local copies of what is to be uploaded, so that the bytes which the owner approves are the bytes that are sent. */
import { closeSync, createWriteStream, openSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CHUNK_BYTES, type BridgeParams } from '../../../../contract/link.ts';
import type { Job } from '../../../core/jobs/job.ts';
import { PlaceholderWatch } from '../../../platform/output/index.ts';
import { inspectArchive, type Item } from './archive.ts';
import { hashChunks } from './hashing.ts';
import { readLocal, type LocalFiles } from '../../../core/access/local-files.ts';
import { sha256 } from '../server/snapshot.ts';

export interface Examined {
  sha256: string;
  /** The first `[masked:…]` in a local file. */
  placeholder?: string | undefined;
}

export type Payload = Examined & { size: number } & ({ bytes: Buffer } | { file: string });

export const payloadOf = (bytes: Buffer): Payload => ({ size: bytes.length, sha256: sha256(bytes), bytes });

export const bytesOf = async (payload: Payload) =>
  'bytes' in payload ? payload.bytes : readFile(payload.file);

export interface StagingOptions {
  job: Job;
  local: LocalFiles;
  source: BridgeParams<'local/startRead'>;
  /** Empty and private. */
  folder: string;
}

export async function stageFile({ job, local, source, folder }: StagingOptions): Promise<Payload> {
  const file = join(folder, 'file');
  let digest = '';
  const watch = new PlaceholderWatch();
  let size = 0;
  async function* measured(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      watch.push(chunk);
      size += chunk.length;
      yield chunk;
    }
  }
  async function* hashed(chunks: AsyncIterable<Buffer>) {
    digest = yield* hashChunks(measured(chunks));
  }
  await readLocal(local, source, (chunks) =>
    pipeline(hashed(chunks), createWriteStream(file, { mode: 0o600, highWaterMark: 4 * CHUNK_BYTES }), {
      signal: job.signal,
    }),
  );
  return { size, sha256: digest, placeholder: watch.found, file };
}

export type StagedItem = Item & Examined;

export function requireName(name: string): void {
  if (/(^|\/)\.{0,2}(\/|$)/.test(name)) throw new Error(`"${name}" is no name in a folder.`);
}

/** Copies all of a folder from its tar stream, into a single file. */
export async function stageFolder(
  staging: StagingOptions,
): Promise<{ items: StagedItem[]; leftOut: string[] }> {
  const items: StagedItem[] = [];
  const file = join(staging.folder, 'contents');
  const fd = openSync(file, 'wx', 0o600);
  let offset = 0;
  let watch = new PlaceholderWatch();
  const { leftOut } = await readLocal(staging.local, staging.source, async (chunks) => {
    const passing = inspectArchive(chunks, {
      content: (_entry, chunk) => {
        writeFileSync(fd, chunk);
        watch.push(chunk);
      },
      done: ({ entry, name, sha256 }) => {
        requireName(name);
        const common = {
          name,
          sha256,
          mode: (entry.mode ?? 0o644) & 0o777,
          mtimeMs: entry.mtime?.getTime() ?? Date.now(),
        };
        if (entry.type === 'Directory') items.push({ ...common, kind: 'folder' });
        else if (entry.type === 'SymbolicLink')
          items.push({ ...common, kind: 'link', target: entry.linkpath ?? '' });
        else
          items.push({ ...common, kind: 'file', file, offset, size: entry.size, placeholder: watch.found });
        offset += entry.size;
        watch = new PlaceholderWatch();
      },
    });
    while (!(await passing.next()).done) staging.job.signal.throwIfAborted();
  }).finally(() => closeSync(fd));
  return { items, leftOut };
}
