/** What a load would take from its destination on this computer, where Gatehouse keeps no backups. */
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { BridgeParams } from '../../../../contract/link.ts';
import { inspectArchive, type Member } from './archive.ts';
import { readLocal, type LocalFiles } from '../../../core/access/local-files.ts';

export type Destination = BridgeParams<'local/startWrite'>;

/** By relative name, which is empty for a single file: a file's hash, `folder`, or a link's target after `-> `. */
export type Contents = Map<string, string>;

/** The entry of `Contents` for a member of an archive. `earlier` holds the file that a hard link names. */
export function contentOf({ entry, sha256 }: Member, earlier: Contents): string {
  const target = entry.linkpath ?? '';
  if (entry.type === 'Directory') return 'folder';
  if (entry.type === 'SymbolicLink') return `-> ${target}`;
  if (entry.type === 'Link') return earlier.get(target.replace(/^\.\//, '')) ?? 'special';
  return ['File', 'OldFile', 'ContiguousFile'].includes(entry.type) ? sha256 : 'special';
}

export const isHash = (content: string) => /^[0-9a-f]{64}$/.test(content);

/** What is at the destination now, less what the load excludes. */
export async function localContents(
  local: LocalFiles,
  { path, ownerFolders, exclude }: Destination,
  signal: AbortSignal,
): Promise<Contents> {
  const contents: Contents = new Map();
  const { kind } = await local['local/describe']({ path, ownerFolders });
  if (kind === 'missing') return contents;
  await readLocal(local, { path, ownerFolders, exclude }, async (chunks) => {
    if (kind === 'folder') {
      const done = (member: Member) => contents.set(member.name, contentOf(member, contents));
      const passing = inspectArchive(chunks, { done });
      while (!(await passing.next()).done) signal.throwIfAborted();
      return;
    }
    const hash = createHash('sha256');
    for await (const chunk of chunks) {
      signal.throwIfAborted();
      hash.update(chunk);
    }
    contents.set('', hash.digest('hex'));
  });
  return contents;
}

/** Some disks take two spellings for one name. */
const folded = (name: string) => name.normalize().toLowerCase();

/** The local paths whose content would be overwritten or removed. */
export function lostPaths({ path, replace }: Destination, present: Contents, coming: Contents): string[] {
  const spellings = Map.groupBy(coming, ([name]) => folded(name));
  return [...present]
    .filter(([name, content]) => {
      if (replace && !coming.has(name)) return true;
      return spellings.get(folded(name))?.some(([, other]) => other !== content);
    })
    .map(([name]) => join(path, name));
}
