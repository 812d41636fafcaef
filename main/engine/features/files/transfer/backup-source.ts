/** For an undo: the content comes from a backup on the server. */
import { posix } from 'node:path';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathStep } from '../path-state.ts';
import { batchesBy, folderOf, namesOf, verifyCommands } from '../server/batching.ts';
import { inBatches } from '../server/shell-functions.ts';
import { fetchFile } from '../sftp/contents.ts';
import type { ContentSource } from './sources.ts';

export function backupSource(steps: PathStep[], copies: Map<string, string>): ContentSource {
  const files = steps.flatMap(({ path, after }) => {
    const copy = copies.get(path);
    return after.kind === 'file' && copy !== undefined ? { path: copy, of: path, sha256: after.sha256 } : [];
  });
  const groups = batchesBy(files, ({ path }) => folderOf(path));
  // A file that lies in the stage itself needs one rename less.
  const partOf = (index: number) => (groups.length === 1 ? '' : `part-${index}/`);
  const staged = groups.flatMap((some, index) =>
    some.map((file) => ({ ...file, name: partOf(index) + posix.basename(file.path) })),
  );
  const names = new Map(staged.map(({ of, name }) => [of, name]));
  const folders = groups.map((_, index) => `"$stage/${partOf(index)}"`);
  return {
    wholeFolders: false,
    backups: copies,
    contentOf: (path, remote) => ({ chunks: fetchFile(remote, copies.get(path) ?? '') }),
    nameOf: ({ path }) => names.get(path) ?? '',
    deliver: () =>
      Promise.resolve([
        ...inBatches('mkdir -p', folders),
        ...groups.map(
          (some, index) =>
            `within ${quote(folderOf(some[0].path))} cp -a ${namesOf(some)} "$stage/${partOf(index)}"`,
        ),
        ...verifyCommands('"$stage"', staged, 'is damaged in the backup'),
      ]),
  };
}
