import { randomBytes } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import type { ExportFormat } from '../../../contract/history.ts';
import { messageOf } from '../../../contract/refusal.ts';
import type { TaskDetail } from '../../../contract/tasks.ts';
import type { Filter } from '../../platform/store/call-index.ts';
import type { StoredCall } from '../../platform/store/calls.ts';
import { entryOf, formats } from './formats.ts';
import type { History } from './history.ts';

const PAGE_CALLS = 200;
const CHUNK_CHARACTERS = 128 * 1024;

interface ExportRequest {
  filter: Filter;
  format: ExportFormat;
  file: string;
  task: TaskDetail | undefined;
}

/** Writes the file whole or not at all, and gives the number of calls in it. */
export async function exportCalls(
  history: History,
  { filter, format, file, task }: ExportRequest,
): Promise<number> {
  const read = await history.search(filter);
  let count = 0;

  async function* chunks() {
    let chunk = formats[format].head(task);
    let page: StoredCall[] = [];
    do {
      page = await read({ oldestFirst: true, past: page.at(-1)?.id ?? null, offset: 0, limit: PAGE_CALLS });
      for (const call of page) {
        chunk += formats[format].entry(entryOf(call, history.textsOf(call)));
        count++;
        if (chunk.length < CHUNK_CHARACTERS) continue;
        yield chunk;
        chunk = '';
      }
    } while (page.length === PAGE_CALLS);
    yield chunk;
  }

  // Not with `atomically`, which does not notice a failure of the stream that it is given.
  const partial = `${file}.${randomBytes(4).toString('hex')}.part`;
  try {
    await writeFile(partial, chunks(), { flag: 'wx', mode: 0o600, flush: true });
    await rename(partial, file);
    return count;
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    const cause = messageOf(error).replace(/, \w+ '.*/s, '');
    throw new Error(`Nothing was exported: ${file} cannot be written (${cause}).`, { cause: error });
  }
}
