/** What a change must know about files that have several names. */
import { Refusal } from '../../../../contract/refusal.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathStep } from '../path-state.ts';
import * as sftp from '../sftp/paths.ts';
import { inBatches, statCommands } from './shell-functions.ts';
import { foldersAbove } from './steps.ts';

export interface Inode {
  id: string;
  links: number;
  size: number;
}

const SEARCH_SECONDS = 3;
const SEARCH_BYTES = 8 * 1024 * 1024;

async function readInodes({ host, access }: Remote, script: string): Promise<Map<string, Inode>> {
  const output = (await query(host, access, script)).stdout.toString();
  return new Map(
    [...output.matchAll(/(\d+:\d+)\/(\d+)\/(\d+)\/(.+?)\/\/\n/gs)].map(
      ([, id = '', links, size, path = '']) => [path, { id, links: Number(links), size: Number(size) }],
    ),
  );
}

/** Of those of the paths that exist. */
export async function inodesAt(remote: Remote, paths: string[]): Promise<Map<string, Inode>> {
  if (paths.length === 0) return new Map();
  if (remote.facts.sftpOnly) return sftp.inodesAt(remote, paths);
  const calls = inBatches(statCommands(remote.facts).inode, paths.map(quote));
  return readInodes(remote, `{ ${calls.join('\n')}\n} 2>/dev/null`);
}

const oldFiles = (steps: PathStep[]) => steps.filter(({ before }) => before.kind === 'file');

/** Of the files that the steps replace or remove. */
export const inodesOf = (remote: Remote, steps: PathStep[]) =>
  inodesAt(
    remote,
    oldFiles(steps).map(({ path }) => path),
  );

export const oldBytesOf = (steps: PathStep[], inodes: Map<string, Inode>) =>
  oldFiles(steps).reduce((sum, { path }) => sum + (inodes.get(path)?.size ?? Infinity), 0);

/** For each inode a name that is not `removed`. No list of a file's names exists, so this searches outwards for a while. */
async function namesThatStay(remote: Remote, root: string, ids: Set<string>, removed: Set<string>) {
  const names = new Map<string, string>();
  const deadline = Date.now() + SEARCH_SECONDS * 1000;
  for (const folder of [root, ...foldersAbove(root)]) {
    if (names.size === ids.size || Date.now() > deadline || remote.facts.sftpOnly) break;
    const limit = folder === root ? '' : `timeout ${SEARCH_SECONDS} `;
    const find = `${limit}find ${quote(folder)} -xdev -type f -links +1 -exec ${statCommands(remote.facts).inode} {} +`;
    for (const [path, { id }] of await readInodes(remote, `${find} | head -c ${SEARCH_BYTES}`))
      if (ids.has(id) && !removed.has(path) && !path.includes('\ufffd')) names.set(id, path);
  }
  return names;
}

/** A file with hard links is written in place, so all of its names get the same content. */
function requireOneContent(names: PathStep[]): void {
  const written = names.flatMap(({ path, after }) => (after.kind === 'file' ? { path, ...after } : []));
  const [first] = written;
  const other = written.find(({ sha256 }) => sha256 !== first?.sha256);
  if (!first || !other) return;
  throw new Refusal(
    'conflict',
    `${first.path} and ${other.path} are hard links to one file on the server, but would get different contents. Nothing was changed. Remove one of them there first.`,
  );
}

/** The steps, where each removed file with hard links has the name to link it to when it comes back. */
export async function withOtherNames(
  remote: Remote,
  root: string,
  steps: PathStep[],
  inodes: Map<string, Inode>,
): Promise<PathStep[]> {
  const linked = oldFiles(steps).filter(({ path }) => (inodes.get(path)?.links ?? 1) > 1);
  const groups = [...Map.groupBy(linked, ({ path }) => inodes.get(path)?.id ?? '')].flatMap(([id, names]) => {
    requireOneContent(names);
    const removed = names.filter(({ after }) => after.kind !== 'file').map(({ path }) => path);
    const [first] = removed;
    return first ? { id, first, removed, hasMore: (inodes.get(first)?.links ?? 0) > removed.length } : [];
  });
  const sought = new Set(groups.filter(({ hasMore }) => hasMore).map(({ id }) => id));
  const staying = await namesThatStay(
    remote,
    root,
    sought,
    new Set(groups.flatMap(({ removed }) => removed)),
  );
  const otherNames = new Map<string, string | null>();
  for (const { id, first, removed, hasMore } of groups) {
    const anchor = staying.get(id) ?? first;
    for (const path of removed) if (path !== anchor) otherNames.set(path, anchor);
    if (hasMore && anchor === first) otherNames.set(first, null);
  }
  return steps.map((step) => {
    const otherName = otherNames.get(step.path);
    if (otherName === undefined || step.before.kind !== 'file') return step;
    return { ...step, before: { ...step.before, otherName } };
  });
}
