/** What folders and files hold, read over SFTP. Each function stands in for a script. */
import { posix } from 'node:path';
import { limits } from '../../../../contract/limits.ts';
import type { FileEntry } from '../../../../contract/views.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { SftpError } from '../../../platform/hosts/ssh/sftp-session.ts';
import { fileError } from '../server/errors.ts';
import { entryOf } from './paths.ts';
import { forEach, hashOf, reading, refusal } from './session.ts';

const NEWLINE = 0x0a;

/** In no order. It stops soon after the limit of entries, and does not enter what `skips` names. */
export const list = (remote: Remote, root: string, recursive: boolean, skips: (name: string) => boolean) =>
  reading(remote, `${root} cannot be listed`, async (sftp) => {
    const entries: FileEntry[] = [];
    const errors: string[] = [];
    for (let folders = ['']; folders.length > 0;) {
      const start = entries.length;
      await forEach(folders, async (folder) => {
        remote.access.signal.throwIfAborted();
        if (entries.length > limits.folderEntries) return;
        const listed = await sftp.list(posix.join(root, folder)).catch(refusal);
        if (listed instanceof SftpError) {
          if (folder === '') throw listed;
          // An entry that was removed during the listing is no error, but a garbled name only seems to be missing.
          if (!listed.isMissing || folder.includes('\ufffd')) errors.push(listed.message);
          return;
        }
        for (const one of listed) {
          const name = posix.join(folder, one.name);
          if (!skips(name)) entries.push(entryOf(name, one));
        }
      });
      folders = entries
        .slice(start)
        .flatMap(({ kind, name }) => (recursive && kind === 'folder' ? name : []));
    }
    await forEach(
      entries.filter(({ kind }) => kind === 'link'),
      async (link) => {
        const target = await sftp.readLink(posix.join(root, link.name)).catch(refusal);
        if (target instanceof SftpError) errors.push(target.message);
        else link.target = target;
      },
    );
    return { entries, errors: errors.join('\n') };
  });

/** The paths of all that lies directly in these folders. */
export const pathsIn = (remote: Remote, folders: string[]) =>
  reading(remote, 'Nothing was changed. A folder cannot be listed', async (sftp) => {
    const paths: string[] = [];
    await forEach(folders, async (folder) => {
      for (const { name } of await sftp.list(folder)) paths.push(posix.join(folder, name));
    });
    return paths;
  });

export async function* fetchFile(remote: Remote, path: string): AsyncGenerator<Buffer, undefined> {
  try {
    yield* (await remote.host.sftp(remote.access)).read(path, remote.access.signal);
  } catch (error) {
    throw fileError(remote, `${path} could not be read`, refusal(error).message);
  }
}

/** Shows `visit` each of these small files. One that cannot be read, or has grown beyond `bytes`, is passed over. */
export const readEach = (
  remote: Remote,
  paths: string[],
  bytes: number,
  visit: (path: string, content: Buffer) => void,
) =>
  reading(remote, 'The files cannot be read', (sftp) =>
    forEach(paths, async (path) => {
      const chunks: Buffer[] = [];
      let size = 0;
      try {
        for await (const chunk of sftp.read(path, remote.access.signal)) {
          if ((size += chunk.length) > bytes) return;
          chunks.push(chunk);
        }
        visit(path, Buffer.concat(chunks));
      } catch (error) {
        refusal(error);
      }
    }),
  );

/** All of the file passes, for its hash and its count of lines. */
export const readRange = (remote: Remote, path: string, first: number, count: number) =>
  reading(remote, `${path} cannot be read`, async (sftp) => {
    const wanted: Buffer[] = [];
    let [line, size, isLineOpen] = [1, 0, false];
    async function* passing() {
      for await (const chunk of sftp.read(path, remote.access.signal)) {
        for (let at = 0; at < chunk.length;) {
          const end = chunk.indexOf(NEWLINE, at) + 1 || chunk.length;
          if (line >= first && line < first + count && size < limits.editBytes) {
            wanted.push(chunk.subarray(at, end));
            size += end - at;
          }
          isLineOpen = chunk[end - 1] !== NEWLINE;
          if (!isLineOpen) line++;
          at = end;
        }
        yield chunk;
      }
    }
    const sha256 = await hashOf(passing());
    const bytes = Buffer.concat(wanted).subarray(0, limits.editBytes);
    return { sha256, lines: line - 1 + Number(isLineOpen), bytes };
  });
