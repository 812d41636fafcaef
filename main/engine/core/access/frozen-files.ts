/** Local files as they were when first read, so that one approval covers the same bytes later and on every server. */
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { open as openFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import {
  CHUNK_BYTES,
  type BridgeParams,
  type Manifest,
  type TransferReport,
} from '../../../contract/link.ts';
import { codeOf, messageOf, Refusal } from '../../../contract/refusal.ts';
import { onAbort } from '../../platform/async/signals.ts';
import { NO_LOCAL_FILES, readLocal, type LocalFiles } from './local-files.ts';

interface Copy {
  file: string;
  report: TransferReport;
  /** For a folder that was listed. The file then holds its files' contents, one after another. */
  manifest: Manifest | undefined;
}

type Want = BridgeParams<'local/read'>['want'];

async function makeCopy(
  source: LocalFiles,
  request: BridgeParams<'local/startRead'>,
  file: string,
  signal: AbortSignal,
): Promise<Copy> {
  const started = await source['local/startRead'](request);
  const { manifest } = started;
  const entries = manifest?.entries.flatMap(({ kind }, index) => (kind === 'file' ? index : []));
  let want: Want = entries && { of: 'contents', entries };
  const whole: LocalFiles = {
    ...source,
    'local/startRead': () => Promise.resolve(started),
    'local/read'({ transfer }) {
      const asked = source['local/read']({ transfer, want });
      want = undefined;
      return asked;
    },
  };
  const report = await readLocal(whole, request, (chunks) =>
    pipeline(chunks, createWriteStream(file, { mode: 0o600 }), { signal }),
  );
  return { file, report, manifest };
}

async function* chunksOf({ file, manifest }: Copy, want: Want): AsyncGenerator<Buffer, undefined> {
  if (!manifest || !want) {
    yield* createReadStream(file, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>;
    return;
  }
  let offset = 0;
  const places = manifest.entries.map((entry) => ({
    start: offset,
    end: (offset += entry.kind === 'file' ? entry.size : 0),
  }));
  const handle = await openFile(file);
  try {
    for (const { start, end } of want.entries.flatMap((index) => places[index] ?? [])) {
      const hash = createHash('sha256');
      for (let at = start; at < end; at += CHUNK_BYTES) {
        const piece = Buffer.alloc(Math.min(CHUNK_BYTES, end - at));
        const { bytesRead } = await handle.read(piece, 0, piece.length, at);
        if (bytesRead < piece.length)
          throw new Refusal('file_failed', 'The copy of the folder is incomplete.');
        if (want.of === 'contents') yield piece;
        else hash.update(piece);
      }
      if (want.of === 'hashes') yield hash.digest();
    }
  } finally {
    await handle.close();
  }
}

/** Answers an equal request with the first answer. The allowed folders may change meanwhile, and are no part of it. */
function once<Request extends object, Result>(work: (request: Request) => Promise<Result>) {
  const answers = new Map<string, Promise<Result>>();
  return (request: Request) => {
    const key = JSON.stringify({ ...request, ownerFolders: undefined });
    const answer = answers.get(key) ?? work(request);
    answers.set(key, answer);
    return answer;
  };
}

/** `source` still decides what may be read. The copies lie in `folder` until `released`. */
export function frozenFiles(source: LocalFiles, folder: string, released: AbortSignal): LocalFiles {
  const copyOf = once(async (request: BridgeParams<'local/startRead'>): Promise<Copy> => {
    const file = join(folder, randomUUID());
    const remove = () => void rm(file, { force: true }).catch(() => undefined);
    try {
      const copy = await makeCopy(source, request, file, released);
      onAbort(released, remove);
      return copy;
    } catch (error) {
      remove();
      if (codeOf(error) !== 'ENOSPC') throw error;
      throw new Refusal(
        'file_failed',
        `This computer has no room for a copy of ${request.path}: ${messageOf(error)}`,
      );
    }
  });
  const open = new Map<number, { copy: Copy; chunks?: AsyncIterator<Buffer, undefined> }>();
  let last = 0;

  async function end(transfer: number): Promise<TransferReport | undefined> {
    const reading = open.get(transfer);
    open.delete(transfer);
    await reading?.chunks?.return?.();
    return reading?.copy.report;
  }
  const ended = () => new Refusal('file_failed', 'The transfer has ended.');

  return {
    ...NO_LOCAL_FILES,
    'local/describe': once((request: BridgeParams<'local/describe'>) => source['local/describe'](request)),
    async 'local/startRead'(request) {
      const copy = await copyOf(request);
      open.set(++last, { copy });
      return { transfer: last, manifest: copy.manifest };
    },
    async 'local/read'({ transfer, want }) {
      const reading = open.get(transfer);
      if (!reading) throw ended();
      if (want || !reading.chunks) {
        void reading.chunks?.return?.();
        reading.chunks = chunksOf(reading.copy, want);
      }
      return { data: (await reading.chunks.next()).value ?? Buffer.alloc(0) };
    },
    async 'local/finish'({ transfer }) {
      const report = await end(transfer);
      if (!report) throw ended();
      return report;
    },
    'local/abort': ({ transfer }) => end(transfer).then(() => ({})),
  };
}
