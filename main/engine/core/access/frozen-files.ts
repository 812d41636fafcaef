/** Local files as they were when first read, so that one approval covers the same bytes later and on every server. */
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CHUNK_BYTES, type BridgeParams, type TransferReport } from '../../../contract/link.ts';
import { codeOf, messageOf, Refusal } from '../../../contract/refusal.ts';
import { onAbort } from '../../platform/async/signals.ts';
import { NO_LOCAL_FILES, readLocal, type LocalFiles } from './local-files.ts';

interface Copy {
  file: string;
  report: TransferReport;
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
      const report = await readLocal(source, request, (chunks) =>
        pipeline(chunks, createWriteStream(file, { mode: 0o600 }), { signal: released }),
      );
      onAbort(released, remove);
      return { file, report };
    } catch (error) {
      remove();
      if (codeOf(error) !== 'ENOSPC') throw error;
      throw new Refusal(
        'file_failed',
        `This computer has no room for a copy of ${request.path}: ${messageOf(error)}`,
      );
    }
  });
  const open = new Map<number, { chunks: AsyncIterator<Buffer, undefined>; report: TransferReport }>();
  let last = 0;

  async function end(transfer: number): Promise<TransferReport | undefined> {
    const reading = open.get(transfer);
    open.delete(transfer);
    await reading?.chunks.return?.();
    return reading?.report;
  }
  const ended = () => new Refusal('file_failed', 'The transfer has ended.');

  return {
    ...NO_LOCAL_FILES,
    'local/describe': once((request: BridgeParams<'local/describe'>) => source['local/describe'](request)),
    async 'local/startRead'(request) {
      const { file, report } = await copyOf(request);
      async function* chunks(): AsyncGenerator<Buffer, undefined> {
        yield* createReadStream(file, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>;
      }
      open.set(++last, { chunks: chunks(), report });
      return { transfer: last };
    },
    async 'local/read'({ transfer }) {
      const reading = open.get(transfer);
      if (!reading) throw ended();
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
