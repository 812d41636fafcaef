import { randomBytes } from 'node:crypto';
import { open, rename, rm, stat, type FileHandle } from 'node:fs/promises';
import { CHUNK_BYTES } from '../../../contract/link.ts';
import { codeOf, messageOf, Refusal } from '../../../contract/refusal.ts';
import type { LocalFiles } from '../../core/access/local-files.ts';

/** One transfer of a file that the owner chose in a dialog. A folder from a server is kept as its tar stream. */
export function chosenFile(direction: 'read' | 'write'): LocalFiles {
  let handle: FileHandle | undefined;
  let paths: { partial: string; final: string } | undefined;
  let bytes = 0;
  let last: Promise<unknown> = Promise.resolve();
  const inOrder = <T>(work: () => Promise<T>): Promise<T> => {
    const done = last.then(work).catch((error: unknown) => {
      throw new Refusal(
        codeOf(error) === 'ENOENT' ? 'not_found' : 'file_failed',
        `On this computer: ${messageOf(error)}`,
      );
    });
    last = done.catch(() => undefined);
    return done;
  };
  return {
    'local/describe': ({ path }) =>
      inOrder(async () => {
        // The dialog has asked already whether to replace a file that is there.
        if (direction === 'write') return { path, kind: 'missing', size: 0, mode: 0, mtimeMs: 0 };
        const found = await stat(path);
        if (!found.isFile()) throw new Error(`${path} is not a file.`);
        return { path, kind: 'file', size: found.size, mode: found.mode & 0o777, mtimeMs: found.mtimeMs };
      }),
    'local/startRead': ({ path }) =>
      inOrder(async () => {
        handle = await open(path);
        return { transfer: 0 };
      }),
    'local/read': () =>
      inOrder(async () => {
        const read = await handle?.read(Buffer.alloc(CHUNK_BYTES));
        return { data: read?.buffer.subarray(0, read.bytesRead) ?? Buffer.alloc(0) };
      }),
    'local/startWrite': ({ path, mode, kind }) =>
      inOrder(async () => {
        paths = { partial: `${path}.${randomBytes(4).toString('hex')}.part`, final: path };
        handle = await open(paths.partial, 'wx', kind === 'file' ? mode & 0o777 : 0o600);
        return { transfer: 0 };
      }),
    'local/write': ({ data }) =>
      inOrder(async () => {
        await handle?.appendFile(data);
        bytes += data.length;
        return {};
      }),
    'local/finish': () =>
      inOrder(async () => {
        await handle?.close();
        if (paths) await rename(paths.partial, paths.final);
        return { files: 1, bytes, leftOut: [] };
      }),
    'local/abort': () =>
      inOrder(async () => {
        await handle?.close();
        if (paths) await rm(paths.partial, { force: true });
        return {};
      }),
  };
}
